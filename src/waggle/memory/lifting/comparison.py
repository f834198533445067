"""How one note stands to another: the same again, in conflict, its reversal, or about something else."""

import re
from collections.abc import Sequence

from waggle.memory.lifting.note import LONGEST_NOTE, Lifted
from waggle.memory.lifting.stance import FAMILY, Stance, stance_of, telling
from waggle.memory.lifting.wording import pattern, phrases, terms

# Small words that no search would keep, and that turn a rule round.
_DIRECTION = re.compile(r"\b(?:before|after|over|under|above|below|more|less|most|least)\b|[<>]")
_ALLOWS = re.compile(r"\b(?:(?:is|are) (?:now )?(?:fine|ok|okay|allowed|permitted)|(?:can|may) now|you (?:can|may))\b")
_QUALIFIED = phrases(r"except|unless|exception|only (?:when|if)|too(?=[.,!]|$)|as well|in addition|alongside|on top of")
_STARTS_NOW = phrases(r"from (?:now|here) on|going forward")
# What happened once, or is one of several, leaves room for another value.
_ONE_OF_MANY = pattern(r"""
    \b(?:was|were|had|took|ran|did|supports?|supported|accepts?|includes?|can|may|is an?|knows?|likes?|works?)\b
    |(?<!is )(?<!are )(?<!be )\b(?:fail|pass|fix|add|clos|merg|releas|finish|start|return|chang|remov|updat)ed\b
""")
# A number that is a setting's value, as opposed to a label such as "fact 2".
_VALUE = pattern(r"""
    (?:\b(?:is|are|be|at|to|of|after|within|every|under|over|above|below|least|most|port|version|max\w*|min\w*|limit
    |timeout|(?:uses?|targets?|requires?|needs?|on|with)(?: (?!issue|ticket|pr\b|step|page|line)\S+)?) |[=:] ?)
    [v$€£]?(\d\S*)|\b(\d[\d.]*)(?: ?%|[ -](?!is\b|has\b|was\b|uses|runs|needs)(?:[a-z]+s|[kmg]b)\b)
""")
_BROAD_JOBS = telling("frontend backend api app server client service web site ui tests testing development production")


def restates(text: str, earlier: str) -> bool:
    """Whether `text` says nothing that `earlier` does not."""
    new, old = stance_of(text), stance_of(earlier)
    if not new.topic:
        return new.said == old.said
    return (
        new.wanted <= old.wanted
        and set(new.refused) <= set(old.refused)
        and _same_order(new, old)
        # Leaving out "in tests" makes a wider rule, not the same one.
        and old.purpose <= new.topic
        and all(cue.findall(new.said) == cue.findall(old.said) for cue in (_QUALIFIED, _ALLOWS, _DIRECTION))
        # A few words that happen to be in a long note are not that note.
        and 2 * len(new.topic) >= len(old.wanted)
    )


def contradicts(first: str, second: str) -> bool:
    """Whether two notes cannot both hold. When in doubt, they can."""
    ours, theirs = (telling(text[:LONGEST_NOTE].lower()) for text in (first, second))
    if 2 * len(ours & theirs) < min(len(ours), len(theirs)) - 1:
        return False
    one, other = stance_of(first), stance_of(second)
    return not any(_QUALIFIED.search(each.said) for each in (one, other)) and _clash(one, other)


def reversed_by(new: Lifted, earlier: Sequence[str]) -> list[int]:
    """The indexes of the notes in `earlier` that `new` overturns."""
    stance = stance_of(new.text)
    if _QUALIFIED.search(stance.said):
        return []
    revises = new.revises or bool(_STARTS_NOW.search(stance.said))
    faulted = telling(" ".join(new.faulted))
    return [
        index
        for index, (text, old) in enumerate(zip(earlier, map(stance_of, earlier), strict=True))
        if (_clash(stance, old) or _relents(stance, old, new.revises) or (revises and _replaces(stance, old, faulted)))
        and not restates(new.text, text)
    ]


def _clash(one: Stance, other: Stance) -> bool:
    """Whether the two conflict on their face, with nobody saying that one takes the other's place."""
    if _DIRECTION.findall(one.said) != _DIRECTION.findall(other.said):
        return False
    return _denies(one, other) or _denies(other, one) or _differ_in_value(one, other)


def _denies(one: Stance, other: Stance) -> bool:
    """Whether `one` refuses the very thing that `other` wants."""
    if not one.subject | one.purpose <= other.topic or "without" in one.said:
        return False
    rest = other.wanted - one.topic
    return any(
        refused <= other.wanted
        # A ban covers each use of the thing, but "pnpm, not npm" leaves "publish to npm on each tag" standing.
        and (not rest or (rest <= other.purpose and refused <= other.chosen and not one.wanted))
        for refused in one.refused
        if not any(refused <= also for also in other.refused)
    )


