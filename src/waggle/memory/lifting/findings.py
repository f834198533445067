"""How much an agent's final message matters to others at work on the project."""

import re
from typing import Literal

from waggle.memory.lifting.speech import split, without_blocks
from waggle.memory.lifting.wording import pattern, phrases, plain, unquoted

Importance = Literal["normal", "high", "critical"]

_READ_AT_EACH_END = 3000
_SECRET = r"""(?:credentials?|secrets?|(?:api|access|private|secret|aws|ssh|signing) keys?|(?:api|access|auth) tokens?
    |passwords?)"""
_HOLE = r"""(?:vulnerabilit(?:y|ies)|security (?:hole|flaw|bug|issue)|(?:sql|command|shell) injection|xss|csrf|ssrf|rce
    |idor
    |remote code execution|(?:path|directory) traversal|auth\w* bypass|privilege escalation|data (?:loss|corruption))"""
_CRITICAL = phrases(rf"""
    (?:found|discovered|identified|confirmed|uncovered|spotted|there is|this is|has|contains|allows|causes|caused)
    [ ](?:[\w-]+ ){{0,4}}?{_HOLE}
    |(?:is|are|was|were) (?:\w+ )?(?:vulnerable to|exploitable)
    |(?:leaked|exposed|live|hard-?coded) (?:\w+ ){{0,2}}?{_SECRET}|(?:leaks|exposes|leaking) (?:\w+ ){{0,3}}?{_SECRET}
    |{_SECRET} (?:\w+ ){{0,4}}?(?:is|are|was|were|been|got) (?:\w+ )?(?:leaked|exposed|committed|pushed|compromised)
    |(?:data|rows|records|backups?|uploads|orders|writes) (?:is|are|was|were|ha(?:s|ve) been) (?:being |\w+ly )*
    (?:lost|corrupted|wiped|destroyed)
    |(?:silently|permanently|irreversibly) (?:deletes|drops|overwrites|loses|corrupts) (?:\w+ ){{0,2}}?(?:data|rows
    |records)
    |(?:anyone|any user|unauthenticated \w+) can (?:read|access|delete|modify|download|impersonate)
""")
_HIGH = phrases(r"""
    root cause|the (?:real |underlying |actual )?(?:cause|culprit) (?:is|was|turned out)|(?:is|was|were) caused by
    |traced (?:\w+ ){1,3}?to|the (?:bug|problem|issue|failure|crash) (?:is|was) (?:that|because)
    |(?:i|we) (?:have )?(?:decided|chose|settled on|opted|went with)|decision(?=:)
    |(?:am|are|is|still) blocked (?:on|by|until)|(?:i am|we are) blocked|blocker|blocked(?=:)
    |cannot (?:proceed|continue|go further)|unable to (?:proceed|continue)
    |breaking(?: api)? changes?|breaking(?=:)|backwards?[ -]incompatible|breaks (?:existing|backwards?|compatibility)
""")
_UNREAL = pattern(r"""
    \b(?:no|not|non|never|none|nothing|without|cannot|if|whether|would|could|might|may|prevents?|avoids?|against
    |check(?:ed|ing)? for|look(?:ed|ing)? for|scan\w* for|tests? for|to find|to identify|example|zero|0)\b[^,;:]*$
""")
_DISMISSED = pattern(
    r"^:? ?(?:none|n/a|(?:is |remains )?(?:still )?(?:unknown|unclear)|scan|test|check|protection|token)"
)


def importance(answer: str) -> Importance:
    """Critical for a reported security hole, leak or loss of data; high for a cause, decision, blocker or break."""
    text = without_blocks(answer)
    if len(text) > 2 * _READ_AT_EACH_END:
        text = f"{text[:_READ_AT_EACH_END]}\n{text[-_READ_AT_EACH_END:]}"
    told = [plain(unquoted(part)) for line in text.splitlines() for part in split(line) if not part.endswith("?")]
    levels: tuple[tuple[Importance, re.Pattern[str]], ...] = (("critical", _CRITICAL), ("high", _HIGH))
    for level, cue in levels:
        if any(_is_reported(said, found) for said in told for found in cue.finditer(said)):
            return level
    return "normal"


def _is_reported(said: str, found: re.Match[str]) -> bool:
    """Whether the sentence says that it is so, as opposed to denying, supposing or looking for it."""
    denied_within = re.search(r"\b(?:no|not|never|zero|0)\b", found[0])
    before = said[max(0, found.start() - 80) : found.start()]
    return not (denied_within or _UNREAL.search(before) or _DISMISSED.match(said[found.end() :]))
