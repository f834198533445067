"""Remembering, recalling and forgetting."""

from collections.abc import Iterator

import click

from waggle.cli.stdin import text_or_stdin
from waggle.cli.terminal import bold, count, dim, indented, json_option, need_consent, say, show, styled, yes_option
from waggle.client import Client, Json, segment

KINDS = ("decision", "constraint", "blocker", "state", "preference", "fact", "result", "excerpt")
SENSITIVITIES = ("normal", "confidential", "private")
SHOWN_CHARS = 700


@click.command()
@click.argument("text")
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="Where it goes in a brief. Default: fact.")
@click.option(
    "--sensitivity",
    type=click.Choice(SENSITIVITIES, case_sensitive=False),
    default="normal",
    help="confidential goes only where the policy allows; private never leaves this machine.",
)
@click.option("--supersedes", metavar="ID", help="The note that this one replaces.")
@click.option("--personal", is_flag=True, help="About you, not the project: sent only after you opt in.")
@json_option
def remember(
    text: str, kind: str | None, sensitivity: str, supersedes: str | None, personal: bool, as_json: bool
) -> None:
    """Keep a note in this workspace. TEXT may be - for stdin."""
    fields = {"kind": kind, "sensitivity": sensitivity, "supersedes": supersedes, "personal": personal}
    show(Client().remember(text_or_stdin(text), **fields), as_json, describe_frame)


@click.command()
@click.argument("query")
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True)
@json_option
def recall(query: str, limit: int, as_json: bool) -> None:
    """Search this workspace's memory."""
    show(Client().recall(query, limit), as_json, _describe_results)


@click.command()
@click.argument("frame_id", metavar="ID")
@yes_option
@json_option
def forget(frame_id: str, yes: bool, as_json: bool) -> None:
    """Erase a memory for good."""
    client = Client()
    frame = client.get(f"/api/memory/frames/{segment(frame_id)}")
    if not yes:
        say(*describe_frame(frame))
    need_consent("Forget this for good?", yes)
    show(client.call("DELETE", f"/api/memory/frames/{frame['id']}"), as_json, lambda _: [f"Forgot {frame['id']}."])


def describe_frame(frame: Json) -> Iterator[str]:
    labels = [frame["kind"], frame["createdAt"][:10], frame["source"], frame["title"]]
    labels += [frame["sensitivity"] != "normal" and frame["sensitivity"], frame["personal"] and "personal"]
    yield f"{bold(frame['id'])}  {dim(' · '.join(filter(None, labels)))}"
    content = frame["content"]
    yield indented(content if len(content) <= SHOWN_CHARS else content[:SHOWN_CHARS] + "…")


def _describe_results(data: Json) -> Iterator[str]:
    blocks = ["\n".join(describe_frame(frame)) for frame in data["results"]]
    yield "\n\n".join(blocks) or "Nothing in this workspace's memory matches."
    yield from describe_withheld(data["withheld"])


def describe_withheld(withheld: list[Json]) -> Iterator[str]:
    reasons = [each["reason"] for each in withheld]
    for reason in dict.fromkeys(reasons):
        yield styled(f"{count(reasons.count(reason), 'match', 'matches')} withheld: {reason}", fg="yellow")
