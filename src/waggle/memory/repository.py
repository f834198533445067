"""Mirrors a repository's committed docs and its commit messages as frames, following HEAD."""

import io
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import batched
from pathlib import Path, PurePosixPath

from waggle.git import git
from waggle.memory.frames import Draft, Frame
from waggle.memory.passages import passages, prose
from waggle.memory.places import Place
from waggle.memory.shelf import Shelf
from waggle.memory.workspaces import Workspace
from waggle.scan.secrets import Redactor
from waggle.store import Store
from waggle.wire import clip, sha256

MAX_COMMITS = 5000
MAX_FRAME_CHARS = 4000
MAX_DOCUMENT_BYTES = 1_000_000
MAX_TOTAL_BYTES = 10_000_000
BATCH = 500
MIN_INTRODUCTION_WORDS = 4

_DOCUMENT = re.compile(
    r"\.(md|mdx|markdown|rst|adoc|txt)$|(^|/)(readme|contributing|changelog|changes|faq|news)$", re.I
)
_NOT_PROSE = re.compile(
    r"(^|/)(node_modules|vendor|third_party|testdata|fixtures|requirements)/"
    r"|(^|/)(cmakelists|robots|(requirements|constraints|licen[cs]e)[^/]*)\.\w+$",
    re.I,
)
_TRAILER = re.compile(r"^([\w-]+-(by|to|id)|cc):.*\n?", re.I | re.M)


class RepositoryIndex:
    def __init__(self, store: Store, shelf: Shelf, redactor: Redactor) -> None:
        self._store = store
        self._shelf = shelf
        self._redactor = redactor
        self._turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def refresh(self, workspace: Workspace, place: Place) -> None:
        """Catch up with the HEAD of `place`. What has not changed keeps its frame, and so its id and its vector."""
        if place.head is None or place.root != workspace.root:
            return
        with self._turns[workspace.id]:
            if self._store.value("SELECT indexed_head FROM workspaces WHERE id = ?", workspace.id) == place.head:
                return
            commits = list(_commits(place.checkout, place.head))
            if not commits:
                return  # git failed; what is indexed stays until it works again
            documents = _documents(place.checkout, place.head, self._redactor, commits[0].created_at)
            self._mirror(workspace.id, [*reversed(commits), *documents])
            self._store.change("UPDATE workspaces SET indexed_head = ? WHERE id = ?", place.head, workspace.id)

    def introduction(self, workspace_id: str) -> Frame | None:
        """The first passage of the top README that is more than logos and badges."""
        rows = self._store.rows(
            "SELECT id FROM frames WHERE workspace_id = ? AND origin = 'repository' AND superseded_by IS NULL"
            " AND (source LIKE 'readme:%' OR source LIKE 'readme.%') AND source NOT LIKE 'readme.%.%'"
            " ORDER BY CAST(substr(source, instr(source, ':') + 1) AS INTEGER)",
            workspace_id,
        )
        frames = self._shelf.get([frame_id for (frame_id,) in rows])
        return next((frame for frame in frames if len(prose(frame.content).split()) >= MIN_INTRODUCTION_WORDS), None)

    def _mirror(self, workspace_id: str, drafts: list[Draft]) -> None:
        wanted = {draft.external_id: draft for draft in drafts if draft.content}
        for (forgotten,) in self._store.rows("SELECT external_id FROM forgotten WHERE workspace_id = ?", workspace_id):
            wanted.pop(forgotten, None)
        gone, moved = [], []
        for frame_id, external_id, source in self._store.rows(
            "SELECT id, external_id, source FROM frames WHERE workspace_id = ? AND origin = 'repository'", workspace_id
        ):
            draft = wanted.pop(external_id, None)
            if draft is None:
                gone.append(frame_id)
            elif draft.source != source:
                moved.append((draft.source, frame_id))
        self._shelf.remove(workspace_id, gone)
        self._store.change_many("UPDATE frames SET source = ? WHERE id = ?", moved)
        for new in batched(wanted.values(), BATCH):
            self._shelf.add(workspace_id, new)


def _commits(checkout: Path, head: str) -> Iterator[Draft]:
    log = git(checkout, "log", "-z", "--encoding=UTF-8", "--format=%H %at %B", f"--max-count={MAX_COMMITS}", head, "--")
    for record in (log or b"").decode(errors="replace").split("\0")[:-1]:
        commit, seconds, message = record.split(" ", 2)
        yield Draft(
            clip(_TRAILER.sub("", message).strip(), MAX_FRAME_CHARS),
            origin="repository",
            source=f"commit {commit[:12]}",
            created_at=datetime.fromtimestamp(min(int(seconds or 0), 2**33), UTC),
            external_id=commit,
        )


def _documents(checkout: Path, head: str, redactor: Redactor, seen_at: datetime | None) -> Iterator[Draft]:
    for path, document in _read_documents(checkout, head):
        # Redacted whole, because a private key can span more than one passage.
        for passage in passages(redactor.redact(document, keep_lines=True)):
            title = " › ".join(passage.headings[-3:]) or PurePosixPath(path).stem
            first, last = passage.first_line, passage.last_line
            yield Draft(
                clip(passage.text.rstrip(), MAX_FRAME_CHARS),
                origin="repository",
                source=f"{path}:{first}" if first == last else f"{path}:{first}-{last}",
                created_at=seen_at,
                external_id=sha256(f"{path}\0{title}\0{passage.text}")[:40],
                title=title,
            )


def _read_documents(checkout: Path, head: str) -> Iterator[tuple[str, str]]:
    """Paths and texts as committed, so that neither a symlink nor an ignored file is ever read."""
    listing = git(checkout, "ls-tree", "-r", "-z", "--long", head) or b""
    found = []
    for entry in listing.decode(errors="replace").split("\0")[:-1]:
        facts, path = entry.split("\t", 1)
        mode, _, blob, size = facts.split()
        is_prose = _DOCUMENT.search(path) and not _NOT_PROSE.search(path)
        if is_prose and mode.startswith("100") and size.isdecimal() and int(size) <= MAX_DOCUMENT_BYTES:
            found.append((path.count("/"), path, blob, int(size)))
    chosen, total = [], 0
    for _, path, blob, size_bytes in sorted(found):  # past the limit, the files nearest the root win
        if (total := total + size_bytes) <= MAX_TOTAL_BYTES:
            chosen.append((path, blob))
    blobs = io.BytesIO(git(checkout, "cat-file", "--batch", stdin="".join(f"{b}\n" for _, b in chosen).encode()) or b"")
    for path, _ in chosen:
        match blobs.readline().split():
            case [_, b"blob", length]:
                data = blobs.read(int(length) + 1)[:-1]
                if b"\0" not in data:
                    yield path, data.decode("utf-8-sig", errors="replace")
