"""How a new note stands to an earlier one: the same again, its reversal, or about something else."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from waggle.memory.lifting import cues
from waggle.memory.lifting.note import LONGEST_NOTE, SUBJECT_MARK, Lifted
from waggle.memory.lifting.wording import pattern, plain, terms

_END = r"(?=[,;:!()]|\.(?: |$)| - |$| (?:and|but|so|because|since|as|after all|in favou?r of|use|we|go with)\b)"
_REFUSED = pattern(rf"""
    \b(?:instead of|rather than|no longer|no more|never|not|cannot|no|nobody|avoid|stop(?:ped)?|without|away from
    |done with|take back(?! the no)|get rid of|giv\w+ up on|rip\w* out) (.+?){_END}
    |\b(?:(?:drop|scrap|ditch|abandon|forget|retir)(?:e|p?ing|p?ed)?|scratch|replac\w+|swap\w*|(?:mov|migrat)\w+ off
    |(?:switch|mov|migrat|chang)\w*[ ]
    (?:\w+ ){{0,3}}?from|prefer \S+ (?:over|to)) (?:about )?(.+?)(?:{_END}|(?= (?:with|for|to)\b))
    |(?<!\S)((?:[\w.+#/-]+ ){{1,3}})(?:is|are|was) (?:now )?(?:(?:out|off|gone|dead){_END}|banned|forbidden|a mistake
    |off.limits)
""")
_PURPOSE = pattern(r"""
    \b(?:for|in|on) ((?:[\w./-]+ ){0,3}?[\w./-]+)(?=[,;:.!]|$| (?:we|use|is|are|instead|and|not|from)\b)
    |^((?:[\w./-]+ ){1,3}?)(?:uses?|runs? on|will use|stays? on)\b
""")
_CHOSEN = pattern(r"""
    \b(?:use[sd]?|using|with|on|chose|picked|adopt\w*|(?:switch|mov|migrat)\w+ to|will be|to be|through|via
    |(?:stored|written|be|are|is) in)
    [ ](?:the |an? |plain )?([\w.+#/-]+)|^([\w.+#/-]+)(?=:| it is| for | with | \(| - |\.?$)
""")
# Small words that no search would keep, and that turn a rule round.
_DIRECTION = re.compile(r"\b(?:before|after|over|under|above|below|more|less|most|least|off)\b|[<>]")
_SUBJECT = pattern(r"""
    (?:^|[,.:;]| so )((?:(?! so )[^,.:;])+?)[ ]
    (?:(?:is|are) going to be|will (?:be|use)|must be|is|are|uses?|go(?:es)? (?:in|on|to|through)|lives? in|runs? on)[ ]
""")
_ALLOWS = re.compile(r"\b(?:(?:is|are) (?:now )?(?:fine|ok|okay|allowed|permitted)|(?:can|may) now|you (?:can|may))\b")
_ADDS = re.compile(r"\b(?:too(?=[.,!]|$)|as well|in addition|alongside|on top of)")
_EXCEPTION = re.compile(r"\b(?:except|unless|exception|only (?:when|if))\b")
_NUMBERS = dict(
    zip(["one", "two", "three", "four", "five", "six", "eight", "ten"], [1, 2, 3, 4, 5, 6, 8, 10], strict=True)
)
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBERS)})\b")
_UNTELLING = frozenset(
    terms("""
    always never ever use using used now going forward go lets decided decision agreed settled rule convention policy
    repo repository project codebase here everywhere anywhere every everything need want make sure remember stick chose
    instead rather actually switch switching good future new longer anymore stay keep thing call prefer enough whole
    fine ok okay allowed idea plan mind changed cannot
    """)
)
# Choices that exclude one another, for when the user names the new one and not the old.
_RIVALS = [
    frozenset(terms(family))
    for family in (
        "npm pnpm yarn bun", "pip poetry uv pipenv pdm conda", "tabs spaces", "maven gradle bazel", "cmake meson",
        "postgres postgresql mysql mariadb sqlite mongodb mongo dynamodb", "rest graphql grpc trpc",
        "jest vitest mocha", "pytest unittest", "rspec minitest", "cypress playwright selenium",
        "react vue svelte angular", "redux zustand mobx jotai", "riverpod bloc", "webpack vite esbuild rollup parcel",
        "django flask fastapi", "express fastify koa hono", "prisma drizzle typeorm sequelize knex",
        "helm kustomize", "terraform pulumi cloudformation cdk opentofu", "aws gcp azure", "vercel netlify heroku",
        "kafka rabbitmq sqs nats", "celery rq huey dramatiq", "avro protobuf", "jwt sessions", "yaml toml",
        "black ruff", "prettier biome", "tailwind styled-components sass", "camelcase snake_case kebab-case",
        "british american", "pandas polars", "pytorch tensorflow jax", "moment dayjs date-fns luxon",
    )
]  # fmt: skip


@dataclass(frozen=True)
class _Stance:
    said: str
    wanted: frozenset[str]
    refused: tuple[frozenset[str], ...]
    purpose: frozenset[str]
    """What the note is limited to: "for caching", "in tests"."""
    subject: frozenset[str]
    topic: frozenset[str]
    """Every telling term, those of an accepted note's subject too."""
    chosen: frozenset[str]
    """What the note picks by name: the "redis" of "we use Redis for caching"."""


def restates(text: str, earlier: str) -> bool:
    """Whether `text` says nothing that `earlier` does not."""
    new, old = _stance(text), _stance(earlier)
    if not new.topic:
        return new.said == old.said
    return (
        new.wanted <= old.wanted
        and set(new.refused) <= set(old.refused)
        and _same_order(new, old)
        # Leaving out "in tests" makes a wider rule, not the same one.
        and old.purpose <= new.topic
        and all(cue.findall(new.said) == cue.findall(old.said) for cue in (_EXCEPTION, _ALLOWS, _DIRECTION))
        # A few words that happen to be in a long note are not that note.
        and 2 * len(new.topic) >= len(old.wanted)
    )


def reversed_by(new: Lifted, earlier: Sequence[str]) -> list[int]:
    """The indexes of the notes in `earlier` that `new` overturns."""
    stance, faulted = _stance(new.text), _telling(" ".join(new.faulted))
    return [
        index
        for index, text in enumerate(earlier)
        if _overturns(stance, _stance(text), faulted, revises=new.revises) and not restates(new.text, text)
    ]


def _overturns(new: _Stance, old: _Stance, faulted: frozenset[str], *, revises: bool) -> bool:
    if _EXCEPTION.search(new.said) or _ADDS.search(new.said) or _about_different_things(new, old):
        return False
    return (
        _refuses_what_was_wanted(new, old, revises)
        or (revises and _faults_what_was_chosen(new, old, faulted))
        or _wants_what_was_refused(new, old, revises)
        or _changes_a_number(new, old, faulted, revises)
        or _names_a_rival(new, old, revises)
        or ((revises or _starts_now(new)) and _fills_the_same_slot(new, old))
    )


def _starts_now(new: _Stance) -> bool:
    return bool(re.search(r"\b(?:from (?:now|here) on|going forward)\b", new.said))


def _about_different_things(new: _Stance, old: _Stance) -> bool:
    return bool(new.purpose and old.purpose) and not (new.purpose & old.topic or old.purpose & new.topic)


def _refuses_what_was_wanted(new: _Stance, old: _Stance, revises: bool) -> bool:
    for refused in new.refused:
        if any(refused <= also for also in old.refused):
            continue
        if refused <= old.wanted:
            # A word in passing is not a choice: "pnpm, not npm" leaves "publish to npm on each tag" standing.
            if revises or len(old.wanted - refused - new.topic) <= 1:
                return True
        elif revises and 2 * len(refused & old.wanted) > len(refused):
            return True
    return False


def _faults_what_was_chosen(new: _Stance, old: _Stance, faulted: frozenset[str]) -> bool:
    """Whether the old choice is named only to be thrown out: Mapbox is too dear, so we are switching to MapLibre."""
    named = faulted.union(*(refused for refused in new.refused if len(refused) <= 2))
    return bool(old.chosen & named) and not old.chosen & new.chosen and bool(new.wanted - old.topic)


def _wants_what_was_refused(new: _Stance, old: _Stance, revises: bool) -> bool:
    relents = revises or bool(_ALLOWS.search(new.said))
    for refused in old.refused:
        if any(refused & also for also in new.refused) and not _ALLOWS.search(new.said):
            continue
        if refused == new.wanted or (relents and 3 * len(refused & new.wanted) >= 2 * len(refused)):
            return True
    return False


def _changes_a_number(new: _Stance, old: _Stance, faulted: frozenset[str], revises: bool) -> bool:
    now, before = _numbers(new.wanted), _numbers(old.wanted)
    if not now or not before:
        return False
    if now & before:
        # "80 is too tight, make it 120": the old number is named only to be replaced.
        return revises and bool(now - before) and before <= faulted
    ours, theirs = new.wanted - now, old.wanted - before
    if revises or _starts_now(new):
        # "Upload timeout" and "login timeout" each have a word that the other lacks.
        return bool(ours and theirs) and (ours <= theirs or theirs <= ours or len(ours & theirs) > 2)
    return bool(ours) and ours == theirs


def _names_a_rival(new: _Stance, old: _Stance, revises: bool) -> bool:
    for family in _RIVALS:
        now, before = new.wanted & family, old.wanted & family
        if now and before and not now & before and not {"postgr", "postgresql"} <= now | before:
            same_subject = new.wanted - family == old.wanted - family
            # "SQLite for tests" and "Postgres" can both hold, whichever was said first.
            narrower = any(one.purpose and not one.purpose & other.topic for one, other in ((new, old), (old, new)))
            return same_subject or (revises and not narrower)
    return False


def _fills_the_same_slot(new: _Stance, old: _Stance) -> bool:
    """Whether both name a choice for one subject or purpose, and the choices differ."""
    slots = {new.subject, new.purpose} & {old.subject, old.purpose} - {frozenset()}
    # "Errors are logged" names no choice, so "errors use problem+json" does not take its place.
    return any(
        old.chosen - slot and not (old.chosen - slot) & new.wanted and len(old.wanted - slot) <= 2 for slot in slots
    )


def _same_order(new: _Stance, old: _Stance) -> bool:
    """Tells "tabs in Go, spaces in YAML" from "spaces in Go, tabs in YAML"."""
    if len(new.wanted) < 3:
        return True
    ours, theirs = ([term for term in dict.fromkeys(terms(it.said)) if term in new.wanted] for it in (new, old))
    return ours == theirs


def _stance(text: str) -> _Stance:
    choice, _, question = plain(text[: 2 * LONGEST_NOTE]).replace("`", "").partition(SUBJECT_MARK)
    said = _NUMBER_WORD.sub(lambda word: str(_NUMBERS[word[0]]), choice)
    said = re.sub(r"(?<=\d)(?=(?:ms|s|m|h|d|[kmg]b)\b)", " ", said)
    bare = re.sub(r"\bthe rest\b(?! api)", "", cues.without_markers(said))
    refused = (_telling(found[1] or found[2] or found[3]) for found in _REFUSED.finditer(bare))
    kept = _REFUSED.sub(",", bare)
    return _Stance(
        said,
        wanted=_telling(kept),
        refused=tuple(filter(None, refused)),
        purpose=_telling(" ".join(found[1] or found[2] for found in _PURPOSE.finditer(bare))),
        subject=_telling("".join(_SUBJECT.findall(bare)[:1])),
        topic=_telling(f"{bare} {question}"),
        chosen=_telling(" ".join(found[1] or found[2] for found in _CHOSEN.finditer(kept))),
    )


def _telling(said: str) -> frozenset[str]:
    return frozenset(terms(said)) - _UNTELLING


def _numbers(among: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in among if term[0].isdigit())
