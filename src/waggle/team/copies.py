"""The team's notes as frames of a workspace here, so that they are searched, briefed and gated like any other.

Taking an entry in twice changes nothing.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from waggle.dispatch.amending import Amending
from waggle.dispatch.erasure import Erasure
from waggle.memory.curation import Amendment
from waggle.memory.frames import Draft, Frame, strictest
from waggle.memory.shelf import Shelf
from waggle.store import Store, to_micros
from waggle.team.membership import Membership
from waggle.team.protocol import Entry, Note, Withdrawal
from waggle.wire import now


@dataclass(frozen=True)
class Copies:
    store: Store
    shelf: Shelf
    amending: Amending
    erasure: Erasure
    membership: Membership

    def take(self, workspace_id: str, entries: Sequence[Entry]) -> None:
        with self.store.transaction():
            self._add(workspace_id, [(each.author, each.item) for each in entries if isinstance(each.item, Note)])
        self._withdraw(workspace_id, [each.item for each in entries if isinstance(each.item, Withdrawal)])

    def erase_teammates(self, workspace_id: str) -> None:
        """The member's own notes stay, whichever of their machines they came from."""
        if frames := self.shelf.where("workspace_id = ? AND origin = 'team'", workspace_id):
            self.erasure.forget(frames)

    def _add(self, workspace_id: str, notes: Sequence[tuple[str, Note]]) -> None:
        new: list[tuple[str, Note, Draft]] = []
        retiring: set[str] = set()
        for author, note in notes:
            draft = self._draft(author, note)
            row, frame = self._known(workspace_id, note.id)
            if row is None and draft.origin == "user" and self._relink(workspace_id, author, note):
                continue
            if row is None:
                old_row, old = self._known(workspace_id, note.supersedes)
                if old_row and old and old_row["author"] == author and not old.superseded_by and old.id not in retiring:
                    retiring.add(old.id)
                    draft = replace(draft, supersedes=[old.id])
                new.append((author, note, draft))
            elif frame and not row["changed"]:
                self._update(frame, draft, is_copy=row["is_copy"])
        frame_ids = self.shelf.add(workspace_id, [draft for *_, draft in new])
        self.store.change_many(
            "INSERT INTO team_notes VALUES (?, ?, ?, ?, 1, ?, 0)",
            [
                (workspace_id, note.id, frame_id, author, note.supersedes)
                for (author, note, _), frame_id in zip(new, frame_ids, strict=True)
            ],
        )

    def _relink(self, workspace_id: str, author: str, note: Note) -> bool:
        """A member who left and has come back still has the notes that they shared before."""
        return bool(
            self.store.change(
                "INSERT INTO team_notes SELECT workspace_id, ?, id, ?, 0, ?, 1 FROM frames INDEXED BY frames_notes"
                " WHERE workspace_id = ? AND kind != 'excerpt' AND origin != 'repository' AND created_at = ?"
                " AND substr(content, 1, ?6) = substr(?7, 1, ?6)"
                " AND id NOT IN (SELECT frame_id FROM team_notes WHERE frame_id IS NOT NULL) LIMIT 1",
                *(note.id, author, note.supersedes, workspace_id, to_micros(note.created_at)),
                *(len(note.content.partition("[")[0]), note.content),  # It is the same up to what was masked.
            )
        )

    def _update(self, frame: Frame, draft: Draft, *, is_copy: bool) -> None:
        """What was made stricter here stays so."""
        if is_copy and not frame.superseded_by and (frame.content, frame.kind) != (draft.content, draft.kind):
            self.shelf.rewrite(frame, draft)
        if strictest([frame.sensitivity, draft.sensitivity]) != frame.sensitivity:
            self.amending.amend(frame, Amendment(sensitivity=draft.sensitivity))
        self.store.change("UPDATE team_notes SET changed = 0 WHERE frame_id = ?", frame.id)

    def _withdraw(self, workspace_id: str, withdrawals: Sequence[Withdrawal]) -> None:
        """On its author's machines a note goes only if they wanted that. A corrected note stays, as history."""
        erased, unlinked = [], []
        for withdrawal in withdrawals:
            row, frame = self._known(workspace_id, withdrawal.id)
            if row and frame and not (withdrawal.why == "superseded" and frame.superseded_by):
                unlinked.append((frame.id,))
                is_outdated = withdrawal.why == "superseded" and row["is_copy"]
                if frame.origin == "team" or withdrawal.why == "forgotten" or is_outdated:
                    erased.append(frame)
                elif withdrawal.why == "restricted":
                    self.amending.amend(frame, Amendment(sensitivity="private"))
        if erased:
            self.erasure.forget(erased)
        self.store.change_many("UPDATE team_notes SET frame_id = NULL, changed = 0 WHERE frame_id = ?", unlinked)

    def _known(self, workspace_id: str, note_id: str | None) -> tuple[sqlite3.Row | None, Frame | None]:
        row = self.store.row("SELECT * FROM team_notes WHERE workspace_id = ? AND id = ?", workspace_id, note_id)
        return row, next(iter(self.shelf.get([row["frame_id"]])), None) if row else None

    def _draft(self, author: str, note: Note) -> Draft:
        return Draft(
            note.content,
            note.kind,
            origin="user" if author == self.membership.standing.member else "team",
            source=f"{author} (team)",
            sensitivity=note.sensitivity,
            created_at=min(note.created_at, now()),
        )
