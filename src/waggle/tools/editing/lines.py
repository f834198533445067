"""Inserting and deleting whole lines. Each undoes the other, whatever ends the lines or the file."""

import re

_END = re.compile(r"\r?\n|\Z")


def newline(text: str) -> str:
    return "\r\n" if text.startswith("\r\n", end(text, 0)) else "\n"


def start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def end(text: str, at: int) -> int:
    """Where the line break after `at` begins."""
    return next(_END.finditer(text, at)).start()


def indent(text: str, at: int) -> str:
    line = text[start(text, at) : end(text, at)]
    return line[: len(line) - len(line.lstrip(" \t"))]


def insert_after(text: str, at: int, block: str, prefix: str = "") -> str:
    """`block` on lines of its own, below the line that holds `at`."""
    at, line_break = end(text, at), newline(text)
    return text[:at] + "".join(line_break + prefix + line for line in block.split("\n")) + text[at:]


def append(text: str, block: str) -> str:
    if not text:
        return block.lstrip("\n") + "\n"
    return insert_after(text, len(text.removesuffix("\n").removesuffix("\r")), block)


def delete(text: str, first: int, last: int) -> str:
    """Without the lines from the one that holds `first` to the one that holds `last`."""
    above, below = text[: start(text, first)], text[end(text, last) :]
    if above:
        return above.removesuffix("\n").removesuffix("\r") + below
    return below.removeprefix("\r").removeprefix("\n")
