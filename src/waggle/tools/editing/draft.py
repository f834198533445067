"""Edits to several files, held in memory. Reading a tool's files through a draft changes nothing."""

from collections.abc import Callable
from pathlib import Path

from waggle.tools.config_files import read_config
from waggle.tools.editing.document import Document, Format

read = read_config


class Draft:
    def __init__(self, original: Callable[[Path], bytes | None] = lambda _: None) -> None:
        self._original = original
        self.before: dict[Path, bytes | None] = {}
        self.documents: dict[Path, Document] = {}
        self.own_files: dict[Path, bytes | None] = {}
        self.uncopied: set[Path] = set()

    def open(self, path: Path, form: Format, *, uncopied: bool = False) -> Document:
        """A file that is the user's. `uncopied` is for JSON that holds a login, which no backup should outlive."""
        if uncopied:
            self.uncopied.add(path)
        if path not in self.documents:
            self.documents[path] = Document(path, form, self.read(path), self._original(path))
        return self.documents[path]

    def read(self, path: Path) -> bytes | None:
        if path not in self.before:
            self.before[path] = read(path)
        return self.before[path]

    def write(self, path: Path, text: str | None) -> None:
        """Replace a file that is wholly Waggle's or, with None, delete it."""
        self.read(path)
        self.own_files[path] = None if text is None else text.encode()

    @property
    def after(self) -> dict[Path, bytes | None]:
        """In the order in which the files were first touched, which is the order in which they are written."""
        edited = {path: document.content for path, document in self.documents.items()}
        return self.before | edited | self.own_files
