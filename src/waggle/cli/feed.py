"""What is happening in every tool."""

import contextlib
from collections.abc import Iterator
from datetime import datetime

import click

from waggle.cli.memory import describe_frame
from waggle.cli.terminal import bold, dim, json_option, say, shorten, show
from waggle.client import Client, Json, segment
from waggle.errors import Unavailable

COLOURS = {"discovery": "cyan", "handoff": "magenta", "insight": "green", "alert": "red", "coordination": "blue"}


@click.group(invoke_without_command=True)
@click.option("--here", is_flag=True, help="Only this workspace.")
@click.option("--unacked", is_flag=True, help="Only what has not been acknowledged, with ids.")
@click.option("--limit", type=click.IntRange(1, 200), default=50, show_default=True, help="How far back to start.")
@click.option("--no-follow", is_flag=True, help="Stop after what has already happened. --json does too.")
@json_option
@click.pass_context
def feed(context: click.Context, here: bool, unacked: bool, limit: int, no_follow: bool, as_json: bool) -> None:
    """Watch what happens in every tool, live."""
    if context.invoked_subcommand:
        return
    client = Client()
    only = client.workspace["id"] if here else None
    past = client.get("/api/waggle/signals", workspaceId=only, limit=limit, unacked=int(unacked))
    lines = _Lines(client, with_ids=unacked)
    show(past, as_json, lambda _: [*map(lines.of, reversed(past["signals"]))] or ["Nothing has happened yet."])
    if as_json or no_follow:
        return
    with contextlib.suppress(KeyboardInterrupt):
        for name, entry in client.events(f"/api/waggle/stream?after={past['lastEventId']}"):
            if name == "signal" and only in (None, entry["workspaceId"]):
                click.echo(lines.of(entry))
        raise Unavailable("The sidecar has stopped; `waggle up` starts it again.")


@feed.command()
@click.argument("signal_ids", metavar="ID...", nargs=-1, required=True)
def ack(signal_ids: tuple[str, ...]) -> None:
    """Acknowledge entries."""
    client = Client()
    for signal_id in signal_ids:
        client.call("PATCH", f"/api/waggle/signals/{segment(signal_id)}/ack")
    say("Acknowledged.")


@feed.command()
@click.argument("topic")
@json_option
def about(topic: str, as_json: bool) -> None:
    """Find this workspace's notes, runs and messages on a topic."""
    client = Client()
    found = client.post("/api/waggle-dance/hive-query", {"workspaceId": client.workspace["id"], "topic": topic})
    show(found, as_json, lambda _: [*_describe_findings(found)] or ["Nothing here bears on that."])


class _Lines:
    def __init__(self, client: Client, *, with_ids: bool) -> None:
        self._client = client
        self._with_ids = with_ids
        self._names: dict[str, str] = {}

    def of(self, entry: Json) -> str:
        metadata = entry["metadata"] or {}
        category = click.style(f"{entry['category']:<12}", fg=COLOURS[entry["category"]])
        sender = metadata.get("tool") or metadata.get("senderId")
        who = bold(self._name(entry["workspaceId"]) + (f" · {sender}" if sender else ""))
        kind = None if "protocolMessage" in metadata else dim(entry["type"])
        time = dim(f"{datetime.fromisoformat(entry['timestamp']).astimezone():%H:%M:%S}")
        parts = [entry["id"] if self._with_ids else None, time, category, who, kind, shorten(entry["content"], 200)]
        return "  ".join(filter(None, parts))

    def _name(self, workspace_id: str) -> str:
        if workspace_id not in self._names:
            known = self._client.get("/api/workspaces")["workspaces"]
            self._names |= {workspace_id: workspace_id} | {each["id"]: each["name"] for each in known}
        return self._names[workspace_id]


def _describe_findings(found: Json) -> Iterator[str]:
    for frame in found["entities"]:
        yield from describe_frame(frame)
    for run in found["relatedTasks"]:
        yield f"{bold(run['id'][:8])}  {dim('run · ' + run['status'])}  {shorten(run['task'], 100)}"
    for message in found["relatedMessages"]:
        yield f"{bold(message['subtype'])}  {dim(message['senderId'])}  {shorten(str(message['content']), 120)}"
