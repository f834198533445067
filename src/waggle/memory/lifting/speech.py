"""Which parts of a prompt are the user's own sentences, as opposed to what they pasted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from waggle.memory.lifting.wording import pattern, phrases, plain, unquoted

# People speak before and after what they paste, so the middle of a huge prompt is not read.
_LINES_AT_EACH_END = 60
_LONGEST_LINE = 3000
_MOST_SENTENCES = 80

_BLOCK = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)|<!--.*?(?:-->|\Z)|^<([a-z][\w-]{0,40})>.*?(?:</\2>|\Z)", re.S | re.M)
_BULLET = re.compile(r" {0,3}(?:[-*•]|\d{1,2}[.)]) +(?=\S)")
_MACHINE_LINE = pattern(r"""
    ^(?:\s{4}|\t|\s*(?:[>|$+\[{}<@=^]|//|/\*|--|-\S|\d{1,4}[-:/]\d))
    |^\s*(?i:[\w.]{0,60}(?:error|exception|warning)|fatal|panic|hint|help|traceback|remote|npm (?:err|warn))[:\[!]
    |^\s*(?:ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED|FATAL|TODO|FIXME|E )\b
    |\w:\d+:|\w:\d+\s{2}|\(\d+,\d+\):|[{};]\s*$
""")
_SOMEONE_ELSES = phrases(r"""
    says?|said|saying|wrote(?! back)|flags|writes|reads|prints?|emailed|replied|suggests?|suggested|claims?|complain\w*
    |according to
    |past(?:e|ed|ing)|copied|forwarded|found (?:this|these)|got this|(?:output|logs?|error|message|comments?|text)(?=:)
    |from (?:the|their|a|an|his|her|some|another) (?:\w+ ){0,2}?
    (?:docs?|readme|blog|article|wiki|ticket|issue|guide|email|thread|post|spec|manual|vendor|template|review)
    |translate|summari[sz]e|proofread|rephrase|reword|rewrite (?:this|the following)|review th(?:is|ese)|explain
    |what do you (?:think|make)|the following (?:text|passage|paragraph|email)|for example|e\.g
""")
_RULES_AHEAD = phrases(r"""
    rules?|conventions?|polic(?:y|ies)|standards|guidelines|constraints|non-negotiables|principles|decisions|decided
    |agreed|settled|to remember|keep in mind|from now on|going forward|how we (?:work|do)|house style|always|never
    |(?:for|to|in|on) (?:every|all|any)|ground rules|preferences|standing
""")
_FOR_ONE_TASK = phrases(
    r"for (?:now|today)|th(?:is|e) (?:task|pr|ticket|run|change|game|story)|should we|lint\w*|firewall|validation"
)
_SENTENCE_END = re.compile(r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)\)?(?=\s)")


@dataclass(frozen=True)
class Sentence:
    text: str
    line: int
    announced: bool
    """Whether it comes under a lead-in such as "House rules:"."""


def own_sentences(prompt: str) -> list[Sentence]:
    lines = without_blocks(prompt).lstrip("\ufeff").splitlines()
    if len(lines) > 2 * _LINES_AT_EACH_END:
        lines = [*lines[:_LINES_AT_EACH_END], *lines[-_LINES_AT_EACH_END:]]
    return list(islice(_spoken([line[:_LONGEST_LINE] for line in lines]), _MOST_SENTENCES))


def without_blocks(text: str) -> str:
    """`text` with a lone fence in place of each block of code or markup."""
    return _BLOCK.sub("\n```\n", text)


def split(line: str) -> list[str]:
    """The sentences of one line. A full stop inside a quotation ends nothing."""
    ends = [found.end() for found in _SENTENCE_END.finditer(unquoted(line))]
    parts = (line[start:end].strip() for start, end in zip([0, *ends], [*ends, len(line)], strict=True))
    return [part for part in parts if part]


def _spoken(lines: list[str]) -> Iterator[Sentence]:
    announced = pasted = False
    for number, line in enumerate(lines):
        if line == "```":
            pasted = False
        if pasted or line == "```" or not line.strip() or _MACHINE_LINE.search(line):
            continue
        # A lone "2. And be quick" picks an option: it is no list.
        bullet = _BULLET.match(line) if len(lines) > 1 else None
        # An announcement covers the rest of its line and the list under it.
        announced = announced and bool(bullet)
        for text in split(line[bullet.end() :] if bullet else line):
            lead, colon, rest = plain(unquoted(text)).partition(":")
            if (
                colon
                and _SOMEONE_ELSES.search(lead + colon)
                and not lead.startswith(("i said", "like i", "as i", "i know i"))
            ):
                pasted = not rest and not _marked_off(lines[number + 1 :])
                break
            heading = (colon and not rest) or text.startswith("#") or _counts_rules(lead)
            if heading:
                announced = bool(_RULES_AHEAD.search(lead)) and not _FOR_ONE_TASK.search(lead)
            if not heading or rest or not announced:
                yield Sentence(text, number, announced)


def _marked_off(following: list[str]) -> bool:
    """Whether the paste that follows shows where it ends, so that the user can be heard again after it."""
    first = next((line for line in following if line.strip()), "")
    return first.startswith(("```", ">"))


def _counts_rules(lead: str) -> bool:
    return bool(re.match(r"(?:two|three|four|some|a few|a couple of) (?:\w+ )?(?:rules|conventions|decisions)\b", lead))
