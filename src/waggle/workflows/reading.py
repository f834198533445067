"""Turns the text of a YAML or JSON file into plain data, at a bounded cost. Every problem is a `ValueError`."""

import contextlib
import json
import re
from collections.abc import Hashable, Iterable
from typing import Any

import yaml

MAX_CHARS = 500_000
MAX_DEPTH = 10
MAX_VALUES = 20_000
"""Counted with every alias spelt out."""
_KEPT_TYPES = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _Loader(yaml.SafeLoader):
    """Scalars stay text, so that a step called `no` or `1.10` keeps its name."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TYPES]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        unique((key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return node


def unique(pairs: Iterable[tuple[Hashable, Any]]) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{key!r} is given twice in one place")
        mapping[key] = value
    return mapping


def read_data(text: str) -> Any:
    if len(text) > MAX_CHARS:
        raise ValueError(f"it is over {MAX_CHARS:,} characters")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    with contextlib.suppress(json.JSONDecodeError, RecursionError):  # YAML lacks JSON's tabs and surrogate pairs.
        return json.loads(text, object_pairs_hook=unique, parse_int=str, parse_float=str)
    try:
        _check_size(yaml.parse(text, _Loader))
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        # The whole error would quote the line, and the line may hold a key.
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(f"{line}{error.problem}") from None
    except yaml.YAMLError:
        raise ValueError("it holds control characters") from None


def _check_size(events: Iterable[yaml.Event]) -> None:
    count = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in events:
        if tag := getattr(event, "tag", None):
            raise ValueError(f"it uses the tag {tag!r}; put text that starts with ! in quotes")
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
