"""Turns the sentences that lay something down into notes that can be read alone."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from waggle.memory.lifting import cues, revision
from waggle.memory.lifting.note import LONGEST_NOTE, Kind
from waggle.memory.lifting.speech import Sentence
from waggle.memory.lifting.wording import pattern, phrases, plain, terms, unquoted

_CHATTER = pattern(r"""(?i)^(?:
    (?:ok(?:ay)?|k|oh|ah|ugh|hm+|um+|hey|hi|yeah|yep|yes|nope|nah|and|but|so|also|actually|btw|by the way|fyi|alright
    |please|pls|anyway|thanks|thank you|remember that|note that|keep in mind that|then)\b[\s,.:!-]*
    |(?:no|well|right|fine|good|great|cool|nice|sure|wait|look|sorry|again|remember|note|important|heads up|good catch
    |for the record|just so you know|one (?:more|last|other) [\w ]{3,20}?|for future reference) ?[,:!-]\s+
)+""")
_REMEMBER = pattern(r"""(?i)
    (?:(?:and|also|oh|please|btw),? )*(?:remember|(?:keep|bear) in mind)(?: that|:) (?!time|i\b|\w+ (?:i|we|you|from) )
""")
_JOINT = re.compile(r"[,;:] +(?:and |but |so )?| [-–—] | (?:but|so) (?!that\b)| and (?=remember|from now|always|never)")
_ERRAND = pattern(r"""
    ^(?:(?:now|just|then|go|first) )?(?:(?:can|could|would) you(?! (?:always|never))|you (?:just|\w+ed|made|put|did
    |wrote)|i (?:see|saw|noticed|know i said)|yours|fix|add|rewrite|redo|revert|undo|remove|rename|update|change(?! of)
    |check|port|move|search|implement|create|build|set (?:it |that )?up|wire|start|swap|convert|lose|take (?:it|that)
    |get rid|carry on|go ahead|scaffold|refactor|finish|rip|delete|clean|try|show|tell|let me|looks? (?:good|fine)
    |that works|inline|hurry)\b
""")
_MENTIONS = pattern(r"""
    ^(?:write|add|find|check|test|verify|assert|list|show|grep|search|explain|document|draft|make (?:it|the)|change
    |(?:can|could) you)\b[^,;:]*\b(?:that|where|why|about|if|which|so|an? \w+ rule)\b
    |^i (?:always|never) (?!want)|^in (?!this|our|the|my|all|any|general|future)\w+ you\b
""")
_ASIDE_IN_BRACKETS = re.compile(r" \(([^()]{20,300})\)")
_POINTS_BACK = pattern(r"""
    ^(?:it|its|that|they|those|these|this (?:is|was|must|should|has|one))\b
    |^(?:[\w ]{0,20}[,:] )?(?:(?:we|you|lets|always|never|ever|do|not|must|should|will|are|from now on) )+
    \w+(?: with| to| on)? (?:it|that|this|them|those|these)(?: (?:again|way|one|file|folder|like|in|on|to|by|for)\b|\W*$
    |,)
    |\bfor (?:that|this)\W*$|^(?:keep|stick) to (?:that|it|this)\b
    |^(?:\w+,? ){0,3}(?:make|do) (?:it|that|this) (?:a|the|our|every|from)\b(?! \w+ (?:to|that)\b)
""")
_SELF_CONTAINED = pattern(
    r"^this is an? |^it is (?:forbidden|mandatory|obligatory|important|our|policy|going to be)|^(?:it|that) is \w+ we "
)
_NO_SUBJECT = frozenset(
    terms("""
    always never ever use way thing rule convention policy standard decided decision settled final agreed going go
    forward now future reference good lets make remember keep mind note repo project codebase here every everywhere time
    true exception exceptions stick option first second third last latter former plan change changed scratch forget said
    like want yes ok okay fine sure idea suggestion recommendation pick approach take back wrong thought important new
    hard house applies period know call switch correction negotiable non-negotiable team instead right done
    """)
)
_EXPLAINS = pattern(r"""
    ^(?:use|only|not|no|instead|because|otherwise|same (?:for|goes)|everything else|anything else
    |[\w ]{2,30} (?:instead|belongs? in)|it (?:is|has|gets|breaks)|they are
    |those are)\b
""")
_VERB = phrases(r"is|are|use|uses|never|always|do|must|we|go|goes|only|keep|prefer")
_FORBIDS = phrases(r"never|no|not|cannot|nobody|banned|forbidden")
_NEXT_POINT = re.compile(r"(?i)(?:and|also|plus|oh|second|next|now|another|one more|btw)\b")
_FICTION = phrases(r"""
    (?:write|compose|generate|create|draft|craft|tell) (?:me |us )?(?:an? |the |some )?(?:[\w-]+ ){0,4}?
    (?:story|poem|song|lyrics|rap|essay|novel|scene|monologue|dialogue|speech|joke|letter|haiku|limerick|tweet|email
    |blog post)
    |role-?play|act as|you are an?|pretend|in character
