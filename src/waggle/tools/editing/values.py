"""Parsed configuration as immutable values."""

from typing import Any

from waggle.tools.editing.tree import Keys

MISSING: Any = object()


def at(value: Any, keys: Keys) -> Any:
    for key in keys:
        in_table = isinstance(value, dict) and key in value
        in_list = isinstance(value, list) and isinstance(key, int) and key < len(value)
        if not (in_table or in_list):
            return MISSING
        value = value[key]
    return value


def put(value: Any, keys: Keys, new: Any) -> Any:
    """A copy with `new` at `keys`. The position after a list's last appends."""
    if not keys:
        return new
    key, inner = keys[0], put(at(value, keys[:1]), keys[1:], new)
    if isinstance(key, int):
        items = value if isinstance(value, list) else []
        return [*items[:key], inner, *items[key + 1 :]]
    return {**(value if isinstance(value, dict) else {}), key: inner}


def without(value: Any, keys: Keys) -> Any:
    parent = at(value, keys[:-1]).copy()
    del parent[keys[-1]]
    return put(value, keys[:-1], parent)


def meaning(value: Any) -> Any:
    """For comparing: NaN equals itself, 1 is not true, and an empty table is no table, as in TOML it often is."""
    match value:
        case dict():
            return {key: inner for key, item in value.items() if (inner := meaning(item)) != {}}
        case list():
            return [meaning(item) for item in value]
        case _:
            return repr(value)
