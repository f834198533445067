"""A frame is one memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from waggle.wire import Model, now, sha256

MAX_FRAME_CHARS = 200_000

Kind = Literal["decision", "constraint", "blocker", "state", "preference", "fact", "result", "excerpt"]
Sensitivity = Literal["normal", "confidential", "private"]
Origin = Literal["user", "agent", "run", "repository", "import", "team"]


class Frame(Model):
    id: str
    workspace_id: str
    content: str
    kind: Kind
    origin: Origin
    """Who vouches for it."""
    source: str
    """Where to find it: `user`, a tool, a run, a file and its lines, or a commit."""
    sensitivity: Sensitivity
    personal: bool = False
    reviewed: bool = True
    """False for an imported note until the user accepts it."""
    pinned: bool = False
    conflicts_with: list[str] = []
    """The live notes that seem to contradict it, and that it does not outrank."""
    created_at: datetime
    session_id: str | None = None
    external_id: str | None = None
    superseded_by: str | None = None
    destination: str | None = None
    """For an excerpt or a handoff: who took part in the conversation, and so has seen it already."""
    title: str | None = None
    """The headings above a passage of a document."""


@dataclass(frozen=True, slots=True)
class Draft:
    """A frame that has not been stored yet, so its text may still hold secrets."""

    content: str
    kind: Kind | None = None
    origin: Origin = "user"
    source: str = "user"
    sensitivity: Sensitivity = "normal"
    personal: bool = False
    reviewed: bool = True
    created_at: datetime | None = None
    session_id: str | None = None
    external_id: str | None = None
    destination: str | None = None
    title: str | None = None
    supersedes: Sequence[str] = ()


def as_frame(
    text_id: str, workspace_id: str, text: str, source: str, sensitivity: Sensitivity = "normal", **more: Any
) -> Frame:
    """Text that is no memory, such as a letter or a skill, in the form that the gate judges."""
    fields: dict[str, Any] = {"kind": "fact", "origin": "agent", "created_at": now()} | more
    return Frame(id=text_id, workspace_id=workspace_id, content=text, source=source, sensitivity=sensitivity, **fields)


def strictest(sensitivities: Iterable[Sensitivity]) -> Sensitivity:
    return max(sensitivities, key=get_args(Sensitivity).index, default="normal")


def searchable_text(title: str | None, content: str) -> str:
    return f"{title}\n{content}" if title else content


def excerpt_key(session_id: str, speaker: str, text: str) -> str:
    """The same for a turn whether a hook reports it or it is read from the tool's history."""
    return sha256(f"{session_id}\0{speaker}\0{text}")[:32]
