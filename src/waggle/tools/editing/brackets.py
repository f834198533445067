"""Adds to and removes from a comma-separated collection in brackets: JSON's, JSON5's or YAML's."""

import re

from waggle.tools.editing import lines
from waggle.tools.editing.tree import Member, Node

_COMMA = re.compile(r"(?:\s|(?://|#)[^\n]*|/\*.*?\*/)*+,", re.DOTALL)


def add(text: str, node: Node, one_line: str, spread: str, step: str) -> str:
    """The new last member is written `spread` over lines if its neighbours are, and on `one_line` if not."""
    if not node.members and text[node.start + 1 : node.end - 1] == "" and step:
        closing = lines.newline(text) + lines.indent(text, node.start)
        text = text[: node.start + 1] + closing + text[node.start + 1 :]
        node = Node(node.start, node.end + len(closing))
    content_end = len(text[: node.end - 1].rstrip())
    closes_on_own_line = "\n" in text[content_end : node.end]
    if not node.members:
        if closes_on_own_line:
            return lines.insert_after(text, content_end, spread, lines.indent(text, node.start) + step)
        return text[: node.start + 1] + one_line + text[node.start + 1 :]

    last = node.members[-1]
    at = last.value.end
    if not (closes_on_own_line and _starts_line(text, last.start)):
        return f"{text[:at]}, {one_line}{text[at:]}"
    prefix = lines.indent(text, last.start)
    if _comma_after(text, last):
        return lines.insert_after(text, content_end, spread + ",", prefix)
    text = lines.insert_after(text, content_end, spread, prefix)
    return f"{text[:at]},{text[at:]}"


def remove(text: str, node: Node, member: Member) -> str:
    position = node.members.index(member)
    start, end = member.start, member.value.end
    own_comma = _comma_after(text, member)
    comma = own_comma or (_comma_after(text, node.members[position - 1]) if position else None)
    if comma:
        text = text[:comma] + text[comma + 1 :]
        if not own_comma:
            start, end = start - 1, end - 1

    if len(node.members) == 1:
        close = node.end - (2 if comma else 1)
        if not (text[node.start + 1 : start] + text[end:close]).strip():
            return text[: node.start + 1] + text[close:]
    if _starts_line(text, start) and not text[end : lines.end(text, end)].strip():
        return lines.delete(text, start, end)
    if position and not _starts_line(text, start):
        return text[:start].removesuffix(" ") + text[end:]
    return text[:start] + text[end:].removeprefix(" ")


def _comma_after(text: str, member: Member) -> int | None:
    found = _COMMA.match(text, member.value.end)
    return found.end() - 1 if found else None


def _starts_line(text: str, at: int) -> bool:
    return not text[lines.start(text, at) : at].strip()
