"""Remembering, recalling and forgetting."""

from collections.abc import Iterator

import click

from waggle.cli.stdin import text_or_stdin
from waggle.cli.terminal import (
    bold,
    count,
    dim,
    indented,
    json_option,
    need_consent,
    say,
    show,
    styled,
    when,
    yes_option,
)
from waggle.client import Client, Json, segment

KIND = click.Choice(
    ("decision", "constraint", "blocker", "state", "preference", "fact", "result", "excerpt"), case_sensitive=False
)
SENSITIVITY = click.Choice(("normal", "confidential", "private"), case_sensitive=False)
SHOWN_CHARS = 700

frame_argument = click.argument("frame_id", metavar="ID")


@click.command()
@click.argument("text")
@click.option("--kind", type=KIND, help="Where it goes in a brief. Default: fact.")
@click.option(
    "--sensitivity",
    type=SENSITIVITY,
    default="normal",
    help="confidential goes only where the policy allows; private never leaves this machine.",
)
@click.option("--supersedes", metavar="ID", help="The note that this one replaces.")
@click.option("--personal", is_flag=True, help="About you, not the project: sent only after you opt in.")
@click.option("--share", is_flag=True, help="Share it with your team too.")
@json_option
def remember(text: str, share: bool, as_json: bool, **fields: object) -> None:
    """Keep a note in this workspace. TEXT may be - for stdin."""
    client = Client()
    frame = client.remember(text_or_stdin(text), **fields)
    show(frame, as_json, describe_frame)
    if share:
        say(*describe_handing(client.call("PUT", f"/api/team/notes/{frame['id']}")))
    elif fields["supersedes"] and not client.is_agent and client.get(f"/api/team/notes/{frame['id']}")["shared"]:
        say(f"It corrects a shared note, so the team gets it; `waggle team unshare {frame['id'][:8]}` takes it back.")


@click.command()
@click.argument("query")
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True)
@json_option
def recall(query: str, limit: int, as_json: bool) -> None:
    """Search this workspace's memory."""
    show(Client().recall(query, limit), as_json, _describe_results)


@click.command()
@frame_argument
@click.option("--everywhere", is_flag=True, help="Also the frames that hold its words, such as the conversation.")
@yes_option
@json_option
def forget(frame_id: str, everywhere: bool, yes: bool, as_json: bool) -> None:
    """Erase a memory for good."""
    client = Client()
    frame = client.get(frame_path(frame_id))
    if not yes:
        say(*describe_frame(frame))
    need_consent("Forget this for good?", yes)
    show(client.call("DELETE", f"{frame_path(frame['id'])}?everywhere={everywhere}"), as_json, _describe_forgotten)


def frame_path(frame_id: str) -> str:
    return f"/api/memory/frames/{segment(frame_id)}"


def describe_frame(frame: Json, max_chars: int | None = SHOWN_CHARS) -> Iterator[str]:
    yield f"{bold(frame['id'])}  {labels(frame)}"
    content = frame["content"]
    yield indented(content[:max_chars] + ("…" if max_chars and len(content) > max_chars else ""))


def labels(frame: Json) -> str:
    marks = {
        frame["sensitivity"]: frame["sensitivity"] != "normal",
        "personal": frame["personal"],
        "pinned": frame["pinned"],
        "not reviewed": not frame["reviewed"],
        "contradicted": frame["conflictsWith"],
        "superseded": frame["supersededBy"],
    }
    facts = [frame["kind"], when(frame["createdAt"])[:10], frame["source"], frame["title"], *filter(marks.get, marks)]
    return dim(" · ".join(filter(None, facts)))


def describe_frames(frames: list[Json]) -> str:
    return "\n\n".join("\n".join(describe_frame(frame)) for frame in frames)


def describe_handing(handed: Json) -> list[str]:
    return ["The team has been told." if handed["sent"] else "The team will be told when its hub can be reached."]


def _describe_forgotten(data: Json) -> Iterator[str]:
    yield f"Forgot {', '.join(data['forgotten'])}."
    if data["echoes"]:
        yield "These still hold its words; `waggle forget ID` erases one:"
        yield describe_frames(data["echoes"])


def _describe_results(data: Json) -> Iterator[str]:
    yield describe_frames(data["results"]) or "Nothing in this workspace's memory matches."
    yield from describe_withheld(data["withheld"])


def describe_withheld(withheld: list[Json]) -> Iterator[str]:
    reasons = [each["reason"] for each in withheld]
    for reason in dict.fromkeys(reasons):
        yield styled(f"{count(reasons.count(reason), 'match', 'matches')} withheld: {reason}", fg="yellow")
