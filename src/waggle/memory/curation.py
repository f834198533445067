"""The owner's hand on memory: relabelling, pinning and reviewing notes."""

import json
from collections.abc import Sequence
from itertools import chain

from waggle.errors import BadInput
from waggle.memory.frames import Frame, Kind, Sensitivity
from waggle.memory.shelf import Shelf
from waggle.store import Store
from waggle.wire import Model

MAX_PINNED = 20


class Amendment(Model):
    kind: Kind | None = None
    sensitivity: Sensitivity | None = None
    personal: bool | None = None
    pinned: bool | None = None
    reviewed: bool | None = None


def pinned_notes(shelf: Shelf, workspace_id: str) -> list[Frame]:
    """The notes that every brief and every new session get, relevant or not."""
    return shelf.where("pinned AND workspace_id = ? AND superseded_by IS NULL ORDER BY seq", workspace_id)


class Curation:
    def __init__(self, store: Store, shelf: Shelf) -> None:
        self._store = store
        self._shelf = shelf

    def amend(self, workspace_id: str, frame_ids: Sequence[str], amendment: Amendment) -> None:
        changes = amendment.model_dump(exclude_none=True)
        if not changes:
            raise BadInput("Nothing would change; give a kind, a sensitivity or another label.")
        with self._store.transaction():
            self._store.change(
                f"UPDATE frames SET {', '.join(f'{name} = ?' for name in changes)}"
                " WHERE id IN (SELECT value FROM json_each(?))",
                *(*changes.values(), json.dumps(frame_ids)),
            )
            pinned = pinned_notes(self._shelf, workspace_id)
            if any(frame.kind == "excerpt" for frame in pinned):
                raise BadInput("An excerpt cannot be pinned; make it a note first, with `waggle notes set ID --kind`.")
            if len(pinned) > MAX_PINNED:
                raise BadInput(f"A workspace has at most {MAX_PINNED} pinned notes; unpin one first.")
            if changes.keys() & {"kind", "pinned"}:
                self._shelf.changed(workspace_id)

    def notes(self, workspace_id: str, kind: Kind | None, limit: int) -> list[Frame]:
        """Live notes, the pinned ones and then the newest first. The repository's own text is left out."""
        live = (
            "workspace_id = ? AND kind != 'excerpt' AND kind = coalesce(?, kind) AND origin != 'repository'"
            " AND superseded_by IS NULL AND {} ORDER BY seq DESC LIMIT ?"
        )
        found = (self._shelf.where(live.format(which), workspace_id, kind, limit) for which in ("pinned", "NOT pinned"))
        return list(chain.from_iterable(found))[:limit]

    def unreviewed(self, workspace_id: str | None, source: str = "") -> list[Frame]:
        """Oldest first; of every workspace if none is named."""
        return self._shelf.where(
            "NOT reviewed AND workspace_id = coalesce(?, workspace_id) AND instr(source, ?) AND kind != 'excerpt'"
            " AND superseded_by IS NULL ORDER BY workspace_id, seq",
            *(workspace_id, source),
        )
