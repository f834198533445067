"""Changing a note, and what follows from that for whatever was made from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from waggle.errors import Conflict
from waggle.memory.conflicts import Conflicts
from waggle.memory.curation import Amendment, Curation
from waggle.memory.frames import Draft, Frame, Sensitivity, strictest
from waggle.memory.shelf import Shelf
from waggle.runs.conclusion import note_of
from waggle.runs.lifecycle import Run
from waggle.runs.records import Records
from waggle.runs.worktrees.site import Site, Verdict
from waggle.store import Store


@dataclass(frozen=True)
class Amending:
    store: Store
    shelf: Shelf
    curation: Curation
    conflicts: Conflicts
    records: Records

    def amend(self, frame: Frame, amendment: Amendment) -> Frame:
        if amendment.pinned and frame.superseded_by:
            raise Conflict(f"Frame {frame.id} is superseded; pin {frame.superseded_by} instead.")
        with self.store.transaction():
            self.curation.amend(frame.workspace_id, [frame.id], amendment)
            if amendment.sensitivity:
                self._tighten_what_derives_from(frame, amendment.sensitivity)
        if amendment.reviewed or amendment.kind:
            self.conflicts.check(self.shelf.get([frame.id]))
        return self.shelf.find(frame.id)

    def correct(self, frame: Frame, text: str) -> Frame:
        """A new note in the user's own name takes the place of `frame`, with its labels."""
        with self.store.transaction():
            (new_id,) = self.shelf.add(frame.workspace_id, [Draft(text, supersedes=[frame.id])])
            if frame.pinned:
                self.curation.amend(frame.workspace_id, [new_id], Amendment(pinned=True))
        return self.shelf.find(new_id)

    def accept(self, frames: Sequence[Frame]) -> None:
        with self.store.transaction():
            for workspace_id in {frame.workspace_id for frame in frames}:
                ids = [frame.id for frame in frames if frame.workspace_id == workspace_id]
                self.curation.amend(workspace_id, ids, Amendment(reviewed=True))
        self.conflicts.check(frames)

    def hold_for_review(self, run: Run) -> None:
        """What a teammate's task leaves in this memory reaches no agent until the user has accepted it."""
        if run.team_task_id:
            self.curation.amend(run.workspace_id, self.records.notes_of(run), Amendment(reviewed=False))

    def record_fate(self, site: Site, verdict: Verdict) -> None:
        """The notes of the runs that wrote in a worktree say what became of their changes."""
        for run in self.records.in_worktree(site.workspace_id, site.id):
            for note in self.shelf.get([run.note_id or ""]):
                if not note.superseded_by and (draft := note_of(run, verdict)):
                    self.shelf.rewrite(note, draft)

    def retire_stale_results(self, old: Frame, new: Draft, new_id: str) -> None:
        """A result goes with a note that its run was given, if it repeats a word that the note's successor dropped."""
        dropped = _words(old.content) - _words(new.content)
        for note in self.shelf.get(self.records.notes_from(old.workspace_id, old.id)):
            if not note.superseded_by and dropped & _words(note.content.partition("Result: ")[2]):
                self.store.change("UPDATE frames SET superseded_by = ? WHERE id = ?", new_id, note.id)

    def _tighten_what_derives_from(self, frame: Frame, sensitivity: Sensitivity) -> None:
        """A result is as sensitive as its inputs, also when an input turns out to be more so than was thought."""
        waiting = [frame.id]
        while waiting:
            for run in self.records.briefed_with(frame.workspace_id, waiting.pop()):
                self.records.update(run.id, sensitivity=strictest([run.sensitivity, sensitivity]))
                for note in self.shelf.get(self.records.notes_of(run)):
                    if strictest([note.sensitivity, sensitivity]) != note.sensitivity:
                        self.curation.amend(note.workspace_id, [note.id], Amendment(sensitivity=sensitivity))
                        waiting.append(note.id)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}|\d+", text.casefold()))
