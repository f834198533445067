"""Works out what kind of task a text is, from its words alone."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from waggle.executor import Category
from waggle.routing.cues import POLITENESS, SHAPES, TERMS

# The request is at one end or the other; the middle of a long task is pasted material.
_HEAD_CHARS = 1_200
_TAIL_CHARS = 400
# Terms after the first few words are more often background than request, and count for less.
_LEAD_WORDS = 30
_LATER_SHARE = 0.6
# Other categories have to beat this, so that one stray hint does not decide.
_GENERAL_SCORE = 1.5
_CONFIDENT_SCORE = 3
_CONFIDENT_RATIO = 1.4

_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#)?")
_SENTENCE_BREAK = re.compile(r"(?<=[.?!;])\s+|\n")

_FLAGS = re.VERBOSE | re.IGNORECASE
_AUXILIARY = r"(?: is | are | was | were | does | did | has | should )(?:n't)?"
_TELL = r"(?: explain | describe | (?:tell|remind)\ (?:me|us) | show\ me\ (?:how|where) )"
_WORK = r"""(?:
    fix | add | write | rewrite | create | make | build | implement | refactor | change | update | upgrade | bump
  | remove | delete | rename | move | replace | convert | migrate | port | run | rerun | deploy | install | revert
  | review | audit | check | debug | investigate | find | optimi[sz]e | improve | simplify | clean | tidy | speed
  | draft | plan | design | generate | calculate | compute | analy[sz]e | research | summari[sz]e | translate
  | patch | correct | resolve | commit | push | merge | apply | document | set\ up | look\ (?:at|into) | figure\ out
)\b"""
_ASKS = re.compile(
    rf"""
    (?: ^ | [,:]\ (?!which|who) ) {POLITENESS}
    (?: who | whose | whats? | which | why | how | {_TELL} | i\ wonder | do\ you
      | (?:when|where) (?: 's | \ (?: {_AUXILIARY} | do | can | will | to ) )
      | {_AUXILIARY} | (?: do | have )\ (?: i | we | they ) | (?<![,:]\ ) (?: can | could | will )\ (?!not\b)\w+
      | any\ (?: way | reason | downsides? )
    )\b
    """,
    _FLAGS,
)
_ORDERS = re.compile(
    rf"""
      ^{POLITENESS} {_WORK} (?! \ {_AUXILIARY}\b | \ \w+\?$ | \( )   # not "build is red" or "deploy steps?"
    | \b(?: can | could | would | will )\ (?: you | u | someone )\ (?! {POLITENESS} {_TELL} )
    | \bplease\ {_WORK}
    """,
    _FLAGS,
)
_ALSO_ORDERS = re.compile(
    rf"(?: [,:—-] | \band | \bthen )\ {_WORK}\ (?: it | them | this | that | the | an? | my | our )\b", _FLAGS
)
_HOW_TO = re.compile(
    r"\b(?: (?:how|way|possible|safe)\ to | (?:do|does|did|can|should)\ (?:i|we|you|it) )\b",
    _FLAGS,
)
_WISH = re.compile(r"(?:i|we)(?: need| want| would like|'d like) to\b", re.IGNORECASE)
_HOW_IT_WORKS = re.compile(r"(?:how|does|will|is there)\b(?! (?:you|about)\b).*\?$", re.IGNORECASE)
# No note can hold the answer about something that was only just pasted or changed.
_NEEDS_A_LOOK = re.compile(
    r"""
    ``` | \bTraceback\ \( | \bwrong\ with\b
    | ^(?! how\ (?:do|can)\ (?:i|we)\b ) (?s:.*)
      \b(?:my|this|these)\ (?: diff | patch | changes? | pr | branch | snippet )\b
    """,
    _FLAGS,
)
_ABOUT_THE_PROJECT = re.compile(r"\b(?: we | our | this\ (?:project|repo|app) | here )\b", _FLAGS)


@dataclass(frozen=True)
class Classification:
    category: Category
    confident: bool
    """False when the evidence is thin or two categories are close."""
    question: bool
    """The task only asks for information that notes or docs could hold."""


class _Term(NamedTuple):
    text: str
    category: Category
    weight: int


def classify(task: str) -> Classification:
    if len(task) > _HEAD_CHARS + _TAIL_CHARS:
        task = f"{task[:_HEAD_CHARS]}\n{task[-_TAIL_CHARS:]}"
    text = task.strip().replace("’", "'")
    question = _is_question(text)
    scores = _scores(text)
    category, runner_up = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    may_be_technical = scores["coding"] or scores["ops"] or _ABOUT_THE_PROJECT.search(text)
    plain_question = category == "general" and question and not may_be_technical
    enough = plain_question or scores[category] >= _CONFIDENT_SCORE
    return Classification(category, enough and scores[category] >= _CONFIDENT_RATIO * scores[runner_up], question)


def _scores(text: str) -> dict[Category, float]:
    """Each cue counts once, however often it appears."""
    scores = dict.fromkeys(TERMS, 0.0)
    scores["general"] = _GENERAL_SCORE
    terms = _terms_by_spelling()
    words = _WORD.findall(text.lower())
    shares: dict[_Term, float] = {}
    for start in range(len(words)):
        for size in (1, 2, 3):
            for term in terms.get(" ".join(words[start : start + size]), ()):
                shares.setdefault(term, 1 if start < _LEAD_WORDS else _LATER_SHARE)
    for term, share in shares.items():
        scores[term.category] += term.weight * share
    for shape in SHAPES:
        if shape.pattern.search(text):
            scores[shape.category] += shape.weight
    return scores


@cache
def _terms_by_spelling() -> dict[str, list[_Term]]:
    terms: dict[str, list[_Term]] = {}
    for category, tiers in TERMS.items():
        for weight, listed in tiers.items():
            for text in (" ".join(entry.split()) for entry in listed.split(",")):
                for spelling in _inflections(text):
                    terms.setdefault(spelling, []).append(_Term(text, category, weight))
    return terms


def _inflections(term: str) -> set[str]:
    """Inflecting the terms makes harmless non-words, where stemming the task would read "storing" as "story"."""
    if len(term) < 3:
        return {term}
    stems = (term.removesuffix("e"), term + term[-1])
    plural = term + "es" if term.endswith(("s", "sh", "ch", "x")) else re.sub(r"(?<![aeou])y$", "ie", term) + "s"
    return {term, plural, *(stem + ending for stem in stems for ending in ("ed", "ing"))}


def _is_question(text: str) -> bool:
    sentences = [sentence.strip() for sentence in _SENTENCE_BREAK.split(text)]
    if len(sentences) > 1 and _WISH.match(sentences[0]) and _HOW_IT_WORKS.match(sentences[-1]):
        del sentences[0]  # "I want to rename a file. How do I do that?" orders nothing.
    if _NEEDS_A_LOOK.search(text) or any(map(_orders_work, sentences)):
        return False
    return any(sentence.endswith("?") or _ASKS.search(sentence) for sentence in sentences)


def _orders_work(sentence: str) -> bool:
    # In "how do I build and run the app?" the second verb belongs to the question.
    return bool(_ORDERS.search(sentence) or _ALSO_ORDERS.search(_HOW_TO.split(sentence)[0]))
