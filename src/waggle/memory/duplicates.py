"""Which frames say the same thing. In doubt they do not: a folded frame is one that nobody reads."""

from collections.abc import Hashable

from waggle.memory.frames import Frame, searchable_text

_PUNCTUATION = ".,;:!\"'`*()[]“”‘’…—–。、，！"
_FILLER = frozenset(["", "-", "the", "an", "we", "our", "please", "just", "also", "that", "really", "ok", "okay"])


def likeness(frame: Frame) -> Hashable:
    """Equal for frames with the same words in the same order, apart from case, punctuation and filler."""
    words = (_bare(word) for word in searchable_text(frame.title, frame.content).casefold().replace("’", "'").split())
    return tuple(word for word in words if word not in _FILLER), frame.kind, frame.origin, frame.pinned, standing(frame)


def standing(frame: Frame) -> Hashable:
    """All that the gate could go by. Without it, a withheld frame might hide one that may go."""
    return frame.sensitivity, frame.personal, frame.reviewed, bool(frame.conflicts_with), frame.destination


def _bare(word: str) -> str:
    # A leading "." or "!" is part of the meaning: .5, .env, !important.
    return word.rstrip(_PUNCTUATION).lstrip("\"'`*([“‘")
