"""Something that Waggle puts into a tool's files, and what it keeps in order to take it out again.

A backup, beside each edited file, holds that file without our entries. The record, in Waggle's home, holds only paths
and hashes. Neither is needed to uninstall: they make the result exact.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from waggle.settings import Home
from waggle.tools.editing.change import Change, missing_folders, remove_if_empty, write_all
from waggle.tools.editing.draft import Draft, read
from waggle.wire import Model

Edit = Callable[[Draft], None]


class _Entry(Model):
    written: str | None
    """The hash of the file as we left it."""
    original: str | None
    """The hash of the backup. None if there was no file to back up."""
    created: bool
    folders: list[Path]
    """Made for the file's sake."""


class _Record(Model):
    files: dict[Path, _Entry] = {}


@dataclass(frozen=True)
class Plan:
    home: Home
    changes: list[Change]
    """To the tool's files."""
    diff: str
    writes: list[Change]
    """Those changes, the backups and the record, in an order that is safe to interrupt."""
    spare_folders: list[Path]

    def apply(self) -> None:
        if self.writes:
            self.home.create()
            write_all(self.writes)
            remove_if_empty(self.spare_folders)


class Installation:
    """`feature` keeps apart the things that go into one tool, such as `hooks` and `mcp`. They may share a file.

    `remove` takes out whatever of the feature it finds, stale or current. `add` is idempotent.
    """

    def __init__(self, home: Home, tool_id: str, feature: str) -> None:
        self._home, self._tool_id, self._feature = home, tool_id, feature
        self.record = home.hooks / f"{tool_id}.{feature}.json"

    @property
    def files(self) -> list[Path]:
        """Every file on record. A tool can be installed into under several of its config folders."""
        return list(_entries(self.record))

    def install(self, add: Edit, remove: Edit) -> Plan:
        # What uninstalling would give now, so that a second install never backs up the first one's entries.
        undone, originals = self._undo(remove)
        draft = Draft(self._read_backup)
        draft.before |= undone.before
        add(draft)
        entries = _entries(self.record)
        features = [_entries(record) for record in self._home.hooks.glob(f"{self._tool_id}.*.json")]
        backups = []
        for path, content in draft.after.items():
            original = originals.get(path, draft.before[path]) if path in draft.documents else None
            if content == original:
                continue
            earlier = [files[path] for files in features if path in files]
            entries[path] = _Entry(
                written=_hash(content),
                original=_hash(original),
                created=original is None or any(entry.created for entry in earlier),
                folders=missing_folders(path) or next((entry.folders for entry in earlier), []),
            )
            backup = _outline(original) if path in draft.uncopied else original
            backups.append(Change(self._backup(path), self._read_backup(path), backup, mode_from=path))
        changes = _changes(draft, draft.after)
        return self._plan(draft, changes, [*backups, self._recording(entries), *changes], [])

    def uninstall(self, remove: Edit) -> Plan:
        draft, originals = self._undo(remove)
        entries = _entries(self.record)
        folders = [folder for path in originals if path in entries for folder in entries.pop(path).folders]
        backups = [Change(self._backup(path), self._read_backup(path), None) for path in draft.documents]
        changes = _changes(draft, originals)
        return self._plan(draft, changes, [*changes, *backups, self._recording(entries)], folders)

    def _undo(self, remove: Edit) -> tuple[Draft, dict[Path, bytes | None]]:
        """Each file as it would be without the feature."""
        draft = Draft(self._read_backup)
        remove(draft)
        originals = draft.after
        entries = _entries(self.record)
        for path, document in draft.documents.items():
            entry, backup = entries.get(path), self._read_backup(path)
            if entry and (_hash(draft.before[path]), _hash(backup)) == (entry.written, entry.original):
                originals[path] = backup
            elif document.content and document.is_blank and backup is not None and not backup.strip():
                originals[path] = backup  # An empty JSON file would otherwise come back as `{}`.
            elif document.is_blank and entry and entry.created:
                originals[path] = None
        return draft, originals

    def _plan(self, draft: Draft, changes: list[Change], writes: list[Change], folders: list[Path]) -> Plan:
        diff = "\n".join(change.diff(in_brief=change.path in draft.own_files) for change in changes)
        return Plan(self._home, changes, diff, [write for write in writes if write.before != write.after], folders)

    def _recording(self, entries: dict[Path, _Entry]) -> Change:
        content = _Record(files=entries).model_dump_json(indent=2).encode() if entries else None
        return Change(self.record, read(self.record), content)

    def _backup(self, path: Path) -> Path:
        return path.with_name(f"{path.name}.waggle-{self._feature}.bak")

    def _read_backup(self, path: Path) -> bytes | None:
        return read(self._backup(path))


def _changes(draft: Draft, contents: dict[Path, bytes | None]) -> list[Change]:
    return [Change(path, draft.before[path], new) for path, new in contents.items() if new != draft.before[path]]


def _outline(content: bytes | None) -> bytes | None:
    """A JSON file's empty members, which is all that taking an entry out of it needs to know."""
    if content is None or not content.decode("utf-8-sig").strip():
        return content
    return json.dumps({key: value for key, value in json.loads(content).items() if value in ({}, None)}).encode()


def _entries(record: Path) -> dict[Path, _Entry]:
    try:
        return dict(_Record.model_validate_json(record.read_bytes()).files)
    except OSError, ValidationError:
        return {}


def _hash(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()
