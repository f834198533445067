"""YAML from outside, at a bounded cost. Every problem is a `ValueError`, and none quotes a line: it may hold a key."""

from collections.abc import Hashable, Iterable
from typing import Any

import yaml

from waggle.config import pasted_space

MAX_CHARS = 500_000
MAX_DEPTH = 32
MAX_VALUES = 20_000
"""Counted with every alias spelt out."""
_KEPT_TYPES = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class TextLoader(yaml.SafeLoader):
    """For Waggle's own formats. Scalars stay text, so that `no` or `1.10` can be a name, and no key comes twice."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TYPES]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        if tag := getattr(self.peek_event(), "tag", None):  # type: ignore[no-untyped-call]
            raise ValueError(f"it uses the tag {tag!r}; put text that starts with ! in quotes")
        node = super().compose_node(parent, index)
        if isinstance(node, yaml.MappingNode):
            unique((key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return node


def unique(pairs: Iterable[tuple[Hashable, Any]]) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{key!r} is given twice in one place")
        mapping[key] = value
    return mapping


def load(text: str, loader: type[yaml.SafeLoader] = TextLoader) -> Any:
    check_length(text)
    try:
        _check_shape(yaml.parse(text, loader))
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = f": {error.problem}" if loader is TextLoader else ""  # Even this can quote a word of a tool's file.
        raise ValueError(f"it is not valid YAML{line}{cause}{pasted_space(text)}") from None
    except yaml.YAMLError:
        raise ValueError("it holds control characters") from None
    except LookupError, AttributeError, TypeError, OverflowError:  # PyYAML lets these out, as for `!!bool x`.
        raise ValueError("a value in it is not valid YAML") from None


def check_length(text: str) -> None:
    if len(text) > MAX_CHARS:
        raise ValueError(f"it is over {MAX_CHARS:,} characters")


def _check_shape(events: Iterable[yaml.Event]) -> None:
    count = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in events:
        match event:
            case yaml.AliasEvent():
                if any(anchor == event.anchor for anchor, _ in opened):
                    raise ValueError(f"the alias {event.anchor!r} contains itself")
                count += sizes.get(event.anchor, 1)
            case yaml.CollectionStartEvent():
                opened.append((event.anchor, count))
            case yaml.CollectionEndEvent():
                anchor, before = opened.pop()
                count += 1
                sizes[anchor] = count - before
            case yaml.ScalarEvent():
                sizes[event.anchor] = 1 + len(event.value) // 100
                count += sizes[event.anchor]
        if len(opened) > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
        if count > MAX_VALUES:
            raise ValueError(f"with its aliases spelt out it holds over {MAX_VALUES:,} values")
