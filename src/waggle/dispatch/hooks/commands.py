"""The shell commands that an agent runs, and what their text says that they are for."""

import re
from dataclasses import dataclass
from datetime import datetime

from waggle.memory.lifting.wording import pattern

SCANNED_CHARS = 2000

_START = r"""(?:^|[;&|(\n]\s{0,9}|\b(?:ba|z)?sh -l?c ['"]?)"""
_WRAPPER = r"""
    \w+=\S*|env|time|timeout \S+|npx|bunx|(?:uv|poetry|pdm|hatch|pipenv) run(?: --?\S+){0,4}|(?:bundle|pnpm|yarn) exec
    |(?:\S*/)?python[\d.]*(?: -m)?|coverage run -m|docker[ -]compose (?:exec|run)(?: --?\S+){0,4} \S+|(?:ba)?sh|php
"""
_RUNNER = r"""
    py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|pest|ctest|bats|node --test|cargo nextest
    |(?:go|cargo|dotnet|mix|swift|deno|zig build|bazel|sbt|flutter|dart|rails|rake|playwright|manage\.py|artisan) test
    |(?:npm|pnpm|yarn|bun|make|just|task|hatch|mvnw?|gradlew?)(?: [^\s;&|]+){0,4}? (?::\w+:)?
    (?:test|check|verify|spec)[\w:-]*
    |(?:run[_-]?)?tests?\.(?:sh|py)|test_\w+\.py|(?<=/)(?:run[_-]?)?tests?
"""
_TEST = pattern(rf"""{_START}(?:(?:{_WRAPPER}) ){{0,6}}(?:[^\s;&|(]*/)?(?:{_RUNNER})(?=$|[\s;&|)'"])""")
_UNDOING = re.compile(
    rf"{_START}git (?:revert\b|reset --hard|restore (?!--staged)|checkout (?:\S+ )?(?:-- |\.(?!\S))|stash drop)"
)


@dataclass(frozen=True)
class Command:
    text: str
    at: datetime
    output: str | None = None
    """None if it was not recorded."""
    failed: bool | None = None
    """None if the tool does not say."""


def is_test(command: str) -> bool:
    return bool(_TEST.search(command[:SCANNED_CHARS].strip()))


def is_undoing(command: str) -> bool:
    """Whether it throws work away."""
    return bool(_UNDOING.search(command[:SCANNED_CHARS].strip()))


def tail(text: str, max_chars: int) -> str:
    """The end of `text`, from the start of a line if it has one."""
    text = text.strip()
    if len(text) <= max_chars:
        return text
    end = text[-(max_chars - 2) :]
    return "…\n" + (end.partition("\n")[2] or end)
