"""Reads a unified diff into numbered, coloured lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import PurePosixPath
from typing import NamedTuple

from pygments.lexer import Lexer

from waggle.sidecar.web.markup import coloured, lexer_for_file

_FILE = re.compile(r"^diff --git .*\n", re.MULTILINE)
_HUNK = re.compile(r"^(@@ -(\d+)\S* \+(\d+)\S* @@.*)\n", re.MULTILINE)
_NAME = re.compile(r'^(?:\+\+\+ "?b/|--- "?a/|rename to "?)(.*?)"?\t?$', re.MULTILINE)


class Line(NamedTuple):
    kind: str
    old: int | str
    new: int | str
    text: str


@dataclass(frozen=True)
class FileDiff:
    path: str
    facts: list[str]
    """What the lines do not show, such as a new mode or a rename."""
    lines: list[Line]


def read_patch(patch: str) -> list[FileDiff]:
    files = []
    for opening, section in zip(_FILE.findall(patch), _FILE.split(patch)[1:], strict=True):
        head, *hunks = _HUNK.split(section)
        path = (_NAME.findall(head) or [opening.rstrip().rpartition(" b/")[2]])[-1]
        lexer = lexer_for_file(PurePosixPath(path).name)
        facts = [line for line in head.splitlines() if not line.startswith(("index ", "--- ", "+++ ", "similarity"))]
        lines = [line for hunk in batched(hunks, 4) for line in _hunk(lexer, *hunk)]
        files.append(FileDiff(path, facts, lines))
    return files


def _hunk(lexer: Lexer | None, header: str, old_start: str, new_start: str, body: str) -> Iterator[Line]:
    yield Line("hunk", "", "", header)
    old, new, rows = int(old_start), int(new_start), body.removesuffix("\n").split("\n")
    for row, text in zip(rows, coloured([row[1:] for row in rows], lexer), strict=True):
        match row[:1]:
            case "+":
                yield Line("added", "", new, text)
                new += 1
            case "-":
                yield Line("removed", old, "", text)
                old += 1
            case "\\":
                yield Line("hunk", "", "", row)
            case _:
                yield Line("same", old, new, text)
                old, new = old + 1, new + 1
