"""How Waggle's hook gets into a tool's configuration, and whether it is there."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from waggle.executor import Env
from waggle.settings import Home
from waggle.tools.config_files import stamp
from waggle.tools.tool import Tool


class HookSetup(Protocol):
    tool_id: str


@dataclass(frozen=True)
class HookState:
    configured: bool = False
    trusted: bool | None = None
    last_seen_at: datetime | None = None
    record: Path | None = None


def hook_state(tool: Tool, home: Home, env: Env) -> HookState:
    seen = stamp(home.hook_seen(tool.id))
    return HookState(last_seen_at=datetime.fromtimestamp(seen[2] / 1e9, UTC) if seen else None)
