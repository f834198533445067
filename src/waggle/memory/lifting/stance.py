"""What one note is for, what it is against, and what it is about."""

import re
from dataclasses import dataclass
from functools import lru_cache

from waggle.memory.lifting import cues
from waggle.memory.lifting.names import named
from waggle.memory.lifting.note import LONGEST_NOTE, SUBJECT_MARK
from waggle.memory.lifting.wording import pattern, plain, terms

_END = r"(?=[,;:!()]|\.(?: |$)| - |$| (?:and|but|so|because|since|as|after all|in favou?r of|use|we|go with)\b)"
_REFUSED = pattern(rf"""
    \b(?:instead of|rather than|no longer|no more|never|not|cannot|no|nobody|avoid|stop(?:ped)?|without|away from
    |replaces|leaving|done with|take back(?! the no)|get rid of|giv\w+ up on|rip\w* out) (.+?){_END}
    |\b(?:(?:drop|scrap|ditch|abandon|forget|retir)(?:e|p?ing|p?ed)?|scratch|replac\w+|swap\w*|(?:mov|migrat)\w+ off
    |(?:switch|mov|migrat|chang)\w*[ ]
    (?:\w+ ){{0,3}}?from|prefer \S+ (?:over|to)) (?:about )?(.+?)(?:{_END}|(?= (?:with|for|to)\b))
    |(?<!\S)((?:[\w.+#/-]+ ){{1,3}})(?:is|are|was) (?:now |\w+ly )?(?:(?:out|off|gone|dead|dropped){_END}|banned
    |forbidden|disabled|optional|a mistake|off.limits)
""")
_PURPOSE = pattern(r"""
    \b(?:for(?! an? )|in|on|as) ((?:[\w./-]+ ){0,3}?[\w./-]+)(?=[,;:.!]|$| (?:we|use|is|are|instead|and|not|from)\b)
    |^((?:[\w./-]+ ){1,3}?)(?:uses?|runs? on|will use|stays? on)\b
""")
_CHOSEN = pattern(r"""
    \b(?:use[sd]?|using|with|on|chose|picked|adopt\w*|(?:switch|mov|migrat)\w+ to|will be|to be|through|via
    |(?:stored|written|be|are|is) in)
    [ ](?:the |an? |plain )?([\w.+#/-]+)|^([\w.+#/-]+)(?=:| it is| is the| for | with | \(| - |, |\.?$)
""")
_SUBJECT = pattern(r"""
    (?:^|[,.:;]| so )((?:(?! so )[^,.:;])+?)[ ]
    (?:(?:is|are) going to be|will (?:be|use)|must|should|is|are|do(?:es)? not|never|cannot|uses?
    |go(?:es)? (?:in|on|to|through)|lives? in|runs?|listens?|needs?|requires?|has|have)[ ]
""")
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "eight": 8, "ten": 10}
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBERS)})\b")
_BEFORE_UNIT = re.compile(r"(?<=\d)(?=(?:ms|s|m|h|d|[kmg]b)\b)")
_UNTELLING = frozenset(
    terms("""
    always never ever use using used now going forward go goes lets decided decision agreed settled rule convention
    policy repo repository project codebase here everywhere anywhere every everything need want make sure remember stick
    chose instead rather actually switch switching good future new longer anymore stay keep thing call prefer enough
    whole fine ok okay allowed idea plan mind changed cannot must done time back altogether entirely enabled required
    """)
)


@dataclass(frozen=True)
class Stance:
    said: str
    wanted: frozenset[str]
    refused: tuple[frozenset[str], ...]
    purpose: frozenset[str]
    """What the note is limited to: "for caching", "in tests"."""
    subject: frozenset[str]
    topic: frozenset[str]
    """Every telling term, those of an accepted note's subject too."""
    chosen: frozenset[str]
    """What the note picks: the "redis" of "we use Redis for caching"."""
    names: frozenset[str]
    """The wanted terms that are products."""


@lru_cache(maxsize=1024)
def stance_of(text: str) -> Stance:
    typed = text[: 2 * LONGEST_NOTE].replace("`", "")
    choice, _, question = plain(typed).partition(SUBJECT_MARK)
    said = _BEFORE_UNIT.sub(" ", _NUMBER_WORD.sub(lambda word: str(_NUMBERS[word[0]]), choice))
    bare = re.sub(r"\bthe rest\b(?! api)", "", cues.without_markers(said))
    refused = (telling(found[1] or found[2] or found[3]) for found in _REFUSED.finditer(bare))
    kept = _REFUSED.sub(",", bare)
    wanted = telling(kept)
    return Stance(
        said,
        wanted,
        refused=tuple(filter(None, refused)),
        purpose=telling(" ".join(found[1] or found[2] for found in _PURPOSE.finditer(bare))),
        subject=telling("".join(_SUBJECT.findall(bare)[:1])),
        topic=telling(f"{bare} {question}"),
        chosen=telling(" ".join(found[1] or found[2] for found in _CHOSEN.finditer(kept))),
        names=wanted & telling(" ".join(named(typed))),
    )


def telling(said: str) -> frozenset[str]:
    """The terms of `said` that tell one note from another."""
    return frozenset(terms(said.replace("postgresql", "postgres").replace("https", "tls"))) - _UNTELLING


def numbers(among: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in among if term[0].isdigit())