""")
_DOCUMENT_SENTENCES = 9
_DOCUMENT_CHARACTERS = 900


def stated(sentences: list[Sentence]) -> Iterator[tuple[Kind, str]]:
    """The notes among what the user said."""
    said = [plain(unquoted(sentence.text)) for sentence in sentences]
    if _FICTION.search(" ".join(said[:2])):
        return
    document = len(sentences) >= _DOCUMENT_SENTENCES or sum(map(len, said)) > _DOCUMENT_CHARACTERS
    revising = not document and any(revision.changes_mind(each, plainly=True) for each in said)
    setting = cues.Setting(revising=revising, document=document)
    short = (sentence for sentence in sentences if len(sentence.text) <= 2 * LONGEST_NOTE)
    for _, line in groupby(short, key=lambda sentence: sentence.line):
        yield from _notes(list(line), setting)


def _notes(line: list[Sentence], setting: cues.Setting) -> list[tuple[Kind, str]]:
    """The notes in one line, whose sentences may lean on one another."""
    notes: list[tuple[Kind, str]] = []
    before: str | None = ""  # The sentence before, or None when it is part of the last note.
    for sentence in line:
        kind, text = _judged(sentence, replace(setting, aside=bool(notes)))
        if before is None and _continues(notes[-1][1], text, sentence, is_note=bool(kind), revising=setting.revising):
            notes[-1] = (notes[-1][0], _joined(notes[-1][1], text))
        elif kind and (whole := _completed(text, before or "")) and len(whole) <= LONGEST_NOTE:
            notes.append((kind, whole))
            before = None
        else:
            before = text
    return notes


def _completed(text: str, before: str) -> str | None:
    """`text`, after the sentence before it if it needs that. None if nothing says what it is about."""
    earlier = plain(unquoted(before))
    usable = _has_subject(before) and not cues.ruled_out(earlier)
    if not _leans(text):
        return _joined(before, text) if usable and revision.changes_mind(earlier, plainly=True) else text
    # "Tabs in Makefiles. That's the rule." has a subject. "Fix the pager. That's final." has only an errand.
    return _joined(before, text) if usable and (_has_subject(text) or not _ERRAND.match(earlier)) else None


def _judged(sentence: Sentence, setting: cues.Setting) -> tuple[Kind | None, str]:
    """What the sentence lays down, and the part of it that does."""
    for part in (*_ASIDE_IN_BRACKETS.findall(sentence.text), sentence.text):
        text = _without_errands(_CHATTER.sub("", part))
        # "btw" and "remember" are no part of the note, but they show that it is meant to be kept.
        aside = setting.aside or bool(cues.ASIDE.search(part.lower()))
        announced = (sentence.announced and part is sentence.text) or bool(_REMEMBER.match(part))
        typed = unquoted(text)
        said = plain(typed)
        kind = cues.kind_of(typed, said, replace(setting, announced=announced, aside=aside))
        # In "write a test that totals never go negative", the rule is only mentioned.
        if _MENTIONS.match(said) and not announced and not cues.LASTING.search(said):
            kind = None
        if kind:
            break
    return kind, text


def _without_errands(text: str) -> str:
    """`text` without the clauses at either end that are about the task in hand."""
    joints = list(_JOINT.finditer(unquoted(text)))
    if not joints:
        return text
    spans = zip([0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(text)], strict=True)
    kept = [(start, end) for start, end in spans if not _is_errand(plain(text[start:end]))]
    if not kept:
        return text
    start, end = kept[0][0], kept[-1][1]
    # "From now on, add a test with each fix" is no errand, and nothing may shed its doubt or its time limit.
    if not _has_subject(text[start:end]) or cues.ruled_out(plain(unquoted(text[:start]))):
        return text
    return _CHATTER.sub("", text[start:end])


def _is_errand(clause: str) -> bool:
    return bool(_ERRAND.match(clause)) and not cues.LASTING.search(clause)


def _continues(note: str, text: str, sentence: Sentence, *, is_note: bool, revising: bool) -> bool:
    """Whether `text` is more about the rule in `note` than a rule of its own."""
    said, leans = plain(unquoted(text)), _leans(text)
    apart = sentence.announced or bool(_NEXT_POINT.match(sentence.text))
    if len(note) + len(text) + 2 > LONGEST_NOTE or _ERRAND.match(said) or not _has_subject(text):
        return False
    if not is_note:
        instead = _FORBIDS.search(plain(note)) and said.count(" ") < 10 and not apart
        return bool(_EXPLAINS.match(said) or ((revising or instead) and not leans)) and not cues.ruled_out(said)
    # "No inline styles. We use CSS modules." is one rule: what not to do, and what to do instead.
    two_sides = bool(_FORBIDS.search(plain(note))) != bool(_FORBIDS.search(said)) and not apart
    fragment = said.count(" ") < 6 and not _VERB.search(said) and not said.startswith("no ")
    return leans or two_sides or fragment or revising or bool(_EXPLAINS.match(said) and not said.startswith("no "))


def _leans(text: str) -> bool:
    """Whether `text` needs the sentence before it to be understood."""
    said = plain(unquoted(text))
    return not _has_subject(text) or bool(_POINTS_BACK.search(said) and not _SELF_CONTAINED.search(said))


def _has_subject(text: str) -> bool:
    return any(term not in _NO_SUBJECT and (len(term) > 1 or text.count(" ") > 4) for term in terms(plain(text)))


def _joined(first: str, second: str) -> str:
    return f"{first} {second}" if first.endswith((".", "!", ":")) else f"{first}. {second}"
