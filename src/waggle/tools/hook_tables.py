"""The `hooks` table that several tools share the shape of: for each event, a list of entries with a `command`."""

from collections.abc import Sequence
from dataclasses import dataclass

from waggle.tools.config_files import Table
from waggle.tools.editing.document import Document
from waggle.tools.editing.tree import Keys
from waggle.tools.hook_setup import TIMEOUT_S, Findings, Hook


@dataclass(frozen=True)
class Entry:
    """One of ours, as found."""

    event: str
    keys: Keys
    fields: Table
    hook: Hook


@dataclass(frozen=True)
class HookTable:
    document: Document
    events: Sequence[str]
    grouped: bool = False
    """Whether an event's list holds groups, each with its entries under `hooks`."""

    def entries(self) -> list[Entry]:
        """Under any event, because another version of Waggle may have used others."""
        return [
            Entry(event, (*keys, position), fields, hook)
            for event, listed in self.document.table("hooks").items()
            if event in self.events or (isinstance(listed, list) and all(isinstance(each, dict) for each in listed))
            for keys in self._lists(event)
            for position, fields in enumerate(self.document.items(*keys))
            if (hook := Hook.of(fields))
        ]

    def add(self, command: str) -> None:
        """An entry that is there keeps its place, and whatever else the user has set on it."""
        entries = self.entries()
        for entry in entries:
            self.document.set((*entry.keys, "command"), command)
        for event in self.events:
            if not any(entry.event == event for entry in entries):
                fields = {"command": command, "timeout": TIMEOUT_S}
                self.document.append(
                    ("hooks", event), {"hooks": [{"type": "command", **fields}]} if self.grouped else fields
                )

    def remove(self) -> None:
        for entry in reversed(self.entries()):
            self.remove_entry(entry)

    def remove_entry(self, entry: Entry) -> None:
        self.document.remove(entry.keys[:3] if self.is_alone(entry) else entry.keys)

    def is_alone(self, entry: Entry) -> bool:
        """Whether its group has no other entry, and so goes when it goes."""
        return self.grouped and len(self.document.items(*entry.keys[:-1])) == 1

    def findings(self, obstacles: Sequence[str] = (), *, trusted: bool | None = None) -> Findings:
        entries = self.entries()
        complete = {entry.event for entry in entries} >= set(self.events)
        return Findings([entry.hook for entry in entries], complete, trusted, list(obstacles))

    def _lists(self, event: str) -> list[Keys]:
        listed = self.document.items("hooks", event)
        return (
            [("hooks", event, group, "hooks") for group in range(len(listed))] if self.grouped else [("hooks", event)]
        )
