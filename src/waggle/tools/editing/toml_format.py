"""TOML. `tomllib` gives no positions, but a statement ends at the first line end where it parses by itself."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from waggle.config import parse_toml
from waggle.tools.editing import lines, values
from waggle.tools.editing.tree import Keys

_KEY = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'=])+=[ \t]*""")

_CLOSING = re.compile(r"""[]}]|"{3}|'{3}""")


@dataclass(frozen=True)
class _Statement:
    table: Keys
    keys: Keys
    """From the top of the file. A table's header has only the table's."""
    start: int
    end: int

    @property
    def is_header(self) -> bool:
        return self.keys == self.table

    def is_within(self, keys: Keys) -> bool:
        return self.keys[: len(keys)] == keys


class Toml:
    blank = ""

    def parse(self, text: str) -> Any:
        return parse_toml(text)

    def add(self, text: str, keys: Keys, value: Any) -> str:
        if inline := _assignment_over(text, keys):
            return _rewrite(text, inline, lambda table: values.put(table, keys[len(inline.table) :], value))
        if isinstance(value, dict):
            return lines.append(text, "\n".join(_tables(keys, value)))
        parent = keys[:-1]
        siblings = [each for each in _statements(text) if each.is_within(parent) and len(each.table) <= len(parent)]
        if siblings:
            last = siblings[-1]
            return lines.insert_after(text, last.end, _assign(keys[len(last.table) :], value))
        return (
            self.add(text, parent, {keys[-1]: value}) if parent else _assign(keys, value) + lines.newline(text) + text
        )

    def replace(self, text: str, keys: Keys, value: Any) -> str:
        if inline := _assignment_over(text, keys):
            return _rewrite(text, inline, lambda table: values.put(table, keys[len(inline.table) :], value))
        return self.add(self.remove(text, keys), keys, value)

    def remove(self, text: str, keys: Keys) -> str:
        if (inline := _assignment_over(text, keys)) and inline.keys != keys:
            return _rewrite(text, inline, lambda table: values.without(table, keys[len(inline.table) :]))
        for statement in reversed([each for each in _statements(text) if each.is_within(keys)]):
            start = statement.start
            if statement.is_header and text.endswith(("\n\n", "\n\r\n"), 0, start):
                start -= 1  # the blank line that set the table apart
            text = lines.delete(text, start, statement.end)
            if statement.is_header and start == 0 and lines.end(text, 0) == 0:
                text = lines.delete(text, 0, 0)  # or, at the top of the file, the one below it
        return text


def _statements(text: str) -> Iterator[_Statement]:
    table: Keys = ()
    start = line_start = 0
    for line in re.finditer(r"\r?\n|\Z", text):
        may_end = line_start == start or _CLOSING.search(text, line_start, line.start())
        line_start = line.end()
        if not may_end:
            continue
        source = text[start : line.start()]
        try:
            content = tomllib.loads(source)
        except tomllib.TOMLDecodeError:
            continue
        if source.lstrip().startswith("["):
            table = _only_path(content)
            yield _Statement(table, table, start, line.start())
        elif content and (key := _KEY.match(source)):
            yield _Statement(table, table + _only_path(tomllib.loads(key[0] + "0")), start, line.start())
        start = line.end()


def _only_path(content: Any) -> Keys:
    if not content or not isinstance(content, dict):
        return ()
    ((key, inner),) = content.items()
    return (key, *_only_path(inner))


def _assignment_over(text: str, keys: Keys) -> _Statement | None:
    """The `key = value` whose value is, or holds, the one at `keys`."""
    return next(
        (each for each in _statements(text) if not each.is_header and keys[: len(each.keys)] == each.keys), None
    )


def _rewrite(text: str, statement: _Statement, change: Callable[[Any], Any]) -> str:
    """Write the statement's value anew, between its key and its comment."""
    source = text[statement.start : statement.end]
    value = values.at(change(tomllib.loads(source)), statement.keys[len(statement.table) :])
    comments = (mark.start() for mark in re.finditer(r"(?<![ \t])[ \t]*#", source) if _parses(source[: mark.start()]))
    start, end = next(_KEY.finditer(source)).end(), next(comments, len(source.rstrip()))
    return text[: statement.start + start] + _inline(value) + text[statement.start + end :]


def _parses(source: str) -> bool:
    try:
        tomllib.loads(source)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _tables(keys: Keys, table: dict[str, Any]) -> Iterator[str]:
    plain = {key: value for key, value in table.items() if not isinstance(value, dict)}
    if plain or not table:
        yield f"\n[{_dotted(keys)}]"
        yield from (_assign((key,), value) for key, value in plain.items())
    for key, value in table.items():
        if key not in plain:
            yield from _tables((*keys, key), value)


def _assign(keys: Keys, value: Any) -> str:
    return f"{_dotted(keys)} = {_inline(value)}"


def _dotted(keys: Keys) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _inline(key) for key in map(str, keys))


def _inline(value: Any) -> str:
    match value:
        case dict() if value:
            return f"{{ {', '.join(_assign((key,), inner) for key, inner in value.items())} }}"
        case list():
            return f"[{', '.join(map(_inline, value))}]"
        case str() | bool():
            return json.dumps(value, ensure_ascii=False)
        case _:
            return str(value)


TOML = Toml()
