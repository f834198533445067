"""Skills that agents have shared, and the links between workspaces' mailboxes."""

from collections.abc import Iterator
from pathlib import Path

import click

from waggle.cli.confirmation import carry_out
from waggle.cli.memory import describe_handing
from waggle.cli.terminal import bold, dim, json_option, need_consent, printable, say, show, styled, table, yes_option
from waggle.client import Client, Json, environment, segment

skill_argument = click.argument("skill_id", metavar="ID")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def skills(context: click.Context, as_json: bool) -> None:
    """Distil, review and install what agents have shared."""
    if context.invoked_subcommand is None:
        client = Client()
        show(client.get(client.workspace_path("skills")), as_json, _describe_skills)


@skills.command("show")
@skill_argument
@json_option
def show_skill(skill_id: str, as_json: bool) -> None:
    """Print a skill."""
    show(Client().get(_path(skill_id)), as_json, _describe_skill)


@skills.command()
@skill_argument
@yes_option
@json_option
def distill(skill_id: str, yes: bool, as_json: bool) -> None:
    """Have the agent that shared a pattern write it up as a skill."""
    client = Client()
    carry_out(
        client, client.post(f"{_path(skill_id)}/distillation", {"env": environment()}), as_json, yes, detach=False
    )


@skills.command()
@skill_argument
@yes_option
@json_option
def approve(skill_id: str, yes: bool, as_json: bool) -> None:
    """Offer a skill to this project's agents over MCP."""
    client = Client()
    say(*_describe_skill(client.get(_path(skill_id))))
    need_consent("Let agents follow this?", yes)
    show(client.post(f"{_path(skill_id)}/approve"), as_json, _describe_row)


@skills.command()
@skill_argument
@click.argument("tool")
@yes_option
@json_option
def install(skill_id: str, tool: str, yes: bool, as_json: bool) -> None:
    """Put an approved skill in a tool's own skill folder."""
    client = Client()
    need_consent(f"{styled(tool)} will offer it to its model in every project. Install it?", yes)
    body = {"workspaceId": client.workspace["id"], "env": environment()}
    show(client.call("PUT", f"{_path(skill_id)}/tools/{segment(tool)}", body), as_json, _describe_row)


@skills.command()
@skill_argument
@click.argument("tool")
@json_option
def uninstall(skill_id: str, tool: str, as_json: bool) -> None:
    """Take a skill out of a tool again."""
    show(Client().call("DELETE", f"{_path(skill_id)}/tools/{segment(tool)}"), as_json, _describe_row)


@skills.command()
@skill_argument
@click.option("--withdraw", is_flag=True, help="Take it back from the team.")
@json_option
def share(skill_id: str, withdraw: bool, as_json: bool) -> None:
    """Offer an approved skill to your team, for each member to review."""
    client = Client()
    path = client.workspace_path(f"team/skills/{segment(skill_id)}")
    show(client.call("DELETE" if withdraw else "PUT", path), as_json, describe_handing)


@skills.command()
@skill_argument
def discard(skill_id: str) -> None:
    """Throw a skill away."""
    say(f"Discarded {styled(Client().call('DELETE', _path(skill_id))['name'])}.")


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("--remove", is_flag=True, help="End the link.")
@json_option
def link(folder: Path | None, remove: bool, as_json: bool) -> None:
    """Let agents here and in FOLDER's project mail each other."""
    client = Client()
    path = client.workspace_path("links")
    links = client.post(path, {"path": str(folder.absolute()), "linked": not remove}) if folder else client.get(path)
    rows = [[bold(each["name"]), styled(each["root"])] for each in links["links"]]
    show(links, as_json, lambda _: table(rows) or ["This workspace is linked to no other."])


def _path(skill_id: str) -> str:
    return f"/api/skills/{segment(skill_id)}"


def _row(skill: Json) -> list[str]:
    state = "pattern" if skill["runId"] else skill["status"]
    state += f", in {', '.join(skill['installed'])}" if skill["installed"] else ""
    return [bold(skill["id"][:8]), styled(skill["name"]), state, dim(f"from {skill['sharedBy']}")]


def _describe_row(skill: Json) -> list[str]:
    return table([_row(skill)])


def _describe_skill(skill: Json) -> Iterator[str]:
    yield from (*_describe_row(skill), "", printable(skill["text"]))


def _describe_skills(data: Json) -> list[str]:
    return table([_row(skill) for skill in data["skills"]]) or ["No skill has been shared here."]
