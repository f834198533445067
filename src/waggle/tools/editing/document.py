"""One configuration file, changed value by value while every other byte stays."""

import contextlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from waggle.tools.config_files import BadConfig, Table, is_blank, parse_config
from waggle.tools.editing import values
from waggle.tools.editing.tree import Keys
from waggle.tools.editing.values import MISSING

BOM = "\ufeff"


class Format(Protocol):
    """Pure functions of a text that parses. They may be wrong about an unusual text: `Document` checks them."""

    @property
    def blank(self) -> str:
        """A file with nothing in it."""

    def parse(self, text: str) -> Any:
        """Raises a ValueError that quotes none of the text."""

    def add(self, text: str, keys: Keys, value: Any) -> str:
        """A new last member for the table or list at `keys[:-1]`."""

    def replace(self, text: str, keys: Keys, value: Any) -> str:
        """`value` in place of one that has no members."""

    def remove(self, text: str, keys: Keys) -> str: ...


class Document:
    """`content` is None for a file that does not exist. `original` is the file before Waggle's first edit, if known."""

    def __init__(self, path: Path, form: Format, content: bytes | None, original: bytes | None = None) -> None:
        self.path, self._form, self.content = path, form, content
        self.original: Table = {}
        with contextlib.suppress(BadConfig):
            self.original = Document(path, form, original).data if original else {}
        self.has_bom = (content or b"").startswith(BOM.encode())
        filled = content if content and not is_blank(content) else form.blank.encode()
        self.data: Table = parse_config(path, filled, form.parse)
        self._text = filled.decode("utf-8-sig")

    @property
    def is_blank(self) -> bool:
        """Whether it holds neither a value nor a comment."""
        return self._text.strip() == self._form.blank.strip()

    def table(self, *keys: str | int) -> Table:
        """Empty if missing or null. Anything else that is not a table is refused."""
        return dict(self._collection(keys, dict, "a table of names and values"))

    def items(self, *keys: str | int) -> list[Any]:
        return list(self._collection(keys, list, "a list"))

    def set(self, keys: Keys, value: Any) -> None:
        """Makes what is missing on the way down. A table is merged into the table that is there."""
        old = values.at(self.data, keys)
        parent = self.items(*keys[:-1]) if isinstance(keys[-1], int) else self.table(*keys[:-1])
        if isinstance(old, dict) and isinstance(value, dict):
            for key, inner in value.items():
                self.set((*keys, key), inner)
        elif old is MISSING and values.at(self.data, keys[:-1]) != parent:
            self.set(keys[:-1], values.put(parent, keys[-1:], value))
        elif old is MISSING:
            self._splice(lambda text: self._form.add(text, keys, value), values.put(self.data, keys, value))
        elif values.meaning(old) == values.meaning(value):
            return
        elif old and isinstance(old, dict | list):
            self._drop(keys)
            self.set(keys, value)
        else:
            self._splice(lambda text: self._form.replace(text, keys, value), values.put(self.data, keys, value))

    def append(self, keys: Keys, value: Any) -> None:
        self.set((*keys, len(self.items(*keys))), value)

    def remove(self, keys: Keys) -> None:
        """Also removes each table or list that this leaves empty, unless the original had it empty too."""
        if values.at(self.data, keys) is not MISSING:
            self._drop(keys)
        parent = keys[:-1]
        if parent and values.at(self.data, parent) in ({}, [], MISSING):
            original = values.at(self.original, parent)
            if original is None:
                self._splice(lambda text: self._form.replace(text, parent, None), values.put(self.data, parent, None))
            elif original not in ({}, []):
                self.remove(parent)

    def discard(self, keys: Keys, unwanted: Callable[[Any], object]) -> None:
        """Remove the items of a list that are `unwanted`."""
        for position, item in reversed(list(enumerate(self.items(*keys)))):
            if unwanted(item):
                self.remove((*keys, position))

    def rename(self, keys: Keys, old: str, new: str) -> None:
        """Give a member of the table at `keys` a name that is free. One in plain quotes keeps its place."""
        value = self.table(*keys)[old]
        expected = values.put(values.without(self.data, (*keys, old)), (*keys, new), value)
        try:
            self._splice(lambda text: re.sub(f"(?<=[\"']){re.escape(old)}(?=[\"'])", lambda _: new, text), expected)
        except BadConfig:
            self.set((*keys, new), value)
            self._drop((*keys, old))

    def _collection(self, keys: Keys, kind: type, name: str) -> Any:
        if keys:
            (self.items if isinstance(keys[-1], int) else self.table)(*keys[:-1])
        value = values.at(self.data, keys)
        if value is MISSING or value is None:
            return kind()
        if not isinstance(value, kind):
            raise BadConfig(self.path, f"`{'.'.join(map(str, keys))}` should be {name}")
        return value

    def _drop(self, keys: Keys) -> None:
        self._splice(lambda text: self._form.remove(text, keys), values.without(self.data, keys))

    def _splice(self, edit: Callable[[str], str], expected: Table) -> None:
        try:
            text = edit(self._text)
            data = self._form.parse(text)
            if values.meaning(data) == values.meaning(expected):
                self._text, self.data, self.content = text, data, (BOM * self.has_bom + text).encode()
                return
        except RecursionError:
            raise BadConfig(self.path, "it is nested too deeply") from None
        except ValueError, LookupError:
            pass
        raise BadConfig(self.path, "an edit would change other settings too, as it can with aliases or a repeated key")
