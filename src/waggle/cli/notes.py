"""Looking after notes."""

import click

from waggle.cli.memory import KIND, SENSITIVITY, describe_frame, describe_frames, frame_argument, frame_path
from waggle.cli.stdin import text_or_stdin
from waggle.cli.terminal import json_option, show
from waggle.client import Client, Json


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
    show(Client().post(f"{frame_path(frame_id)}/correct", {"content": text_or_stdin(text)}), as_json, describe_frame)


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


def _amend(frame_id: str, amendment: Json, as_json: bool) -> None:
    show(Client().call("PATCH", frame_path(frame_id), amendment), as_json, describe_frame)
