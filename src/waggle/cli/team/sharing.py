"""Notes and signals for the team."""

from collections.abc import Iterator

import click

from waggle.cli.memory import describe_frame, describe_frames, describe_handing, frame_argument
from waggle.cli.stdin import text_or_stdin
from waggle.cli.team.queue import task_row
from waggle.cli.terminal import bold, dim, json_option, say, shorten, show, styled, table, when
from waggle.client import Client, Json, segment


@click.command()
@frame_argument
@json_option
def share(frame_id: str, as_json: bool) -> None:
    """Share a note. Correcting or forgetting it later travels too."""
    show(Client().call("PUT", f"/api/team/notes/{segment(frame_id)}"), as_json, describe_handing)


@click.command()
@frame_argument
@json_option
def unshare(frame_id: str, as_json: bool) -> None:
    """Take a note back from the team. Its author keeps it."""
    show(Client().call("DELETE", f"/api/team/notes/{segment(frame_id)}"), as_json, describe_handing)


@click.command()
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@json_option
def notes(limit: int, as_json: bool) -> None:
    """List the notes that the team shares here."""
    client = Client()
    show(client.get(client.workspace_path("team/notes"), limit=limit), as_json, _describe_notes)


@click.command()
@click.argument("topic")
@json_option
def ask(topic: str, as_json: bool) -> None:
    """Search the team's notes, tasks and signals."""
    client = Client()
    query = {"workspaceId": client.workspace["id"], "topic": topic, "scope": "team"}
    show(client.post("/api/waggle-dance/hive-query", query), as_json, _describe_findings)


@click.command()
@click.argument("text")
@click.option(
    "--to", "recipients", metavar="MEMBER[/TOOL]", multiple=True, help="With a tool, its next prompt gets it."
)
@json_option
def tell(text: str, recipients: tuple[str, ...], as_json: bool) -> None:
    """Put a signal in teammates' feeds."""
    client = Client()
    client.get(client.workspace_path("team/notes"), limit=1)  # Without a team, the signal would only be kept here.
    post = {
        "type": "broadcast",
        "subtype": "routed_share" if recipients else "discovery",
        "teamId": "team",
        "content": {"topic": text_or_stdin(text), "workspaceId": client.workspace["id"]},
        "routing": [{"userId": each} for each in recipients] or None,
    }
    show(client.post("/api/waggle-dance/signal", post)["message"], as_json, lambda _: ["It is on its way."])


@click.command()
@click.argument("state", type=click.Choice(["on", "off"], case_sensitive=False))
def agents(state: str) -> None:
    """Let agents here post signals to the team, or not."""
    client = Client()
    client.call("PATCH", client.workspace_path("team"), {"agentsPost": state == "on"})
    say(f"Agents here {'may' if state == 'on' else 'may not'} post to the team.")


COMMANDS = (share, unshare, notes, ask, tell, agents)


def _describe_notes(data: Json) -> Iterator[str]:
    for note in data["notes"]:
        source = note["author"] + ("" if note["sent"] else ", not sent yet")
        yield from (*describe_frame(note["frame"] | {"source": source}), "")
    if not data["notes"]:
        yield "Nothing is shared here yet; `waggle team share ID` shares a note."


def _describe_findings(found: Json) -> list[str]:
    signals = [
        [
            dim(when(each["createdAt"])),
            styled(each["senderId"]),
            shorten(str(each["content"].get("topic") or each["content"]), 100),
        ]
        for each in found["relatedMessages"]
    ]
    sections = {
        "Notes": describe_frames(found["entities"]),
        "Tasks": "\n".join(table(list(map(task_row, found["relatedTasks"])))),
        "Signals": "\n".join(table(signals)),
    }
    return [f"{bold(title)}\n{text}\n" for title, text in sections.items() if text] or ["The team has nothing on that."]
