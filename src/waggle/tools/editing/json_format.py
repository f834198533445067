"""JSON and JSON5. A parser has accepted the text before it is scanned for positions."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyjson5

from waggle.tools.editing import brackets
from waggle.tools.editing.tree import Keys, Member, Node

_TOKEN = re.compile(
    r"""(?:[\s,:\ufeff]|//[^\r\n]*|/\*.*?\*/)*+("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[][{}]|[^][{}\s,:/]+)""",
    re.DOTALL,
)
_INDENT = re.compile(r"\n([ \t]+)[^\s*]")


@dataclass(frozen=True)
class Json:
    parse: Callable[[str], Any]
    blank = "{}\n"

    def add(self, text: str, keys: Keys, value: Any) -> str:
        root = _tree(text)
        indented = _INDENT.search(text, root.start)
        step = indented[1] if indented else "" if root.members else "  "
        label = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
        one_line, spread = (label + json.dumps(value, indent=indent) for indent in (None, step))
        return brackets.add(text, root.at(keys[:-1]), one_line, spread, step)

    def replace(self, text: str, keys: Keys, value: Any) -> str:
        node = _tree(text).at(keys)
        return text[: node.start] + json.dumps(value) + text[node.end :]

    def remove(self, text: str, keys: Keys) -> str:
        parent = _tree(text).at(keys[:-1])
        return brackets.remove(text, parent, parent.member(keys[-1]))


def _tree(text: str) -> Node:
    tokens = _TOKEN.finditer(text)
    return _node(next(tokens), tokens)


def _node(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> Node:
    node = Node(*first.span(1), bracketed=first[1] in ("{", "["))
    if node.bracketed:
        while (token := next(tokens))[1] not in ("}", "]"):
            if first[1] == "{":
                (key,) = _parse_json5(f"{{{token[1]}:0}}")
                node.members.append(Member(key, token.start(1), _node(next(tokens), tokens)))
            else:
                node.members.append(Member(len(node.members), token.start(1), _node(token, tokens)))
        node.end = token.end()
    return node


def _parse_json5(text: str) -> Any:
    try:
        return pyjson5.decode(text, maxdepth=200)
    except pyjson5.Json5Exception as error:
        # The whole error would quote what was read so far, keys and all.
        raise ValueError(error.message) from None


JSON = Json(json.loads)
JSON5 = Json(_parse_json5)
