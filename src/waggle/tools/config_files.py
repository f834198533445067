"""Reads a tool's configuration, parsing each file once for as long as it stays the same."""

import codecs
import stat
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from waggle.config import read_file
from waggle.errors import Conflict
from waggle.wire import holds_over

MAX_BYTES = 100_000_000
"""Claude Code has kept what people paste in its state file."""
MAX_VALUES = 1_000_000

Table = dict[str, Any]
Stamp = tuple[int, int, int, int] | None


class BadConfig(Conflict):
    """Running regardless could change who pays, or where the text goes."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"Cannot use {path} ({problem}); correct that file.")


def stamp(path: Path | None) -> Stamp:
    """Changes when the regular file at `path` does, without opening it. None if there is no such file."""
    try:
        status = path.stat() if path else None
    except OSError, ValueError:
        return None
    if status is None or not stat.S_ISREG(status.st_mode):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_table(path: Path, parse: Callable[[str], object]) -> Table:
    """The file's top-level table, which callers share and must not change. A missing or blank file is empty."""
    version = stamp(path)
    return _read_table(path, parse, version) if version else {}


@lru_cache(maxsize=64)
def _read_table(path: Path, parse: Callable[[str], object], _version: Stamp) -> Table:
    content = read_config(path) or b""
    return {} if is_blank(content) else parse_config(path, content, parse)


def read_config(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        return read_file(path, MAX_BYTES)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise BadConfig(path, error.strerror or "it is unreadable") from None
    except ValueError as error:
        raise BadConfig(path, str(error)) from None


def is_blank(content: bytes) -> bool:
    return not content.removeprefix(codecs.BOM_UTF8).strip()


def parse_config(path: Path, content: bytes, parse: Callable[[str], object]) -> Table:
    if holds_over(content, MAX_VALUES):
        raise BadConfig(path, f"it holds over {MAX_VALUES:,} values")
    try:
        table = parse(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadConfig(path, "it is not saved as UTF-8") from None
    except RecursionError:
        raise BadConfig(path, "it is nested too deeply") from None
    except ValueError as error:
        raise BadConfig(path, str(error)) from None
    if not isinstance(table, dict):
        raise BadConfig(path, "it does not hold an object")
    return table


def subtable(table: Table, *keys: str) -> Table:
    """The table at `keys`, or an empty one if something else is there."""
    for key in keys:
        value = table.get(key)
        table = value if isinstance(value, dict) else {}
    return table


def text_at(table: Table, key: str) -> str | None:
    value = table.get(key)
    return value if isinstance(value, str) and value else None


def tables(value: object) -> list[Table]:
    """The tables in a setting that holds one, or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict) and item]
