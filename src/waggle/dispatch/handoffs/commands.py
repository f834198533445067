"""Tells, from its text, what a shell command is for."""

import re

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
    |(?:npm|pnpm|yarn|bun|make|just|task|hatch|mvnw?|gradlew?)(?: [^\s;&|]+){0,4}? (?:test|check|verify|spec)[\w:-]*
    |(?:run[_-]?)?tests?\.(?:sh|py)|test_\w+\.py|(?<=/)(?:run[_-]?)?tests?
"""
_TEST = pattern(rf"""{_START}(?:(?:{_WRAPPER}) ){{0,6}}(?:[^\s;&|(]*/)?(?:{_RUNNER})(?=$|[\s;&|)'"])""")
_UNDOING = re.compile(
    rf"{_START}git (?:revert\b|reset --hard|restore (?!--staged)|checkout (?:\S+ )?(?:-- |\.(?!\S))|stash drop)"
)


def is_test(command: str) -> bool:
    return bool(_TEST.search(command[:SCANNED_CHARS].strip()))


def is_undoing(command: str) -> bool:
    """Whether it throws work away."""
    return bool(_UNDOING.search(command[:SCANNED_CHARS].strip()))
