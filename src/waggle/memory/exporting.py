"""Writes frames as JSON Lines or Markdown, and reads either back. Each frame stands alone, so an export can be cut."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from waggle.memory.frames import Frame, Kind, Origin, Sensitivity
from waggle.memory.shelf import Shelf
from waggle.memory.workspaces import WorkspaceName
from waggle.store import Store
from waggle.wire import Model, Moment, one_line

Format = Literal["jsonl", "markdown"]
FrameId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
Label = Annotated[str, Field(max_length=5000)]

PAGE = 100
MAX_RECORD_BYTES = 4 * 2**20
"""Room for the longest frame with every character escaped."""
_SAMPLE_LINES = 100
_TITLE = "# Waggle export\n"
_OPEN, _CLOSE = "<!-- waggle ", " -->"
_MARKED = re.compile(rb'<!-- waggle \{"waggleExport": 1, "id": "[0-9a-f]{16}"')
_FENCE = re.compile(rb"(```+)text\s*")


class Home(Model):
    """A frame's workspace, in an export of them all."""

    root: Path
    id: WorkspaceName | None = None
    """Only for one that its folder does not lead to."""


class Exported(Model):
    waggle_export: Literal[1]
    id: FrameId
    content: str
    kind: Kind
    origin: Origin
    source: Label
    sensitivity: Sensitivity
    created_at: Moment
    personal: bool = False
    session_id: Label | None = None
    external_id: Label | None = None
    superseded_by: FrameId | None = None
    destination: Label | None = None
    title: Label | None = None
    workspace: Home | None = None


def export(store: Store, shelf: Shelf, workspace_id: str | None, form: Format) -> Iterator[str]:
    """A page at a time, oldest first; of every workspace if none is named. A repository keeps its own text."""
    if form == "markdown":
        yield _TITLE
    write = _as_markdown if form == "markdown" else _as_line
    for row in store.rows("SELECT id, root, place FROM workspaces WHERE id = coalesce(?, id)", workspace_id):
        home = None if workspace_id else Home(root=row["root"], id=None if row["place"] else row["id"])
        seqs = [0]
        while seqs := [
            seq
            for (seq,) in store.rows(
                "SELECT seq FROM frames WHERE workspace_id = ? AND seq > ? AND origin != 'repository'"
                " ORDER BY seq LIMIT ?",
                *(row["id"], seqs[-1], PAGE),
            )
        ]:
            yield "".join(write(frame, _fields(frame, home)) for _, frame in sorted(shelf.at(seqs).items()))


def _fields(frame: Frame, home: Home | None) -> dict[str, object]:
    fields = {"waggleExport": 1, **frame.model_dump(mode="json", exclude={"conflicts_with"})}
    return fields | {"workspace": home.model_dump(mode="json")} if home else fields


def _as_line(_: Frame, fields: dict[str, object]) -> str:
    # Some readers take these three for the end of a line.
    text = json.dumps(fields, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def _as_markdown(frame: Frame, fields: dict[str, object]) -> str:
    """Whatever someone wrote is in a fence, a code span or a comment that it cannot end."""
    labels = json.dumps({name: value for name, value in fields.items() if name != "content" and value is not None})
    labels = labels.replace(">", "\\u003e").replace("--", "-\\u002d")
    fence = "`" * max(3, max(map(len, re.findall("`+", frame.content)), default=0) + 1)
    heading = [frame.kind, f"{frame.created_at:%Y-%m-%d %H:%M}", f"`{one_line(frame.source, 200).replace('`', '')}`"]
    heading += [frame.sensitivity] * (frame.sensitivity != "normal") + ["superseded"] * bool(frame.superseded_by)
    return f"\n## {' · '.join(heading)}\n\n{_OPEN}{labels}{_CLOSE}\n\n{fence}text\n{frame.content}\n{fence}\n"


def format_of(lines: Iterable[bytes]) -> Format | None:
    """Which kind of export starts with these lines, if any does."""
    for line in map(_bare, islice(lines, _SAMPLE_LINES)):
        if line == _TITLE.strip().encode() or (not line.startswith(b"{") and _MARKED.search(line)):
            return "markdown"
        if line.startswith(b"{") and re.search(rb'(?<!\\)"waggleExport"\s*:', line):
            return "jsonl"
    return None


def read_back(lines: Iterable[bytes], form: Format) -> Iterator[Exported | None]:
    """None for each damaged record."""
    if form == "markdown":
        return _from_markdown(iter(lines))
    # `waggle export --json` wraps the same lines in one object.
    records = (_bare(line).rstrip(b",") for line in lines)
    return (_parsed(record) for record in records if record not in (b"", b'{"frames": [', b"]}"))


def _from_markdown(lines: Iterator[bytes]) -> Iterator[Exported | None]:
    labels: bytes | None = None
    for line in lines:
        if (bare := _bare(line)).startswith(_OPEN.encode()):
            if labels is not None:
                yield None
            labels = bare.removeprefix(_OPEN.encode()).removesuffix(_CLOSE.encode())
        elif fence := _FENCE.fullmatch(line):
            content = _fenced(lines, fence[1], was_converted=line.endswith(b"\r\n"))
            yield None if labels is None or content is None else _parsed(labels, content.decode)
            labels = None
        elif _MARKED.search(line):
            yield None  # It has been reflowed or quoted.
    if labels is not None:
        yield None


def _fenced(lines: Iterator[bytes], fence: bytes, *, was_converted: bool) -> bytes | None:
    """None if it is too long or never ends. A carriage return is the text's own unless the whole file has them."""
    inside = bytearray()
    for line in lines:
        if line.rstrip() == fence:
            content = bytes(inside.replace(b"\r\n", b"\n") if was_converted else inside).removesuffix(b"\n")
            return content if len(inside) <= MAX_RECORD_BYTES else None
        if len(inside) <= MAX_RECORD_BYTES:
            inside += line
    return None


def _parsed(record: bytes, content: Callable[[], str] | None = None) -> Exported | None:
    if len(record) > MAX_RECORD_BYTES:
        return None
    try:
        fields = json.loads(record)
        frame = Exported.model_validate(fields | {"content": content()} if content else fields)
    except ValueError, TypeError, RecursionError:
        return None
    return frame if frame.content.strip() else None


def _bare(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).strip()