def _differ_in_value(one: Stance, other: Stance) -> bool:
    """Whether the two say the same but for one number or one name, of which there can only be one."""
    ours, theirs, shared = one.wanted - other.wanted, other.wanted - one.wanted, one.wanted & other.wanted
    if not ours or not theirs or not _same_job(one, other, ours | theirs):
        return False
    if any(_ONE_OF_MANY.search(each.said) for each in (one, other)):
        return False
    if _numbers(ours) and _numbers(theirs):
        return bool(shared) and ours <= _values(one) and theirs <= _values(other)
    # "Postgres runs in Docker" and "MySQL runs in Docker" are about two things.
    if ours <= one.subject and " is the " not in one.said and " is our " not in one.said:
        return False
    families = {FAMILY.get(term) for term in ours | theirs}
    if None not in families:
        return len(families) == 1 and len(ours) == len(theirs) == 1
    jobs = (one.purpose | one.subject) & shared
    return ours <= one.names and theirs <= other.names and len(families) < 3 and bool(jobs - _BROAD_JOBS - one.names)


def _same_job(one: Stance, other: Stance, choices: frozenset[str]) -> bool:
    """Whether what differs is the choice, and not what it is for."""
    for each in (one, other):
        if re.search(r"\bfor\b", each.said) and each.purpose & choices and not _numbers(choices):
            return False
    asked = [each.topic - each.wanted.union(*each.refused) for each in (one, other)]
    return not all(asked) or asked[0] == asked[1]


def _values(stance: Stance) -> frozenset[str]:
    return telling(" ".join(found[1] or found[2] for found in _VALUE.finditer(stance.said)))


def _relents(new: Stance, old: Stance, revises: bool) -> bool:
    """Whether `new` allows what `old` forbade."""
    allows = bool(_ALLOWS.search(new.said))
    return (revises or allows) and any(
        3 * len(refused & new.wanted) >= 2 * len(refused)
        for refused in old.refused
        if allows or not any(refused & also for also in new.refused)
    )


def _replaces(new: Stance, old: Stance, faulted: frozenset[str]) -> bool:
    """Whether `old` is the note that a user who is changing their mind has in view."""
    if new.purpose and old.purpose and not (new.purpose & old.topic or old.purpose & new.topic):
        return False
    return (
        _throws_out(new, old, faulted)
        or _changes_a_number(new, old, faulted)
        or _names_a_rival(new, old)
        or _fills_the_same_slot(new, old)
    )


def _throws_out(new: Stance, old: Stance, faulted: frozenset[str]) -> bool:
    """Whether the old choice is named only to be refused or blamed: Mapbox is too dear, so we switch to MapLibre."""
    fresh = [refused for refused in new.refused if not any(refused <= also for also in old.refused)]
    if any(2 * len(refused & old.wanted) > len(refused) for refused in fresh):
        return True
    named = faulted.union(*(refused for refused in new.refused if len(refused) <= 2))
    return bool(old.chosen & named) and not old.chosen & new.chosen and bool(new.wanted - old.topic)


def _changes_a_number(new: Stance, old: Stance, faulted: frozenset[str]) -> bool:
    now, before = _numbers(new.wanted), _numbers(old.wanted)
    if not now - before or not before:
        return False
    if now & before:
        # "80 is too tight, make it 120": the old number is named only to be replaced.
        return before <= faulted
    ours, theirs = new.wanted - now, old.wanted - before
    # "Upload timeout" and "login timeout" each have a word that the other lacks.
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours or len(ours & theirs) > 2)


def _names_a_rival(new: Stance, old: Stance) -> bool:
    now, before = ({FAMILY[term] for term in it.wanted & FAMILY.keys()} for it in (new, old))
    kept = {FAMILY[term] for term in new.wanted & old.wanted & FAMILY.keys()}
    # "SQLite for tests" and "Postgres" can both hold, whichever was said first.
    narrower = any(one.purpose and not one.purpose & other.topic for one, other in ((new, old), (old, new)))
    return bool(now & before - kept) and not narrower


def _fills_the_same_slot(new: Stance, old: Stance) -> bool:
    """Whether both name a choice for one subject or purpose, and the choices differ."""
    slots = {new.subject, new.purpose} & {old.subject, old.purpose} - {frozenset()}
    # "Errors are logged" names no choice, so "errors use problem+json" does not take its place.
    return any(
        old.chosen - slot and not (old.chosen - slot) & new.wanted and len(old.wanted - slot) <= 2 for slot in slots
    )


def _same_order(new: Stance, old: Stance) -> bool:
    """Tells "tabs in Go, spaces in YAML" from "spaces in Go, tabs in YAML"."""
    if len(new.wanted) < 3:
        return True
    ours, theirs = ([term for term in dict.fromkeys(terms(it.said)) if term in new.wanted] for it in (new, old))
    return ours == theirs


def _numbers(among: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in among if term[0].isdigit())
