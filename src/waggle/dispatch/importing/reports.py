"""What the user is told before, during and after an import."""

from pathlib import Path

from waggle.wire import Model


class Finding(Model):
    """What one tool has that is new since the last import."""

    tool: str
    name: str
    transcripts: int
    databases: int
    memory_files: int
    bytes: int


class Progress(Model):
    read_bytes: int = 0
    total_bytes: int = 0
    imported: int = 0


class Share(Model):
    id: str
    root: Path
    imported: int


class Unread(Model):
    path: str
    problem: str


class Report(Model):
    imported: int
    skipped: int
    skipped_because: dict[str, int]
    """`known`, `damaged`, `forgotten`, `captureOff` or `supervisedRun`."""
    sources: dict[str, int]
    """What was imported, by tool or as `document` or `export`."""
    workspaces: list[Share]
    to_review: int
    """The notes that it has added so far, those lifted from prompts among them."""
    lifting: int
    """The prompts that are yet to be read for rules."""
    removed: int
    """Passages that their document no longer holds."""
    problems: list[Unread]
