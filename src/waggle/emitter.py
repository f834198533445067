"""Posts signals from your own scripts. It fails open: whatever goes wrong, it warns once and returns None."""

import os
import sys
from collections.abc import Callable
from typing import Any

from waggle.client import Client, Json, transport

Warn = Callable[[str], None]


def _to_stderr(warning: str) -> None:
    print(warning, file=sys.stderr)


def emit_signal(
    type: str,
    subtype: str,
    content: Json,
    *,
    sender_id: str = "hook",
    team_id: str | None = None,
    reference_id: str | None = None,
    routing: list[Json] | None = None,
    url: str | None = None,
    timeout_s: float = 2,
    on_warn: Warn = _to_stderr,
) -> Json | None:
    """The message as it was stored. It belongs to the current folder's workspace, and never starts the sidecar."""
    envelope = {"senderId": sender_id, "teamId": team_id, "referenceId": reference_id, "routing": routing}
    try:
        client = Client(url=url, autostart=False, timeout_s=timeout_s)
        named = os.environ.get("WAGGLE_WORKSPACE_ID")
        place = f"workspaceId={transport.quote(named)}" if named else f"folder={transport.quote(str(client.folder))}"
        body = {"type": type, "subtype": subtype, "content": content, **envelope}
        message: Json = client.post(f"/api/waggle-dance/signal?{place}", body)["message"]
    except Exception as error:
        on_warn(f"waggle: the signal was not sent. {error}")
        return None
    return message


def maybe_emit_discovery(event_type: str, importance: str, payload: Json, **options: Any) -> Json | None:
    """Broadcast a discovery for an important `stop` or `pre-compact`, unless `WAGGLE_SIGNAL_EMIT` is 0."""
    worth_it = event_type in ("stop", "pre-compact") and importance in ("high", "critical")
    if not worth_it or os.environ.get("WAGGLE_SIGNAL_EMIT") == "0":
        return None
    return emit_signal(
        "broadcast", "discovery", {**payload, "eventType": event_type, "importance": importance}, **options
    )
