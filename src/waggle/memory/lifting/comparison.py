"""How one note stands to another: the same again, in conflict with it, or about something else."""

import re

from waggle.memory.lifting.names import FAMILY
from waggle.memory.lifting.note import LONGEST_NOTE
from waggle.memory.lifting.stance import Stance, numbers, stance_of, telling
from waggle.memory.lifting.wording import pattern, phrases, terms

# Small words that no search would keep, and that turn a rule round.
_DIRECTION = re.compile(r"\b(?:before|after|over|under|above|below|more|less|most|least)\b|[<>]")
ALLOWS = phrases(r"""
    (?:is|are) (?:now )?(?:fine|ok|okay|allowed|permitted)|(?:can|may) now|you (?:can|may)|(?:back|lifting) the no
""")
QUALIFIED = phrases(r"except|unless|exception|only (?:when|if)|too(?=[.,!]|$)|as well|in addition|alongside|on top of")
# What happened once, or is one of several, leaves room for another value.
_ONE_OF_MANY = pattern(r"""
    \b(?:was|were|had|took|ran|did|supports?|supported|accepts?|includes?|can|may|is an?|knows?|likes?|works?
    |tests? runs? on)\b
    |(?<!is )(?<!are )(?<!be )\b(?:fail|pass|fix|add|clos|merg|releas|finish|start|return|chang|remov|updat|dropp)ed\b
""")
# A number that is a setting's value, as opposed to a label such as "fact 2".
_VALUE = pattern(r"""
    (?:\b(?:is|are|be|at|to|of|after|within|every|under|over|above|below|least|most|port|version|max\w*|min\w*|limit
    |timeout|(?:uses?|targets?|requires?|needs?|on|with)(?: (?!issue|ticket|pr\b|step|page|line)\S+)?) |[=:] ?)
    [v$€£]?(\d\S*)|\b(\d[\d.]*)(?: ?%|[ -](?!is\b|has\b|was\b|uses|runs|needs)(?:[a-z]+s|[kmg]b)\b)
""")
_SCALES = {"ms": 0.001, "seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_SCALES |= {"kb": 2**10, "mb": 2**20, "gb": 2**30, "characters": 1, "columns": 1}
_UNITS = {terms(unit)[0]: scale for unit, scale in _SCALES.items()}
BROAD_JOBS = telling("frontend backend api app server client service web site ui tests testing development production")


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
        and all(cue.findall(new.said) == cue.findall(old.said) for cue in (QUALIFIED, ALLOWS, _DIRECTION))
        # A few words that happen to be in a long note are not that note.
        and 2 * len(new.topic) >= len(old.wanted)
    )


def contradicts(first: str, second: str) -> bool:
    """Whether two notes cannot both hold. When in doubt, they can."""
    ours, theirs = (telling(text[:LONGEST_NOTE].lower()) for text in (first, second))
    if 2 * len(ours & theirs) < min(len(ours), len(theirs)) - 1:
        return False
    one, other = stance_of(first), stance_of(second)
    return one != other and not any(QUALIFIED.search(each.said) for each in (one, other)) and clash(one, other)


def clash(one: Stance, other: Stance) -> bool:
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
    if numbers(ours) and numbers(theirs):
        return bool(shared) and _sets(one, ours) and _sets(other, theirs) and _amount(one) != _amount(other)
    # "Postgres runs in Docker" and "MySQL runs in Docker" are about two things.
    if any(each.subject & (ours | theirs) and not re.search(" is (?:the|our) ", each.said) for each in (one, other)):
        return False
    families = {FAMILY.get(term) for term in ours | theirs}
    if None not in families:
        return len(families) == 1 and len(ours) == len(theirs) == 1
    jobs = (one.purpose | one.subject | other.purpose | other.subject) & shared
    return (
        ours <= one.names
        and theirs <= other.names
        and len(families) < 3
        and bool(jobs - BROAD_JOBS - one.names - other.names)
    )


def _same_job(one: Stance, other: Stance, choices: frozenset[str]) -> bool:
    """Whether what differs is the choice, and not what it is for."""
    for each in (one, other):
        if re.search(r"\bfor\b", each.said) and each.purpose & choices and not numbers(each.purpose):
            return False
    asked = [each.topic - each.wanted.union(*each.refused) for each in (one, other)]
    return not all(asked) or asked[0] == asked[1]


def _sets(stance: Stance, value: frozenset[str]) -> bool:
    """Whether `value` is a number, perhaps with its unit, that the note gives to a setting."""
    found = [match[1] or match[2] for match in _VALUE.finditer(stance.said)]
    # The number in "shard 2 holds 40 tenants" tells which shard.
    label = re.match(r"(?:the )?\S+ (\d\S*) (?:\w+s|has|is) \S", stance.said)
    return value - _UNITS.keys() <= telling(" ".join(found)) and not (label and label[1] in value)


def _amount(stance: Stance) -> list[float | str]:
    """The numbers in a note, such that a minute is the same as 60 seconds."""
    return [
        float(number) * _UNITS.get("".join(terms(unit)), 1) if number.isdigit() else number
        for number, unit in re.findall(r"(\d+(?:\.\d+)*)(?: ([a-z]+))?", stance.said)
    ]


def _same_order(new: Stance, old: Stance) -> bool:
    """Tells "tabs in Go, spaces in YAML" from "spaces in Go, tabs in YAML"."""
    if len(new.wanted) < 3:
        return True
    ours, theirs = ([term for term in dict.fromkeys(terms(it.said)) if term in new.wanted] for it in (new, old))
    return ours == theirs
