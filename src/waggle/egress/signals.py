"""A workspace's feed as an agent may read it. An entry goes only where everything that it quotes may go."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from waggle.egress.brief import HEADER, element
from waggle.egress.gate import Audience, Gate
from waggle.memory.frames import Frame, as_frame
from waggle.memory.shelf import Shelf
from waggle.signals.feed import entry
from waggle.signals.protocol import Message, text_at
from waggle.store import Store
from waggle.wire import one_line

DEPTH = 300
MAX_ENTRY_CHARS = 600
_QUOTING = ("memory:", "prompt:", "turn:", "tool:")
_TOLD_IN_FULL = ("discovery", "knowledge_match", "task_claim", "routed_share", "model_recipe")
"""Of the others only the subject is told: a shared skill, for one, waits for the user's review."""


@dataclass(frozen=True)
class _Item:
    frame: Frame
    """The entry in the form that the gate judges."""
    quoted_ids: list[str]


@dataclass(frozen=True)
class FeedReader:
    store: Store
    shelf: Shelf
    gate: Gate

    def tell(self, audience: Audience, tool: str, limit: int, max_chars: int, path: str) -> str | None:
        """The newest entries that may go, with their receipt written. None if there are none."""
        sql = "SELECT * FROM signals WHERE workspace_id = ? ORDER BY seq DESC LIMIT ?"
        items = list(_items(self.store.rows(sql, audience.workspace_id, DEPTH)[::-1], tool))
        text, told = f"Recent signals in this project, newest first. {HEADER}", 0
        sent: dict[str, Frame] = {}
        for item in reversed(items):
            if not (frames := self._cleared(item, audience)):
                continue
            longer = f"{text}\n{_element(frames[0])}"
            if told == limit or len(longer) > max_chars:
                break
            text, told = longer, told + 1
            sent |= {frame.id: frame for frame in frames}
        if not told:
            return None
        self.gate.record(text, list(sent.values()), audience, path)
        return text

    def _cleared(self, item: _Item, audience: Audience) -> list[Frame]:
        """The entry and then the frames that it quotes, or nothing if any of them is withheld or forgotten."""
        wanted = [item.frame, *self.shelf.get(item.quoted_ids)]
        passed = self.gate.screen(wanted, audience, len(wanted)).passed
        return passed if len(passed) == 1 + len(item.quoted_ids) else []


def _items(rows: list[sqlite3.Row], tool: str) -> Iterator[_Item]:
    """Oldest first. An entry that may quote something, and does not say what, is left out."""
    prompts: dict[str | None, list[str]] = {}
    for row in rows:
        seen = entry(row)
        details = seen.metadata or {}
        if row["subtype"]:
            message: Message = details["protocolMessage"]
            if message.routing and tool not in {message.sender_id, *(each.user_id for each in message.routing)}:
                continue
            source, quoted_ids = message.sender_id, _frame_ids(message.content)
            in_full = message.subtype in _TOLD_IN_FULL and not quoted_ids
            text = f"{message.subtype}: {msgspec.json.encode(message.content).decode()}" if in_full else seen.content
        else:
            source, quoted_ids, text = text_at(details, "tool", "source") or "waggle", _frame_ids(details), seen.content
            session = text_at(details, "sessionId")
            if seen.type == "prompt:submitted" and session:
                prompts[session] = quoted_ids
            elif seen.type == "tool:called":  # It is part of the conversation, and goes where its prompt may.
                quoted_ids = prompts.get(session, [])
            if "runId" in details:  # Its text has the task, which was cleared for one executor only.
                text = f"Run {details['runId']}"
            if seen.type.startswith(_QUOTING) and not quoted_ids:
                continue
        entry_id = details["protocolMessage"].id if row["subtype"] else seen.id
        labels = {"title": seen.type, "created_at": seen.timestamp}
        frame = as_frame(entry_id, seen.workspace_id, text, source, row["sensitivity"], **labels)
        yield _Item(frame, quoted_ids)


def _frame_ids(fields: dict[str, object]) -> list[str]:
    named = fields.get("frameIds") or fields.get("frameId") or []
    return list(dict.fromkeys(map(str, named if isinstance(named, list) else [named])))


def _element(cleared: Frame) -> str:
    at = cleared.created_at.strftime("%Y-%m-%dT%H:%M:%SZ")
    text = one_line(cleared.content, MAX_ENTRY_CHARS)
    return element("memory", text, date=at, source=cleared.source, id=cleared.id, signal=cleared.title or "")
