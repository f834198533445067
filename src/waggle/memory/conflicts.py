"""Notes that seem to contradict each other. They are withheld from agents until the user settles which holds."""

import threading
from collections.abc import Sequence

from waggle.errors import Conflict
from waggle.memory.frames import Frame
from waggle.memory.lifting import contradicts
from waggle.memory.search import Search
from waggle.memory.shelf import Shelf
from waggle.store import Store

MAX_NOTE_CHARS = 500
"""Only a short note makes a single claim that another can deny."""
RIVALS_SEARCHED = 12
AT_ONCE = 20
_CLAIMS = (
    "kind NOT IN ('excerpt', 'result') AND origin IN ('user', 'agent', 'import', 'team') AND reviewed"
    f" AND superseded_by IS NULL AND length(content) <= {MAX_NOTE_CHARS}"
)


class Conflicts:
    def __init__(self, store: Store, shelf: Shelf, search: Search) -> None:
        self._store = store
        self._shelf = shelf
        self._search = search
        self._checked_seq = store.last_seq("frames")
        self._turn = threading.Lock()

    def check_new(self) -> None:
        with self._turn:
            first, last = self._checked_seq, self._store.last_seq("frames")
            self._checked_seq = last
        self.check(self._shelf.where(f"seq > ? AND seq <= ? AND {_CLAIMS}", first, last))

    def check(self, notes: Sequence[Frame]) -> None:
        """A few are checked before this returns. Of a bulk load the rules are checked later, and plain facts not."""
        if len(notes) <= AT_ONCE:
            self._flag(notes)
        elif rules := [note for note in notes if note.kind != "fact"]:
            threading.Thread(target=self._flag, args=[rules], name="conflicts", daemon=True).start()

    def _flag(self, notes: Sequence[Frame]) -> None:
        for note in notes:
            for hit in self._search.find_notes(note.workspace_id, note.content, RIVALS_SEARCHED):
                if hit.frame.id != note.id and contradicts(hit.frame.content[:MAX_NOTE_CHARS], note.content):
                    for rival_id in (hit.frame.id, *hit.duplicates):
                        self._record(note.id, rival_id)

    def _record(self, *pair: str) -> None:
        with self._store.transaction():
            claims = self._shelf.where(f"id IN (?, ?) AND {_CLAIMS}", *pair)
            if len(claims) == 2:
                # The user's note is silenced only by another of the user's.
                losers = [(a.id, b.id) for a, b in (claims, claims[::-1]) if a.origin != "user" or b.origin == "user"]
                self._store.change_many("INSERT OR IGNORE INTO conflicts VALUES (?, ?)", losers)

    def open(self, workspace_id: str | None) -> list[tuple[Frame, Frame]]:
        """Each unsettled pair once, the older note first."""
        withheld = self._shelf.where(
            "id IN (SELECT frame_id FROM conflicts) AND workspace_id = coalesce(?, workspace_id)"
            " AND superseded_by IS NULL ORDER BY seq",
            workspace_id,
        )
        pairs = {}
        for frame in withheld:
            for rival in self._shelf.get(frame.conflicts_with):
                older, newer = sorted([frame, rival], key=lambda each: (each.created_at, each.id))
                pairs[older.id, newer.id] = (older, newer)
        return list(pairs.values())

    def settle(self, kept: Frame, *, keep_rivals: bool) -> None:
        """`kept` holds. Its rivals are superseded by it, unless they hold too."""
        with self._store.transaction():
            pairs = [pair for pair in self.open(kept.workspace_id) if kept.id in (pair[0].id, pair[1].id)]
            if not pairs:
                raise Conflict(f"Frame {kept.id} contradicts no other; `waggle review` lists those that do.")
            self._store.change("DELETE FROM conflicts WHERE ? IN (frame_id, rival_id)", kept.id)
            if not keep_rivals:
                rivals = [(kept.id, frame.id) for pair in pairs for frame in pair if frame.id != kept.id]
                self._store.change_many("UPDATE frames SET superseded_by = ? WHERE id = ?", rivals)
                self._shelf.changed(kept.workspace_id)
