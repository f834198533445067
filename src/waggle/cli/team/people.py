"""Members, invitations and machines."""

import click

from waggle.cli.hub import describe_invitation
from waggle.cli.terminal import bold, dim, json_option, need_consent, say, show, styled, table, when, yes_option
from waggle.client import Client, Json, segment

HUB = "/api/team/hub"
ROLE = click.Choice(["admin", "member", "viewer"], case_sensitive=False)


@click.command()
@json_option
def members(as_json: bool) -> None:
    """List the members and their machines."""
    show(Client().get(f"{HUB}/members"), as_json, _describe_members)


@click.command()
@click.argument("name", required=False)
@click.option("--role", type=ROLE, help="Of a new member. Default: member.")
@json_option
def invite(name: str | None, role: str | None, as_json: bool) -> None:
    """Invite NAME, or without a name another machine of yours."""
    client = Client()
    invitation = client.post(f"{HUB}/invitations", {"member": name, "role": role}) | {
        "url": client.get("/api/team")["url"]
    }
    show(invitation, as_json, lambda _: describe_invitation(invitation, invitation["url"]))


@click.command("role")
@click.argument("name")
@click.argument("role", type=ROLE)
def set_role(name: str, role: str) -> None:
    """Change a member's role."""
    Client().call("PUT", f"{HUB}/members/{segment(name)}", {"role": role})
    say(f"{styled(name)} now has the role {role}.")


@click.command()
@click.argument("name")
@yes_option
def remove(name: str, yes: bool) -> None:
    """Take a member out of the team."""
    need_consent(f"Revoke every machine of {styled(name)}, and cancel their tasks?", yes)
    Client().call("DELETE", f"{HUB}/members/{segment(name)}")
    say("Removed. What they shared stays with the team.")


@click.command()
@click.argument("machine_id", metavar="MACHINE_ID")
def revoke(machine_id: str) -> None:
    """End one machine's access."""
    Client().call("DELETE", f"{HUB}/machines/{segment(machine_id)}")
    say("Revoked.")


COMMANDS = (members, invite, set_role, remove, revoke)


def _describe_members(data: Json) -> list[str]:
    rows = []
    for member in data["members"]:
        rows.append([bold(member["name"]), styled(member["role"]), dim("invited" if member["invited"] else "")])
        for machine in member["machines"]:
            connected = dim(f"connected {when(machine['connectedAt'])}")
            rows.append([f"  {styled(machine['id'])}", styled(machine["name"]), connected])
    return table(rows)
