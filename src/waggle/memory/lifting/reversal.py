"""Which earlier notes a new one overturns: those it conflicts with, and those the user had in view in changing it."""

import re
from collections.abc import Sequence

from waggle.memory.lifting.comparison import ALLOWS, BROAD_JOBS, QUALIFIED, clash, restates
from waggle.memory.lifting.names import FAMILY
from waggle.memory.lifting.note import Lifted
from waggle.memory.lifting.stance import Stance, numbers, stance_of, telling

_STARTS_NOW = re.compile(r"\b(?:from (?:now|here) on|going forward)\b")
_DONE_TO_IT = re.compile(r"\b(?:is|are) (?:always |now )?(?!handled|managed|hosted|stored)(\w+ed)\b")
_PLACES = telling("tests testing development dev local locally staging ci scripts")
_BOUNDS = telling("limit max maximum min minimum cap floor budget raise lower bump across board")


def reversed_by(new: Lifted, earlier: Sequence[str]) -> list[int]:
    """The indexes of the notes in `earlier`, which is oldest first, that `new` overturns."""
    stance, olds = stance_of(new.text), [stance_of(text) for text in earlier]
    if not olds or QUALIFIED.search(stance.said):
        return []
    faulted = telling(" ".join(new.faulted))
    found = [index for index, old in enumerate(olds) if _overturns(stance, old, faulted, revises=new.revises)]
    if not found and olds[-1].names & telling(new.retracted) and _could_replace(stance, olds[-1]):
        found = [len(olds) - 1]
    return [index for index in found if not restates(new.text, earlier[index])]


def _overturns(new: Stance, old: Stance, faulted: frozenset[str], *, revises: bool) -> bool:
    if clash(new, old) or ((revises or ALLOWS.search(new.said)) and _relents(new, old)):
        return True
    if not (revises or _STARTS_NOW.search(new.said)) or _apart(new.purpose, old.purpose, new, old):
        return False
    return (
        _throws_out(new, old, faulted)
        or _changes_a_number(new, old, faulted)
        or (_names_a_rival(new, old) and (revises or new.wanted - FAMILY.keys() <= old.topic))
        or _takes_its_job(new, old, revises)
    )


def _apart(ours: frozenset[str], theirs: frozenset[str], new: Stance, old: Stance) -> bool:
    """Whether each note is about something that the other does not mention."""
    return bool(ours and theirs) and not (ours & old.topic or theirs & new.topic)


def _relents(new: Stance, old: Stance) -> bool:
    """Whether `new` wants what `old` forbade."""
    return any(
        3 * len(refused & new.wanted) >= 2 * len(refused)
        for refused in old.refused
        if ALLOWS.search(new.said) or not any(refused & also for also in new.refused)
    )


def _throws_out(new: Stance, old: Stance, faulted: frozenset[str]) -> bool:
    """Whether the old choice is named only to be refused or blamed: Mapbox is too dear, so we switch to MapLibre."""
    fresh = [refused for refused in new.refused if not any(refused <= also for also in old.refused)]
    if any(2 * len(refused & old.wanted) > len(refused) for refused in fresh):
        return True
    if old.names & faulted and _could_replace(new, old):
        return True
    blamed = faulted.union(*(refused for refused in new.refused if len(refused) <= 2))
    chosen = old.chosen | (old.wanted & FAMILY.keys())
    return bool(chosen & blamed and new.wanted - old.topic) and not old.chosen & new.chosen


def _changes_a_number(new: Stance, old: Stance, faulted: frozenset[str]) -> bool:
    now, before = numbers(new.wanted), numbers(old.wanted)
    if not now - before or not before:
        return False
    # "80 is too tight, make it 120": the old number is named only to be replaced.
    if before <= faulted or now & before:
        return before <= faulted
    clause = " ".join(part for part in re.split(r"[,;:] |\. ", new.said) if telling(part) & now)
    ours, theirs = (telling(clause) & new.wanted) - now, old.wanted - before
    related = ours & theirs or (ours & _BOUNDS and theirs & _BOUNDS)
    # "Upload timeout" and "login timeout" each have a word that the other lacks.
    return bool(related) and (ours - _BOUNDS <= theirs or theirs - _BOUNDS <= ours or len(ours & theirs) > 2)


def _names_a_rival(new: Stance, old: Stance) -> bool:
    now, before, kept = map(_families, (new.wanted, old.wanted, new.wanted & old.wanted))
    # "SQLite for tests" and "Postgres" can both hold, whichever was said first.
    narrower = (new.purpose and not new.purpose & old.topic) or (old.purpose & _PLACES) - new.topic
    ours, theirs = ((it.subject - it.names) | (it.wanted & BROAD_JOBS) for it in (new, old))
    return bool((now & before) - kept) and not narrower and not _apart(ours, theirs, new, old)


def _takes_its_job(new: Stance, old: Stance, revises: bool) -> bool:
    """Whether both name a choice for one subject or purpose, and the choices differ."""
    # "Uploads are scanned with ClamAV" leaves them stored where they were.
    if not telling(" ".join(_DONE_TO_IT.findall(new.said))) <= old.topic:
        return False
    if revises and _could_replace(new, old) and ((new.purpose | new.subject) - BROAD_JOBS) & old.topic:
        return True
    slots = {new.subject, new.purpose} & {old.subject, old.purpose}
    # "Errors are logged" names no choice, so "errors use problem+json" does not take its place.
    return any(
        old.chosen - slot and not (old.chosen - slot) & new.wanted and len(old.wanted - slot) <= 2
        for slot in slots
        if (slot if revises else slot - BROAD_JOBS)
    )


def _could_replace(new: Stance, old: Stance) -> bool:
    """Whether each names a product of its own, and nothing shows them to be for different jobs."""
    ours, theirs = (new.names or new.chosen) - old.topic, old.names - new.wanted
    unlike = _families(ours) and _families(theirs) and not _families(ours) & _families(theirs)
    return bool(ours and theirs) and not unlike and not (new.purpose and not new.purpose & old.topic)


def _families(among: frozenset[str]) -> set[int]:
    return {FAMILY[term] for term in among if term in FAMILY}
