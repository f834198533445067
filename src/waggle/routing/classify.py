"""Works out what kind of task a text is, from its words alone."""

import re
from dataclasses import dataclass
from functools import cache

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
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)\b")
_SENTENCE_BREAK = re.compile(r"(?<=[.?!;])\s+|\n")
_CLAUSE_BREAK = re.compile(r"(?<=[.?!;:,])\s+|\n|\s(?:and|then|--?|—)\s")

_FLAGS = re.VERBOSE | re.IGNORECASE
_ASKS = re.compile(
    rf"""
    {POLITENESS}
    (?: who | whose | what | whats | when | where | which | why | how
      | (?: is | are | was | were | does | did | has | should )(?:n't)? | (?: do | have | can | will )(?=\ (?:i|we|they)\b)
      | do\ you\ (?: know | remember | recall )
      | explain | describe | (?: tell | remind )\ (?:me|us) | show\ me\ (?: how | where ) | i\ wonder
    )\b
    """,
    _FLAGS,
)
_ORDERS_WORK = re.compile(
    rf"""
    {POLITENESS}
    (?: fix | add | write | rewrite | create | make | build | implement | refactor | change | update | upgrade | bump
      | remove | delete | rename | move | replace | convert | migrate | port | run | rerun | deploy | install | revert
      | review | audit | check | debug | investigate | find | optimi[sz]e | improve | clean | speed | draft | plan
      | design | generate | calculate | compute | analy[sz]e | research | summari[sz]e | translate | patch | correct
      | resolve | commit | push | merge | apply | document | set\ up | look\ (?:at|into) | figure\ out | do\ (?:it|so)
    )\b (?! \ (?:is|are|was|fails?|failed|takes|process)\b )
    """,
    _FLAGS,
)
_DELEGATES = re.compile(
    r"\b(?: (?:can|could|would|will)\ (?:you|u|someone) | mind\ \w+ing | (?:how|what)\ about )\b", _FLAGS
)
# No note can hold the answer about something that was only just pasted or changed.
_NEEDS_A_LOOK = re.compile(
    r"""
    ``` | \bTraceback\b | \bwrong\ with\b
    | \b(?:my|this|these)\ (?: diff | patch | changes? | pr | branch | snippet )\b
    """,
    _FLAGS,
)
_HOW_TO = re.compile(r"\bhow\ (?: to | (?:do|does|can|should)\ \w+ )\b", _FLAGS)
_ABOUT_THE_PROJECT = re.compile(r"\b(?: we | our | this\ (?:project|repo|app) | here )\b", _FLAGS)


@dataclass(frozen=True)
class Classification:
    category: Category
    confident: bool
    """False when the evidence is thin or two categories are close."""
    question: bool
    """The task only asks for information that notes or docs could hold."""


def classify(task: str) -> Classification:
    if len(task) > _HEAD_CHARS + _TAIL_CHARS:
        task = f"{task[:_HEAD_CHARS]}\n{task[-_TAIL_CHARS:]}"
    text = task.strip().replace("’", "'")
    question = _is_question(text)
    scores = _scores(text)
    category, runner_up = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    plain_question = category == "general" and question and not _ABOUT_THE_PROJECT.search(text)
    enough = plain_question or scores[category] >= _CONFIDENT_SCORE
    return Classification(category, enough and scores[category] >= _CONFIDENT_RATIO * scores[runner_up], question)


def _scores(text: str) -> dict[Category, float]:
    scores = dict.fromkeys(TERMS, 0.0)
    scores["general"] = _GENERAL_SCORE
    stems = _stems(text)
    lead = _phrases(stems[:_LEAD_WORDS])
    weights = _term_weights()
    for term in sorted(_phrases(stems) & weights.keys()):
        for category, weight in weights[term]:
            scores[category] += weight * (1 if term in lead else _LATER_SHARE)
    for shape in SHAPES:
        if shape.pattern.search(text):
            scores[shape.category] += shape.weight
    return scores


def _stems(text: str) -> list[str]:
    return _WORD.findall(_ENDING.sub("", text.lower()))


def _phrases(stems: list[str]) -> set[str]:
    return {" ".join(stems[start : start + size]) for size in (1, 2, 3) for start in range(len(stems))}


@cache
def _term_weights() -> dict[str, set[tuple[Category, int]]]:
    weights: dict[str, set[tuple[Category, int]]] = {}
    for category, tiers in TERMS.items():
        for weight, terms in tiers.items():
            for term in terms.split(","):
                weights.setdefault(" ".join(_stems(term)), set()).add((category, weight))
    return weights


def _is_question(text: str) -> bool:
    if _NEEDS_A_LOOK.search(text):
        return False
    asked = False
    for sentence in _SENTENCE_BREAK.split(text):
        clauses = _CLAUSE_BREAK.split(sentence)
        # In "how do I build and run it?" the second verb belongs to the question.
        if _HOW_TO.search(sentence):
            clauses = _CLAUSE_BREAK.split(_HOW_TO.split(sentence)[0] + "how") + [
                clause for clause in clauses if _DELEGATES.match(clause) or clause.lower().startswith("please")
            ]
        for clause in clauses:
            if _ORDERS_WORK.match(clause) or (_DELEGATES.match(clause) and not _ASKS.match(clause)):
                return False
        asked = asked or sentence.endswith("?") or bool(_ASKS.match(sentence) or _ASKS.match(clauses[-1]))
    return asked
