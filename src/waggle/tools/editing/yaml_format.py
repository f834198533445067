"""YAML, as PyYAML reads it."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import yaml

from waggle.tools import safe_yaml
from waggle.tools.editing import brackets, lines
from waggle.tools.editing.tree import Keys, Member, Node

_INDENT = re.compile(r"^( +)[^\s#]", re.MULTILINE)
_LABEL = re.compile(r"""(?:"[^"]*"|'[^']*'|.*?)\s*:(?=\s|\Z)""")


class Yaml:
    blank = ""

    def parse(self, text: str) -> Any:
        content = safe_yaml.load(text, yaml.SafeLoader)
        return {} if content is None else content

    def add(self, text: str, keys: Keys, value: Any) -> str:
        entry = {keys[-1]: value} if isinstance(keys[-1], str) else [value]
        root = _tree(text)
        parent = root.at(keys[:-1])
        if not parent.members and keys[:-1]:
            return self.replace(text, keys[:-1], entry)
        if parent.bracketed:
            member = _flow(entry)[1:-1]
            return brackets.add(text, parent, member, member, "")
        if not parent.members:
            return lines.append(text, _block(text, entry))
        column = _column(text, parent.members[0].start)
        # Comments that are indented below the last member belong to it.
        comments = re.compile(rf"(?:\s*\n {{{column + 1},}}#[^\r\n]*)*")
        at = next(comments.finditer(text, lines.end(text, parent.end))).end()
        return lines.insert_after(text, at, _block(text, entry), " " * column)

    def replace(self, text: str, keys: Keys, value: Any) -> str:
        parent = _tree(text).at(keys[:-1])
        member = parent.member(keys[-1])
        node = member.value
        above, below = text[: node.start].rstrip(" "), text[node.end :]
        if parent.bracketed or isinstance(member.key, int):
            return text[: node.start] + _flow(value) + below
        if value is None:
            return above + below
        if value and isinstance(value, dict | list):
            prefix = " " * (_column(text, member.start) + _step(text))
            return lines.insert_after(above + below, len(above), _block(text, value), prefix)
        return f"{text[: node.start]}{' ' * (node.start == node.end)}{_flow(value)}{below}"

    def remove(self, text: str, keys: Keys) -> str:
        root = _tree(text)
        parent = root.at(keys[:-1])
        member = parent.member(keys[-1])
        if parent.bracketed:
            return brackets.remove(text, parent, member)
        text = lines.delete(text, member.start, member.value.end)
        if len(parent.members) > 1 or parent is root:
            return text
        at = next(_LABEL.finditer(text, root.at(keys[:-2]).member(keys[-2]).start)).end()
        return f"{text[:at]} {'{}' if isinstance(member.key, str) else '[]'}{text[at:]}"


def _tree(text: str) -> Node:
    """Built from events, because the nodes that PyYAML composes put an alias where its anchor is."""
    events = yaml.parse(text, yaml.SafeLoader)
    first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    return _node(text, first, events) if first else Node(0, 0)


def _node(text: str, first: Any, events: Iterator[Any]) -> Node:
    node = Node(first.start_mark.index, first.end_mark.index)
    if isinstance(first, yaml.ScalarEvent) and first.style in ("|", ">"):
        node.end = len(text[: node.end].removesuffix("\n").removesuffix("\r"))
    if not isinstance(first, yaml.CollectionStartEvent):
        return node
    node.bracketed = bool(first.flow_style)
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        child = _node(text, event, events)
        if isinstance(first, yaml.MappingStartEvent):
            node.members.append(Member(getattr(event, "value", ""), child.start, _node(text, next(events), events)))
        else:
            start = child.start if node.bracketed else text.rindex("-", 0, child.start)
            node.members.append(Member(len(node.members), start, child))
    node.end = event.end_mark.index if node.bracketed and event.end_mark else node.members[-1].value.end
    return node


def _column(text: str, at: int) -> int:
    return at - lines.start(text, at)


def _step(text: str) -> int:
    return len(indented[1]) if (indented := _INDENT.search(text)) else 2


def _block(text: str, value: Any) -> str:
    return yaml.safe_dump(value, indent=_step(text), sort_keys=False, width=sys.maxsize).removesuffix("\n")


def _flow(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=sys.maxsize).strip()[1:-1]


YAML = Yaml()
