"""Looking after notes."""

from collections.abc import Iterator

import click

from waggle.cli.memory import KIND, SENSITIVITY, describe_frame, describe_frames, frame_argument, frame_path
from waggle.cli.stdin import text_or_stdin
from waggle.cli.terminal import json_option, say, show, styled
from waggle.client import Client, Json

RECEIPTS_READ = 1000


@click.group(invoke_without_command=True)
@click.option("--kind", type=KIND)
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@json_option
@click.pass_context
def notes(context: click.Context, kind: str | None, limit: int, as_json: bool) -> None:
    """List, correct, pin and relabel notes."""
    if context.invoked_subcommand is None:
        client = Client()
        listed = client.get(client.workspace_path("notes"), kind=kind, limit=limit)
        show(listed, as_json, lambda _: [describe_frames(listed["notes"]) or "This workspace has no notes yet."])


@notes.command("show")
@frame_argument
@json_option
def show_note(frame_id: str, as_json: bool) -> None:
    """Print a frame in full."""
    show(Client().get(frame_path(frame_id)), as_json, lambda frame: describe_frame(frame, max_chars=None))


@notes.command()
@frame_argument
@click.argument("text")
@json_option
def correct(frame_id: str, text: str, as_json: bool) -> None:
    """Replace a note's text, keeping its labels."""
    client = Client()
    old = client.get(frame_path(frame_id))
    show(client.post(f"{frame_path(old['id'])}/correct", {"content": text_or_stdin(text)}), as_json, describe_frame)
    say(*_what_remains(client, old))


@notes.command("set")
@frame_argument
@click.option("--kind", type=KIND, help="Giving an excerpt another kind makes it a note that any agent may be told.")
@click.option("--sensitivity", type=SENSITIVITY)
@click.option("--personal/--not-personal", default=None)
@json_option
def relabel(frame_id: str, as_json: bool, **labels: object) -> None:
    """Change a frame's kind or sensitivity."""
    _amend(frame_id, labels, as_json)


@notes.command()
@frame_argument
@json_option
def pin(frame_id: str, as_json: bool) -> None:
    """Put a note in every brief and every new session."""
    _amend(frame_id, {"pinned": True}, as_json)


@notes.command()
@frame_argument
@json_option
def unpin(frame_id: str, as_json: bool) -> None:
    """Send a note only when it is relevant."""
    _amend(frame_id, {"pinned": False}, as_json)


def _what_remains(client: Client, old: Json) -> Iterator[str]:
    short, sent = old["id"][:8], client.get("/api/receipts", frameId=old["id"], limit=RECEIPTS_READ)["receipts"]
    if places := " and ".join(sorted({each["destination"] for each in sent})):
        yield f"The old text had gone to {styled(places)}; `waggle receipts --frame {short}` says when."
    else:
        yield "The old text was never sent as a note."
    if old["sessionId"]:
        yield f"Its conversation can still be found; `waggle forget {short} --everywhere` erases those words too."


def _amend(frame_id: str, amendment: Json, as_json: bool) -> None:
    show(Client().call("PATCH", frame_path(frame_id), amendment), as_json, describe_frame)
