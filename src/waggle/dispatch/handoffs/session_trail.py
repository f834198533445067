"""Adds what happened in a person's own session to a trail."""

from collections.abc import Sequence
from pathlib import Path

from waggle.dispatch.handoffs.trail import Said, Trail
from waggle.dispatch.hooks.sessions import Session
from waggle.dispatch.hooks.taking_over import session_taken_over
from waggle.executor import UNKNOWN
from waggle.git import git
from waggle.memory.frames import Frame

_STATES = {"?": "added", "A": "added", "D": "deleted", "U": "in conflict"}


def add_session(trail: Trail, session: Session, frames: Sequence[Frame], told: Sequence[Frame]) -> None:
    """`frames` are its excerpts and the notes that were lifted from them. An imported session has nothing else."""
    journal = session.journal
    said = [
        Said("user" if frame.origin == "user" else "agent", frame.content, frame.created_at)
        for frame in frames
        if frame.kind == "excerpt" and not session_taken_over(frame.content)
    ]
    if journal.plan and journal.plan_at:
        said.append(Said("agent", journal.plan, journal.plan_at, is_plan=True))
    trail.said += sorted(said, key=lambda each: each.at)
    trail.notes += [frame for frame in frames if frame.kind != "excerpt"]
    if said or journal.todos:
        trail.todos, trail.todos_at = journal.todos, journal.todos_at
    trail.test = journal.test or trail.test
    trail.undoings += journal.undoings
    trail.edits += journal.edits
    trail.ending = journal.limit
    trail.sensitivities |= {session.exposure, *(frame.sensitivity for frame in (*frames, *told))}
    trail.destinations |= {frame.destination or UNKNOWN for frame in frames if frame.kind == "excerpt"}
    trail.personal |= session.knows_personal or any(frame.personal for frame in (*frames, *told))


def uncommitted(folder: Path) -> list[str] | None:
    """By path from the top of the repository. None outside one."""
    status = git(folder, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty")
    if status is None:
        return None
    entries = status.decode(errors="replace").split("\0")[:-1]
    return [f"{_STATES.get(entry[:2].strip()[0], 'modified')} {entry[3:]}" for entry in entries]
