"""The one durable log. It holds protocol messages, and activity: the plain entries that appear only in the feed."""

import sqlite3
import time
import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from waggle.bell import Bell
from waggle.errors import TooLarge
from waggle.scan.documents import redact_document, suspects
from waggle.scan.secrets import Redactor
from waggle.signals.protocol import Message, Name, Post
from waggle.store import Store, from_micros, to_micros
from waggle.wire import now

GLOBAL = "global"
RETENTION = timedelta(days=30)
MAX_SIGNALS = 200_000
MAX_SIGNAL_BYTES = 256 * 2**10
MAX_DEPTH = 32
PRUNE_EVERY = 1000

_NOT_OPENING = bytes(set(range(256)) - set(b"{[\0"))
_TICK = timedelta(microseconds=1)
_encode = msgspec.json.Encoder().encode


class Activity(Struct, rename="camel"):
    type: Name
    content: Annotated[str, Meta(min_length=1)]
    workspace_id: Name | None = None
    metadata: dict[str, Any] | None = None


class NeedsRedacting(Exception):
    """Nothing was recorded. Try again where there is time."""


class SignalLog:
    """An id ends in its row's number, so finding a signal needs no index that every post would have to pay for."""

    def __init__(self, store: Store, redactor: Redactor) -> None:
        self._store = store
        self._redactor = redactor
        self._id_prefix = str(uuid.uuid4())[:24]
        self._last_micros = 0
        self._unpruned = PRUNE_EVERY
        self.bell = Bell()

    def append(
        self, posts: Sequence[Post], workspace_ids: Sequence[str], sensitivity: str = "normal", known_as: str = ""
    ) -> list[Message]:
        """Record `posts`, which must have been through `cleaned`. One from another machine keeps its id."""
        messages, rows = [], []
        with self._store.transaction():
            seq, micros = self._reserve(len(posts))
            at = from_micros(micros)
            for post, workspace_id in zip(posts, workspace_ids, strict=True):
                seq, micros, at, sender = seq + 1, micros + 1, at + _TICK, post.sender_id or "local"
                message = Message(
                    known_as or f"{self._id_prefix}{seq:012x}",
                    post.team_id or f"personal::{sender}",
                    sender,
                    post.type,
                    post.subtype,
                    post.content,
                    post.reference_id,
                    post.routing,
                    at,
                )
                messages.append(message)
                rows.append((seq, micros, workspace_id, sensitivity, post.subtype, _encode(message).decode()))
            self._insert(rows)
        return messages

    def report(self, activity: Activity, sensitivity: str = "normal") -> int:
        """Add an entry to the feed, and return its number."""
        (activity,) = self.cleaned([activity])
        with self._store.transaction():
            seq, micros = self._reserve(1)
            workspace_id = activity.workspace_id or GLOBAL
            self._insert([(seq + 1, micros + 1, workspace_id, sensitivity, None, _encode(activity).decode())])
        return seq + 1

    def messages(self, limit: int, since: datetime | None = None, **filters: str | None) -> list[sqlite3.Row]:
        """The newest protocol messages that pass every filter that is given."""
        conditions = {
            "subtype": "subtype = ?",
            "workspace_id": "workspace_id = ?",
            "tool": "json_extract(body, '$.content.tool') = ?",
            "team_id": "json_extract(body, '$.teamId') = ?",
            "reference_id": "json_extract(body, '$.referenceId') = ?",
            "recipient": "? IN (SELECT json_extract(value, '$.userId') FROM json_each(body, '$.routing'))",
        }
        given = {conditions[name]: value for name, value in filters.items() if value is not None}
        where = " AND ".join(["subtype IS NOT NULL", "at > ?", *given])
        return self._store.rows(
            f"SELECT * FROM signals WHERE {where} ORDER BY seq DESC LIMIT ?",
            *(to_micros(since) if since else 0, *given.values(), limit),
        )

    def mentioning(self, words: Sequence[str], workspace_id: str, limit: int) -> list[sqlite3.Row]:
        """The newest protocol messages whose content has all of `words`."""
        # The quick test of the whole body comes first, and spares parsing most of them.
        tests = ("body LIKE '%' || ?{} || '%'", "instr(lower(json_extract(body, '$.content')), ?{})")
        having = "".join(f" AND {test.format(number)}" for test in tests for number in range(2, len(words) + 2))
        sql = f"SELECT * FROM signals WHERE subtype IS NOT NULL AND workspace_id = ?{having} ORDER BY seq DESC LIMIT ?"
        return self._store.rows(sql, workspace_id, *words, limit)

    def cleaned[Signal: (Post, Activity)](
        self, signals: Sequence[Signal], *, in_haste: bool = False
    ) -> Sequence[Signal]:
        """Checked against the limits and rid of secrets. Redacting is slow, so `in_haste` it is refused."""
        documents = list(map(_encode, signals))
        if max(map(len, documents), default=0) > MAX_SIGNAL_BYTES:
            raise TooLarge(f"A signal holds at most {MAX_SIGNAL_BYTES >> 10} KB; send a summary instead.")
        openings = b"\0".join(documents).translate(None, _NOT_OPENING).split(b"\0")
        for signal, opened in zip(signals, openings, strict=False):
            if len(opened) > MAX_DEPTH and _too_deep(msgspec.to_builtins(signal)):
                raise TooLarge(f"A signal may be nested at most {MAX_DEPTH} deep; flatten it.")
        cleaned = list(signals)
        for index in suspects(self._redactor, documents):
            if in_haste:
                raise NeedsRedacting
            redacted = redact_document(self._redactor, msgspec.to_builtins(signals[index]))
            cleaned[index] = msgspec.convert(redacted, type(signals[index]))
        return cleaned

    def _reserve(self, count: int) -> tuple[int, int]:
        """The number and the time that the next `count` signals follow. No two signals share either."""
        micros = max(self._last_micros, time.time_ns() // 1000)
        self._last_micros = micros + count
        return self._store.last_seq("signals"), micros

    def _insert(self, rows: Sequence[tuple[Any, ...]]) -> None:
        self._unpruned += len(rows)
        if rows and self._unpruned >= PRUNE_EVERY:  # First, so that the pages that it wipes are written only once.
            self._unpruned = 0
            recent = self._store.value("SELECT seq FROM signals WHERE at > ? LIMIT 1", to_micros(now() - RETENTION))
            self._store.change(
                "DELETE FROM signals WHERE seq < ?", max(recent or rows[0][0], rows[-1][0] - MAX_SIGNALS + 1)
            )
        self._store.insert("signals (seq, at, workspace_id, sensitivity, subtype, body)", rows)
        self._store.after_commit(self.bell.ring)


def workspace_of(post: Post | Message, senders: str | None) -> str:
    named = post.content.get("workspaceId")
    return named if named and isinstance(named, str) else senders or GLOBAL


def _too_deep(value: Any, depth: int = 0) -> bool:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > MAX_DEPTH or any(_too_deep(child, depth + 1) for child in children)
