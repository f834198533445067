"""Cuts a Markdown, reStructuredText, AsciiDoc or plain document into passages that can be quoted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from waggle.wire import clip

MIN_CHARS = 150
TARGET_CHARS = 600
MAX_CHARS = 1200

_MARKED_HEADING = re.compile(r"(#{1,6}|={1,6})\s+(\S.*)")
_UNDERLINE = re.compile(r"([=\-~^`\"'*+#])\1{2,}\s*")
_FENCE = re.compile(r"\s*(```(?!``)[^`]*`?|~~~[^~]*)$")  # A longer row of either is an underline.
_LIST_ITEM = re.compile(r"([-*+]|\d+\.)\s")
_MARKUP = re.compile(
    r"""
      \]\([^()\s]*\) | <?https?://\S+ | </?(?:a|br|div|h\d|img|kbd|p|picture|source|sub|sup)\b[^<>]*>
    | :\w+:(?=`) | ^[ \t]*\.\.\ [\w-]+::?.*$ | !\[[^\[\]]*\] (?:\([^()\s]*\))? | [`\[\]] | [-=+~_|]{3,}
    """,
    re.VERBOSE | re.MULTILINE,
)
_EXAMPLE = re.compile(r"\s|```|~~~|\.\. (code|sourcecode)")


@dataclass(frozen=True)
class Passage:
    headings: tuple[str, ...]
    text: str
    first_line: int
    last_line: int


def passages(document: str) -> Iterator[Passage]:
    """Neighbouring paragraphs under one heading are joined until they are long enough to stand alone.

    An example stays with the text that leads up to it.
    """
    lines = document.replace("\r\n", "\n").split("\n")
    start, end, chars = 0, 0, 0
    current: tuple[str, ...] = ()
    for headings, first, last in _blocks(lines):
        size = sum(map(len, lines[first:last]))
        belongs = chars < MIN_CHARS or lines[end - 1].rstrip().endswith(":") or _EXAMPLE.match(lines[first])
        if chars and (headings is not current or chars + size > (MAX_CHARS if belongs else TARGET_CHARS)):
            yield Passage(current, "\n".join(lines[start:end]), start + 1, end)
            chars = 0
        if not chars:
            start, current = first, headings
        end, chars = last, chars + size
    if chars:
        yield Passage(current, "\n".join(lines[start:end]), start + 1, end)


def prose(text: str) -> str:
    """`text` on one line, without the addresses, images and markup that a reader's eye skips."""
    return " ".join(_MARKUP.sub(" ", text).split())


def _blocks(lines: list[str]) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """Paragraphs, list items and code blocks, as ranges of lines with the headings above them."""
    outline: list[tuple[str, str]] = []
    headings: tuple[str, ...] = ()
    start: int | None = None
    chars, fenced, underline_at = 0, False, -1
    for number, line in enumerate(lines):
        if number == underline_at:
            continue
        if _FENCE.match(line):
            fenced = not fenced
        heading = None if fenced else _heading(line, lines[number + 1 : number + 2], opens_block=start is None)
        blank = not line.strip() or (not fenced and _UNDERLINE.fullmatch(line) and not _FENCE.match(line))
        ends_block = not fenced and (blank or heading or _LIST_ITEM.match(line))
        if start is not None and (ends_block or chars + len(line) > MAX_CHARS):
            yield headings, start, number
            start, chars = None, 0
        if heading:
            outline = [*_above(outline, heading[0]), heading]
            headings = tuple(title for _, title in outline)
            underline_at = number + 1 if heading[0].startswith("under") else -1
        elif start is not None or not blank:
            start, chars = number if start is None else start, chars + len(line)
    if start is not None:
        yield headings, start, len(lines)


def _heading(line: str, following: list[str], *, opens_block: bool) -> tuple[str, str] | None:
    """The style and title of the heading that `line` is."""
    if marked := _MARKED_HEADING.fullmatch(line):
        return marked[1], clip(marked[2].rstrip("# \t"), 120)
    underline = following[0].rstrip() if following else ""
    is_title = opens_block and line.strip() and not _UNDERLINE.fullmatch(line)
    if is_title and _UNDERLINE.fullmatch(underline) and not _FENCE.match(underline):
        return f"under{underline[0]}", clip(line.strip(), 120)
    return None


def _above(outline: list[tuple[str, str]], style: str) -> list[tuple[str, str]]:
    """The headings that stay open. As in reStructuredText, a style ranks by where it first appears."""
    styles = [known for known, _ in outline]
    return outline[: styles.index(style)] if style in styles else outline
