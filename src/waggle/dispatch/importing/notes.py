"""Lifts rules out of imported prompts, oldest first. The queue is in the store, so a restart loses none."""

import json
import time
from dataclasses import dataclass

from waggle.dispatch.importing.filing import erased_texts
from waggle.memory import Memory
from waggle.memory.frames import Draft, Frame, excerpt_key, strictest
from waggle.memory.lifting import Lifted, lift, restates, reversed_by
from waggle.store import Store

PAGE = 20
RELATED_NOTES = 20


@dataclass(frozen=True)
class Notes:
    store: Store
    memory: Memory

    def pending(self) -> int:
        return int(self.store.value("SELECT count(*) FROM unlifted"))

    def lift_some(self, rest_s: float = 0) -> int | None:
        """How many notes the next few prompts gave, or None when none are left. A rest after each lets hooks run."""
        queued = self.store.rows("SELECT seq, exchange FROM unlifted ORDER BY said_at LIMIT ?", PAGE)
        prompts, added = self.memory.shelf.at([seq for seq, _ in queued]), 0
        for seq, keys in queued:
            if prompt := prompts.get(seq):
                before = self._exchange(prompt, keys)
                found = lift(prompt.content, _said(before, "agent"), _said(before, "user"))
                added += sum(self._keep(lifted, prompt, before) for lifted in found)
                time.sleep(rest_s)
        self.store.change_many("DELETE FROM unlifted WHERE seq = ?", [(seq,) for seq, _ in queued])
        return added if queued else None

    def _exchange(self, prompt: Frame, keys: str) -> list[Frame]:
        having = "session_id = ? AND external_id IN (SELECT value FROM json_each(?)) AND +workspace_id = ?"
        return self.memory.shelf.where(having, prompt.session_id, json.dumps(keys.split()), prompt.workspace_id)

    def _keep(self, lifted: Lifted, prompt: Frame, before: list[Frame]) -> bool:
        """Store it unless it is known. It can overturn only an older note that awaits review as it does."""
        shelf, workspace_id = self.memory.shelf, prompt.workspace_id
        key = excerpt_key(str(prompt.session_id), "note", lifted.text)
        hits = self.memory.search.find_notes(workspace_id, lifted.text, RELATED_NOTES)
        related = [hit.frame for hit in hits if hit.frame.kind in ("decision", "constraint")]
        if any(restates(lifted.text, frame.content) for frame in related):
            return False
        older = [frame for frame in related if not frame.reviewed and frame.created_at <= prompt.created_at]
        older.sort(key=lambda frame: frame.created_at)
        overturned = [older[index].id for index in reversed_by(lifted, [frame.content for frame in older])]
        with self.store.transaction():
            if (
                not shelf.get([prompt.id])  # It was forgotten meanwhile.
                or shelf.where("session_id = ? AND external_id = ?", prompt.session_id, key)
                or self.store.row("SELECT 1 FROM forgotten WHERE external_id = ?", key)
                or erased_texts(self.store, workspace_id, [lifted.text])
            ):
                return False
            draft = Draft(
                lifted.text,
                kind=lifted.kind,
                origin="import",
                source=prompt.source,
                sensitivity=strictest(frame.sensitivity for frame in [prompt, *(before if lifted.accepted else ())]),
                reviewed=False,
                created_at=prompt.created_at,
                session_id=prompt.session_id,
                external_id=key,
                supersedes=[each.id for each in shelf.get(overturned) if not each.reviewed and not each.superseded_by],
            )
            shelf.add(workspace_id, [draft])
        return True


def _said(frames: list[Frame], origin: str) -> str | None:
    return next((frame.content for frame in frames if frame.origin == origin), None)
