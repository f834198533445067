"""What a conversation says is left to do, was decided and was given up. All is quoted; the rules read English."""

import re
from collections.abc import Iterable, Iterator, Sequence

from waggle.dispatch.handoffs.trail import Said
from waggle.memory.lifting.speech import split, without_blocks
from waggle.memory.lifting.wording import pattern, phrases, plain, unquoted

READ_CHARS = 20_000
ANSWERS_STILL_CURRENT = 3
"""Steps that were named before this many answers may well have been taken since."""

_ITEM = re.compile(r"\s{0,8}(?:[-*•]|\d{1,2}[.)])\s+(?:\[([ xX])\]\s*)?(.+)")
_TICKED = re.compile(r"^(?:✅|✓|✔|~~)|(?:✅|✓|✔|\(done\)|[-—:] done)\W*$", re.I)
_AHEAD = pattern(r"""
    \b(?:remain(?:s|ing)|next(?: steps?| up)?|to ?-?dos?|(?:is|are|still|what is) (?:left|open|missing|needed)
    |left to do|outstanding|still to|not (?:yet )?done|plan|i will|follow-ups?)\b
""")
_STEP = pattern(r"""
    ^(?:next|after that|then)\b,? (?:i|we) (?:will|need|should|am going)|^(?:next(?: steps?| up)?|remaining|todo|left):
    |\b(?:still (?:needs?|have|has) to|still to (?:do|be)|(?:what|that|which) remains|remains? to be|left to do)\b
    |\b(?:what is left|the next step|(?:have|has|is|are) not (?:\w+ ){0,8}yet|not yet \w+ed|still (?:needs?|missing))\b
""")
_NOTHING_LEFT = phrases(
    r"nothing (?:else )?(?:is )?(?:left|remains)|no (?:steps|work) remain\w*|all done|everything is done"
)
_CHOICE = pattern(r"""
    \b(?:i|we)(?: have)? (?:decided|chose|chosen|opted|went with|settled on|picked)\b|^decision:
    |\b(?:i|we) (?:will go|am going|are going) with\b|^(?:decided|chose|opted|going with|went with)\b
    |\b(?:i|we) (?:will use|used|am using|kept)\b.{3,120}\b(?:instead of|rather than|because)\b
""")
_GIVEN_UP = pattern(r"""
    \b(?:tried|attempted|trying)\b.{3,200}\b(?:but|failed|without success|no luck)\b
    |\b(?:did|does|will) not (?:work|help|pan out)\b.{0,80}\b(?:because|since|so)\b|\bdid not (?:help|pan out|work)\b
    |(?:^|\b(?:i|we|so|and) (?:have |am |are |then )?|\b(?:has|have) been )
    (?:reverted|reverting|rolled (?:\w+ )?back|backed (?:\w+ )?out|abandon(?:ed|ing)|undid)\b
    |\b(?:gave|giving|give) up on\b|\bdead end\b|\bmade (?:it|things) worse\b|\bmade no difference\b
""")
_POINTS_BACK = pattern(r"^(?:but |so |unfortunately,? )?(?:that|this|it)\b|\b(?:it|that)\W*$")


def remaining_steps(said: Sequence[Said]) -> list[str]:
    """From the latest answer that says what is left."""
    answers = [each for each in said if each.speaker == "agent"]
    for answer in reversed(answers[-ANSWERS_STILL_CURRENT:]):
        if steps := list(_listed_steps(answer)) or _matching(_STEP, answer.text):
            return steps
        if _NOTHING_LEFT.search(plain(answer.text[:READ_CHARS])):
            break
    return []


def choices(said: Iterable[Said]) -> list[str]:
    """The agent's own. The user's are notes."""
    return [found for each in said if each.speaker == "agent" for found in _matching(_CHOICE, each.text)]


def abandoned_attempts(said: Iterable[Said]) -> list[str]:
    return [
        f"The {each.speaker}: {found}"
        for each in said
        for found in _matching(_GIVEN_UP, each.text)
        if len(found.split()) > 5  # "That didn't work" names no attempt.
    ]


def _listed_steps(answer: Said) -> Iterator[str]:
    is_ahead = answer.is_plan
    for line in _lines(answer.text):
        if item := _ITEM.fullmatch(line):
            box, step = item.groups()
            if box == " " or (is_ahead and not box and not _TICKED.search(step)):
                yield step
        elif not line[0].isspace() and not answer.is_plan:
            lead = plain(split(line)[-1])
            is_ahead = bool(_AHEAD.search(lead)) and (lead.endswith(":") or len(lead.split()) <= 4)


def _matching(cue: re.Pattern[str], text: str) -> list[str]:
    """The sentences that have `cue`. One that points back comes with the sentence before it."""
    found = []
    for line in _lines(text):
        sentences = split(item[2] if (item := _ITEM.fullmatch(line)) else line)
        spoken = [plain(unquoted(sentence)) for sentence in sentences]
        wanted = {index for index, each in enumerate(spoken) if cue.search(each) and not each.endswith(("?", ":"))}
        wanted |= {index - 1 for index in wanted if index and _POINTS_BACK.search(spoken[index])}
        if wanted:
            found.append(" ".join(sentences[index] for index in sorted(wanted)))
    return found


def _lines(text: str) -> list[str]:
    return [line.rstrip()[:1000] for line in without_blocks(text[-READ_CHARS:]).splitlines() if line.strip()]
