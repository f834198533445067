"""`waggle team`: how things stand, joining and leaving. Its other commands are grouped by noun."""

from collections.abc import Iterator
from pathlib import Path

import click

from waggle.cli.team import governance, people, queue, sharing
from waggle.cli.terminal import bold, count, json_option, need_consent, say, show, styled, table, yes_option
from waggle.client import Client, Json

TERMS = """In the repositories that its admins name, a team
  - adds its shared notes to your memory, and gets only the notes that you share;
  - can limit where your tasks and memory go, and how much is spent;
  - gets the cost of each run and each receipt, without any text."""


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def team(context: click.Context, as_json: bool) -> None:
    """Share notes, rules, a budget and a queue with others."""
    if context.invoked_subcommand is None:
        client = Client()
        _show_status(client, client.get("/api/team"), as_json)


@team.command()
@click.argument("url")
@click.argument("code")
@click.option("--machine", metavar="NAME", help="What the team calls this machine. Default: its host name.")
@click.option(
    "--ca-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The certificate of a private authority that signed the hub's.",
)
@yes_option
@json_option
def join(url: str, code: str, machine: str | None, ca_file: Path | None, yes: bool, as_json: bool) -> None:
    """Join a team with an invitation."""
    client = Client()
    say(TERMS)
    need_consent("Join?", yes)
    authority = ca_file and ca_file.read_text(encoding="ascii", errors="ignore")
    client.workspace_path("team")  # Opened now, so that it is matched at once.
    joined = client.post("/api/team", {"url": url, "code": code, "machine": machine, "authority": authority})
    _show_status(client, joined | {"connected": True}, as_json)


@team.command()
@click.option("--force", is_flag=True, help="Even if the hub cannot be told.")
@yes_option
def leave(force: bool, yes: bool) -> None:
    """Take this machine out of its team."""
    need_consent("Leave the team, and erase this machine's copies of teammates' notes?", yes)
    Client().call("DELETE", f"/api/team?force={force}")
    say("This machine has left the team. What you shared stays with it.")


@team.command()
@json_option
def sync(as_json: bool) -> None:
    """Hand over what waits, now. It happens by itself too."""
    client = Client()
    _show_status(client, client.post("/api/team/sync") | {"connected": True, "problem": None}, as_json)


for _command in (*sharing.COMMANDS, *queue.COMMANDS, *people.COMMANDS, *governance.COMMANDS):
    team.add_command(_command)


def _show_status(client: Client, status: Json, as_json: bool) -> None:
    here = client.get(client.workspace_path("team"))["team"]
    show(status | {"here": here}, as_json, _describe_status)


def _describe_status(status: Json) -> Iterator[str]:
    if not (me := status["standing"]):
        yield "This machine is in no team; `waggle team join` takes an invitation, and `waggle hub` serves a team."
        return
    here = status["here"]
    state = status["problem"] or ("Connected." if status["connected"] else "Connecting.")
    rows = [
        ["Team", f"{me['team']}, at {status['url']}"],
        ["You", f"{me['member']} ({me['role']})"],
        ["Hub", state + (f" {count(status['unsent'], 'change')} to hand over." if status["unsent"] else "")],
        ["Repositories", ", ".join(me["repositories"]) or "none"],
        ["This workspace", here["repository"] if here else "not the team's; an admin adds it with `waggle team add`"],
    ]
    if here:
        rows.append(["Runs its tasks", here["runner"] or "no"])
        rows.append(["Agents may post", "yes" if here["agentsPost"] else "no"])
    yield from table([[bold(label), styled(text)] for label, text in rows])
