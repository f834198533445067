"""One thing that uninstalling does, and how it went."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn

from waggle.errors import Conflict, WaggleError
from waggle.wire import Model

Kind = Literal["team", "sidecar", "service", "hooks", "mcp", "skill", "worktree", "link", "memory"]


class Done(Model):
    note: str | None = None
    saved: list[Path] = []


class Outcome(Done):
    kind: Kind
    action: str
    status: Literal["planned", "done", "failed"] = "planned"
    error: str | None = None


@dataclass(frozen=True)
class Step:
    kind: Kind
    action: str
    """As in "Waggle will ..."."""
    do: Callable[[], Done | None]

    @property
    def planned(self) -> Outcome:
        return Outcome(kind=self.kind, action=self.action)

    def refused(self, reason: str) -> Step:
        return Step(self.kind, self.action, lambda: refuse(reason))

    def attempt(self) -> Outcome:
        try:
            changes = {"status": "done", **dict(self.do() or Done())}
        except WaggleError as error:
            changes = {"status": "failed", "error": str(error)}
        except (OSError, ValueError, sqlite3.Error) as error:
            changes = {"status": "failed", "error": f"{error}; mend that and run this again."}
        return self.planned.model_copy(update=changes)


def refuse(reason: str) -> NoReturn:
    raise Conflict(reason)
