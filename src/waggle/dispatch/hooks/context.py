"""Chooses the notes that a session is told, through the gate."""

from dataclasses import dataclass
from datetime import timedelta

import msgspec

from waggle.dispatch.hooks.sessions import Occurrence, Session
from waggle.dispatch.mail import Mailboxes
from waggle.egress.brief import MAIL_NOTICE, write_context
from waggle.egress.gate import Gate
from waggle.egress.relevance import worth_interrupting
from waggle.memory import Memory
from waggle.memory.curation import MAX_PINNED, pinned_notes
from waggle.memory.frames import Frame, Kind, as_frame
from waggle.signals.shares import Share, Shares
from waggle.wire import clip

MAX_CHARS = 6000
MAX_NOTE_CHARS = 900
MAX_STANDING, MAX_PER_PROMPT, MAX_SHARES = 12, 4, 3
SEARCH_DEPTH = 30
STANDING: dict[Kind, tuple[int, timedelta | None]] = {
    "constraint": (8, None),
    "blocker": (2, timedelta(days=14)),
    "decision": (6, None),
    "preference": (3, None),
    "state": (2, timedelta(days=14)),
}
"""What a new context is told before any prompt: how many of each kind, and how old they may be."""


@dataclass(frozen=True)
class Context:
    memory: Memory
    shares: Shares
    gate: Gate
    mailboxes: Mailboxes

    def tell(self, seen: Occurrence, session: Session, max_chars: int) -> str | None:
        """The text to put before the model, with its receipt written. None when nothing new is relevant."""
        letters = [letter.id for letter in self.mailboxes.waiting(seen.audience) if letter.id not in session.told]
        session.told += letters
        notes = self._notes(seen, session, max_chars - len(MAIL_NOTICE) - 1)
        return "\n".join(filter(None, [notes, MAIL_NOTICE if letters else None])) or None

    def _notes(self, seen: Occurrence, session: Session, max_chars: int) -> str | None:
        shares = self.shares.waiting(seen.workspace_id, seen.tool, SEARCH_DEPTH)
        wanted = [([_as_frame(share, seen.workspace_id) for share in shares], MAX_SHARES)]
        if seen.event.type == "user-prompt-submit" and seen.event.text.strip():
            hits = self.memory.search.find_notes(seen.workspace_id, seen.event.text, SEARCH_DEPTH)
            wanted.append((worth_interrupting(seen.event.text, hits), MAX_PER_PROMPT))
        if session.owed_standing_notes:
            wanted.append((pinned_notes(self.memory.shelf, seen.workspace_id), MAX_PINNED))
            wanted.append((self._standing(seen), MAX_STANDING))
            session.owed_standing_notes = False

        frames: list[Frame] = []
        for candidates, limit in wanted:
            untold = (frame for frame in candidates if frame.id not in session.told)
            for frame in self.gate.screen(untold, seen.audience, limit).passed:
                frame = frame.model_copy(update={"content": clip(frame.content, MAX_NOTE_CHARS)})
                if len(write_context([*frames, frame])) <= min(max_chars, MAX_CHARS):
                    frames.append(frame)
                    session.told.append(frame.id)
        if delivered := [share for share in shares if share.message.id in session.told]:
            self.shares.remove(delivered)
        if not frames:
            return None
        text = write_context(frames)
        self.gate.record(text, frames, seen.audience, "hook")
        return text

    def _standing(self, seen: Occurrence) -> list[Frame]:
        return [
            frame
            for kind, (limit, age) in STANDING.items()
            for frame in self.memory.shelf.standing(seen.workspace_id, kind, limit, seen.at - age if age else None)
        ]


def _as_frame(share: Share, workspace_id: str) -> Frame:
    message = share.message
    text = msgspec.json.encode({"routing": message.routing, **message.content}).decode()
    source = f"shared by {message.sender_id}"
    return as_frame(message.id, workspace_id, text, source, share.sensitivity, created_at=message.created_at)
