"""What an agent's answer put to the user: a list of options, a recommendation, or neither."""

import re
from dataclasses import dataclass

from waggle.memory.lifting.speech import split, without_blocks
from waggle.memory.lifting.wording import pattern, phrases, plain

_READ_FROM_THE_END = 4000
_EMPHASIS = re.compile(r"\*\*")
_LABELLED = re.compile(
    r"(?i)(?:[-*] |#+ )?(?:(?:option|approach) (\d|[a-f])\b[.):\s–—-]*|[(|]? ?(\d|[a-f]|i{1,3}) ?[.):|] +)(.*)"
)
_BULLETED = re.compile(r"(?:[-*•] +|\| *(?![-:| ]))(.+)")
_INLINE_LABEL = re.compile(r"(?i)(?:^|(?<=\s))(?:\(?([1-6a-f])\)|option ([1-6a-f])\b(?::|,| is)?) ")
_COUNTED = re.compile(r"(?i)(?:the )?(?:first|second|third|other|one|another)(?: option| way)?(?: is|,|:) (.+)")
_EITHER = pattern(r"""
    (?i)(?:\beither|\bbetween|\b(?:could|can) (?:use|go with)|\b(?:prefer|want|use)|:
    |^(?!(?:do|would) you)) ?((?:(?!\beither\b)[^:]){2,160}?)
    ,? or (.{2,160})
""")
_RECOMMENDS = phrases(r"""
    i(?: would)?(?: \w+ly| still)? (?:recommend|suggest|propose|lean|favou?r|vote|advise)
    |i would(?! (?:need|have|like|not|be|expect|guess|say|love|want)\b) \w+
    |^(?:adopt|standardi[sz]e|go with|consider)|makes the most sense|(?:simplest|best) thing|one option is
    |my (?:recommendation|suggestion|pick|vote|preference|proposal|advice)|recommended|(?:recommendation|proposal)(?=:)
    |(?:best|better|right|natural|good|safest|simplest|cleanest) (?:fit|choice|option|approach|bet|default|way|tool)
    |would (?:suit|fit|work well|be (?:my|the|a good|ideal|better|simpler))|(?:fits|suits) (?:best|well|you|this)
    |(?:how|what) about|should (?:all|every)|is the (?:usual|standard|obvious) (?:choice|pick|way|tool)
    |(?:(?:i|we|you) (?:could|can)|should i) [^.]{0,80}\b(?:every\w*|all|across|throughout|\w+-wide)
    |we (?:should|could) (?:use|adopt|standardi[sz]e|switch|move|store|make|require)
    |(?:shall|should) (?:i|we) (?:adopt|standardi[sz]e|go with|switch)|(?:shall|should) we use
    |want (?:me )?to (?:adopt|standardi[sz]e|go with)
    |(?:as|it|that|this) (?:a|the) (?:convention|standard|rule|default|policy)|from now on|going forward
""")
# Things done once, which nobody needs to be told of next week.
CHORE = pattern(r"""
    (?:^|\b(?:recommend|suggest|propose|would|me to|shall i|should i|i can|could)(?: that)?(?: we| you
    | i)? )(?:just |first |then |now )?(?:(?:re-?)?(?:run|start|try|tri|build|install|generat|bas|load|boot|open)|commit
    |push|fix|delet|remov|revert|clear|check|look|investigat|renam|skip|wait|leav|stop|continu|clean|show|print|test
    |read|review|merg|squash|roll|kill|extract|split|wrap|inlin|tidy|refactor|downgrad|patch|bump|updat|stash|ignor
    |retry|debug|profil|verify|tak\w+ a look|add\w* (?:an? |some |more )?(?:\w+ )?(?:test|log|comment|todo|check|guard
    |print)|writ\w+ (?:the |a )?test)(?:e|s|[a-z]?ing|e?d)?\b
""")


@dataclass(frozen=True)
class Offer:
    options: dict[str, str]
    """By label, in order. Options that came without labels are numbered from 1."""
    lead_in: str
    prose: list[str]
    """The sentences outside the options."""

    @property
    def recommendation(self) -> int | None:
        """Which sentence of the prose recommends something."""
        return next((index for index, text in enumerate(self.prose) if _RECOMMENDS.search(plain(text))), None)


def offered(answer: str) -> Offer:
    text = _EMPHASIS.sub("", without_blocks(answer)[-_READ_FROM_THE_END:])
    lines = [line.rstrip() for line in text.splitlines() if line.strip() and line != "```"]
    places, options = _listed(lines)
    outside = [line for index, line in enumerate(lines) if index not in places and not line.startswith(("|", " ", "#"))]
    prose = [sentence for line in outside for sentence in split(line)]
    if options:
        above = [line for line in lines[: places[0]] if not line.startswith("|")]
        return Offer(options, split(above[-1])[-1] if above else "", prose)
    return Offer(_inline(lines) or _alternatives(prose), "", prose)


def _listed(lines: list[str]) -> tuple[list[int], dict[str, str]]:
    """The last list in `lines`: where its items are, and what they say."""
    places: list[int] = []
    options: dict[str, str] = {}
    for index, line in enumerate(lines):
        if item := _LABELLED.match(line):
            label = (item[1] or item[2]).lower()
            label = str(len(label)) if label[0] == "i" else label
            if label in "1a":
                places, options = [], {}
            if label not in options:
                places.append(index)
                options[label] = _cells(item[3]) or _cells("".join(lines[index + 1 : index + 2]))
        elif places and places[-1] == index - 1 and _describes(line, lines[index - 1]):
            options[label] = f"{options[label].rstrip(':.')}: {split(line.lstrip(' -*'))[0]}"
    if len(options) < 2:
        places = [index for index, line in enumerate(lines) if _BULLETED.match(line) and not _heads_table(lines, index)]
        options = {str(number): _cells(lines[index][1:]) for number, index in enumerate(places, 1)}
    return (places, options) if len(options) > 1 else ([], {})


def _describes(line: str, item: str) -> bool:
    """Whether `line` is the body of `item`: indented under it, or the text under a bare heading."""
    heading = 0 < len(item.partition(" ")[2]) < 40 and item.startswith("#") and not re.fullmatch(r"#+ \w+ \w\W*", item)
    return bool(line.strip(" -*")) and (line.startswith(" ") or heading)


def _heads_table(lines: list[str], index: int) -> bool:
    return bool(re.match(r"\|[ :]*-", "".join(lines[index + 1 : index + 2])))


def _cells(row: str) -> str:
    name, *rest = (cell.strip() for cell in row.strip("| ").split("|"))
    return f"{name}: {', '.join(rest)}" if rest else name


def _inline(lines: list[str]) -> dict[str, str]:
    for line in lines:
        labels = list(_INLINE_LABEL.finditer(line))
        ends = [*(label.start() for label in labels[1:]), len(line)]
        options: dict[str, str] = {}
        for label, end in zip(labels, ends, strict=False):
            first_sentence = "".join(split(line[label.end() : end])[:1])
            options.setdefault((label[1] or label[2]).lower(), re.sub(r"[,;]?(?: or| and)?$", "", first_sentence))
        if len(options) > 1:
            return options
    return {}


def _alternatives(prose: list[str]) -> dict[str, str]:
    counted = [found[1] for sentence in prose if (found := _COUNTED.match(sentence))]
    if len(counted) > 1:
        return {str(number): text for number, text in enumerate(counted, 1)}
    for sentence in reversed(prose):
        if " or " in sentence and (either := _EITHER.search(sentence[:400])):
            return {"1": either[1], "2": either[2].rstrip("?.")}
    return {}
