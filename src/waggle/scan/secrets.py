"""Replaces secrets in text, offline.

Kingfisher knows some hundreds of vendors' formats, but passes over whatever it doubts: a bad checksum, half of a key
pair, a weak password. Our own rules catch those.
"""

import re
import threading
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from waggle.scan.secret_rules import PLACEHOLDER, Span, rule_spans

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Scanner

MARK = "[REDACTED]"

# Some of Kingfisher's rules are quadratic, so it reads a long text in overlapping windows.
_WINDOW_CHARS = 16_384
_OVERLAP_CHARS = 4_096
# Replacing one secret can expose its neighbour. Real texts settle in one or two passes.
_MAX_PASSES = 8

# Parts texts that are scanned together. It ends a value, a line and a block, as the end of a text does.
_BETWEEN = "\n\n"

_SURROGATE = re.compile("[\ud800-\udfff]")
_SECRET_PART = re.compile(r"(?:secret|secret-access-key|security-token|passphrase)$")
_MARKED = re.compile(re.escape(MARK))


class QuickRedactor:
    """With our own rules alone, for a process that cannot wait for Kingfisher's to load."""

    def redact(self, text: str, *, keep_lines: bool = False) -> str:
        """`text` with each secret replaced by `MARK`, and each lone surrogate by U+FFFD.

        With `keep_lines`, a secret of several lines leaves its line breaks behind, so that line numbers hold.
        """
        text = _encodable(text)
        for _ in range(_MAX_PASSES):
            spans = self._spans(text)
            if not spans or (redacted := _replace(text, spans, keep_lines)) == text:
                return text
            text = redacted
        # Only a text built to shed one secret in each pass gets here.
        return MARK

    def redact_many(self, texts: Sequence[str]) -> list[str]:
        redacted = [_encodable(text) for text in texts]
        for index in self.suspects(redacted):
            redacted[index] = self.redact(redacted[index])
        return redacted

    def suspects(self, texts: Sequence[str]) -> list[int]:
        """Which of `texts` may hold a secret, from one scan of them all."""
        spans = self._spans(_BETWEEN.join(texts))
        ends = list(accumulate(len(text) + len(_BETWEEN) for text in texts)) if spans else []
        return sorted(
            {index for start, end in spans for index in range(bisect(ends, start), bisect(ends, end - 1) + 1)}
        )

    def _spans(self, text: str) -> list[Span]:
        return rule_spans(text)


class Redactor(QuickRedactor):
    """Safe to share between threads."""

    def __init__(self, cache_dir: Path) -> None:
        self._cache_dir = cache_dir
        self._lock = threading.Lock()
        self._scanner: Scanner | None = None

    def warm(self) -> None:
        """Compile the rules (seconds) or load them from the cache. Other threads keep running meanwhile."""
        self._warm_scanner()

    def _spans(self, text: str) -> list[Span]:
        return [*_kingfisher_spans(self._warm_scanner(), text), *rule_spans(text)]

    def _warm_scanner(self) -> Scanner:
        with self._lock:
            if self._scanner is None:
                from kingfisher_sdk import DetectionPolicy, Rules, Scanner

                # Nothing in a text, such as a `kingfisher:ignore` comment, may excuse a secret in it.
                policy = DetectionPolicy(inline_ignores=False, markup_context=False, cli_match_semantics=False)
                self._scanner = Scanner(Rules(cache_dir=self._cache_dir), dedup=False, policy=policy)
            return self._scanner


def _encodable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _replace(text: str, spans: Iterable[Span], keep_lines: bool) -> str:
    """Overlapping spans become one mark. Earlier marks count as spans, so none is ever nested or split."""
    kept: list[str] = []
    position = 0
    for start, end in sorted([*spans, *(mark.span() for mark in _MARKED.finditer(text))]):
        if start >= position:
            kept += text[position:start], MARK
        if keep_lines:
            kept.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join([*kept, text[position:]])


def _kingfisher_spans(scanner: Scanner, text: str) -> Iterator[Span]:
    for offset in range(0, max(len(text) - _OVERLAP_CHARS, 1), _WINDOW_CHARS - _OVERLAP_CHARS):
        # NUL bytes would make Kingfisher read the text as UTF-16, and find nothing.
        data = text[offset : offset + _WINDOW_CHARS].replace("\0", " ").encode()
        for finding in filter(_is_secret_finding, scanner.scan(data)):
            start = offset + len(data[: finding.location["start_offset"]].decode(errors="ignore"))
            end = offset + len(data[: finding.location["end_offset"]].decode(errors="replace"))
            # A word cut by the window's edge may only resemble a token. The next window sees it whole.
            cut = 0 < start == offset or offset + _WINDOW_CHARS == end < len(text)
            if not cut or finding.is_base64_encoded:
                yield start, end


def _is_secret_finding(finding: Finding) -> bool:
    # An invisible finding is one part of a pair: mostly an id or a host, but sometimes the secret part.
    return bool(finding.visible or _SECRET_PART.search(finding.rule_id)) and not PLACEHOLDER.fullmatch(finding.secret)
