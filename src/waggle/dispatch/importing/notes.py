"""Lifts rules out of imported prompts, oldest first. The queue is in the store, so a restart loses none."""

import json
from dataclasses import dataclass

from waggle.dispatch.importing.batches import Lift
from waggle.dispatch.importing.filing import erased_texts
from waggle.dispatch.importing.worker import Worker
from waggle.memory import Memory
from waggle.memory.frames import Draft, Frame, excerpt_key, strictest
from waggle.memory.lifting import Lifted, restates, reversed_by
from waggle.store import Store

PAGE = 50
RELATED_NOTES = 20


@dataclass(frozen=True)
class Notes:
    store: Store
    memory: Memory

    def pending(self) -> int:
        return int(self.store.value("SELECT count(*) FROM unlifted"))

    def lift_some(self, worker: Worker, *, in_background: bool) -> int | None:
        """How many notes the next few prompts gave. None when there are no prompts left."""
        queued = dict(map(tuple, self.store.rows("SELECT seq, exchange FROM unlifted ORDER BY said_at LIMIT ?", PAGE)))
        if not queued:
            return None
        frames = self.memory.shelf.at(list(queued))
        prompts = [(frames[seq], self._exchange(frames[seq], keys)) for seq, keys in queued.items() if seq in frames]
        texts = [(prompt.content, _said(before, "agent"), _said(before, "user")) for prompt, before in prompts]
        found = zip(prompts, worker.lift(Lift(texts, in_background)), strict=True)
        added = sum(self._keep(lifted, prompt, before) for (prompt, before), notes in found for lifted in notes)
        self.store.change(
            "DELETE FROM unlifted WHERE seq IN (SELECT value FROM json_each(?))", json.dumps(list(queued))
        )
        return added

    def _exchange(self, prompt: Frame, keys: str) -> list[Frame]:
        having = "session_id = ? AND external_id IN (SELECT value FROM json_each(?)) AND +workspace_id = ?"
        return self.memory.shelf.where(having, prompt.session_id, json.dumps(keys.split()), prompt.workspace_id)

    def _keep(self, lifted: Lifted, prompt: Frame, before: list[Frame]) -> bool:
        """Store it unless it is known. It can overturn only an older note that awaits review as it does."""
        shelf, workspace_id = self.memory.shelf, prompt.workspace_id
        key = excerpt_key(str(prompt.session_id), "note", lifted.text)
        hits = self.memory.search.find(workspace_id, lifted.text, RELATED_NOTES, notes_only=True)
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
