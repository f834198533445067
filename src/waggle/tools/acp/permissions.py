"""Answers an agent that asks for leave to use a tool."""

import json
from pathlib import Path

from waggle.executor import Job
from waggle.tools.config_files import Table, subtable, tables, text_at

_CHANGES = ("edit", "delete", "move")


def verdict(call: Table, job: Job, protected: tuple[str, ...]) -> bool | None:
    """None if it is for the user to say. They have already said where files may change."""
    if job.writable is None:
        return False
    if call.get("kind") not in _CHANGES or not (changed := paths(call)):
        return None
    return all(_may_change(job.cwd / path, job.writable, {".git", *protected}) for path in changed)


def outcome(options: object, *, allowed: bool) -> Table:
    """Never an option that the agent would remember."""
    kind = "allow_once" if allowed else "reject_once"
    chosen = next((option.get("optionId") for option in tables(options) if option.get("kind") == kind), None)
    return {"outcome": {"outcome": "selected", "optionId": chosen} if chosen else {"outcome": "cancelled"}}


def describe(call: Table) -> str:
    details = subtable(call, "rawInput")
    shown = text_at(details, "command") or (json.dumps(details, ensure_ascii=False) if details else None)
    return shown or " ".join(paths(call)) or text_at(call, "title") or ""


def paths(call: Table) -> list[str]:
    return [
        path for item in tables(call.get("locations")) + tables(call.get("content")) if (path := text_at(item, "path"))
    ]


def _may_change(path: Path, worktree: Path, protected: set[str]) -> bool:
    """By where its links lead: a repository could hold one to the files in which the agent keeps its login."""
    if "\0" in str(path):
        return False
    target, worktree = path.resolve(), worktree.resolve()
    return target.is_relative_to(worktree) and protected.isdisjoint(map(str.lower, target.relative_to(worktree).parts))
