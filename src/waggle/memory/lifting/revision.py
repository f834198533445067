"""Signs that the user is changing their mind. Every pattern reads `wording.plain` text."""

from waggle.memory.lifting.wording import pattern, phrases

RETRACTION = phrases(r"""
    after all|chang(?:ed?|ing) (?:of |my |our |the |their )?(?:mind|plans?|heart|course|direction)|i was wrong|u-turn
    |on (?:second thoughts?|reflection)|second thoughts|(?:take|taking|walk|walking) (?:that|it) back|new plan
    |(?:scratch|scrap|strike|forget|ignore|disregard|cancel|never ?mind) (?:that|what (?:i|we) (?:said|decided|agreed))
    |(?:undo|revers|revert|overrid|overrul|ignor|disregard|forget|cancel|scrap|retract|withdraw|rescind)\w*[ ]
    (?:that|my|our|the) (?:\w+ )?(?:choice|decision|call|plan|rule|earlier|previous)
""")
_CHANGE = phrases(rf"""
    {RETRACTION.pattern}|(?:make|raise|bump|lower) (?:it|that) (?:to )?\d+|turns out|overrid(?:es|ing) what
    |take (?:\w+ )?back|correct(?:ion| myself)|i know (?:i|we) (?:said|agreed|picked|chose)|earlier i said|rip\w* out
    |(?<!\bi )no longer|revers(?:e|ing|al)|overrul\w+|new (?:rule|policy|limit|decision)|reconsidered|supersed\w+
    |(?:scrap|scratch(?<!from scratch)|ditch|abandon|forget(?! it\b| to\b| how\b)(?<!not forget))(?:p?ing|p?ed)?
    |dropping|switching|(?<!\bi )switched|rethought|backtrack\w*|(?:migrating|going back|(?:is|are) moving) (?:to|off
    |away)|switch back|(?:lets|we|we will) (?:switch|drop|move|go back)|replac(?:ing|es)|relax\w*|lifting
    |was a (?:mistake|bad \w+)|(?:is|are) (?:\w+ly )?(?:out|off|dead|gone|lifted|history|dropped|cancell?ed)(?=[.,;!]|$)
    |not working out|giv(?:e|ing) up on|(?:rule|policy|limit|requirement|plan)s? (?:has |have )?changed|gone off
    |being retired|vetoed|done with (?:them|it)|came back(?=[:,])|we are leaving|you win|i surrender|i give (?:up|in)
""")
_FAINT_CHANGE = phrases(r"""
    ^actually|instead(?! of)|(?:is|are|can|may) now|(?<!for )(?<!right )(?<!from )now(?=[.,!;]|$)|(?<!work )any ?more
    |back to|moving to|no more|^update(?=:)|drop|raise|lower|bump|goes (?:up|down) to|becomes
    |pricing|too (?:expensive|pricey|heavy)|deprecated|unmaintained|killing (?:me|us)|cannot do what|rather than
""")
_FAULTED = pattern(r"""
    (?<!\S)(\S+) (?:(?:is|are|was|were|has been) (?:just |way |being |such )?(?:an? )?(?:too|not|mistake|bad|pain\w*
    |overkill|expensive|buggy|flaky|nightmare|mess|unmaintained|deprecated|sunset|retired|killing|driving|unreadable
    |unrealistic)|does not|did not|will not|cannot|keeps \w+ing|pricing|bill|licen[cs]\w+)\b
    |\b(?:(?:rip|tear|throw)\w* out|drop|remove|kill|undo|no more|hate|regret|gone off|(?:sick|tired|enough) of|bye
    |fed up with|wrong about|mind (?:on|about)|leaving|vetoed|rejected|refuses? to \w+|not (?:approve|allow|support
    |afford)|i said|we said)[ ](?:the )?(\S+)
""")


def changes_mind(said: str, *, plainly: bool = False) -> bool:
    """Whether `said` signals a change of mind. A mere "actually" or "instead" does, but not `plainly`."""
    return bool(_CHANGE.search(said) or (not plainly and _FAINT_CHANGE.search(said)))


def faulted(said: str) -> list[str]:
    """The things that `said` finds fault with or throws out."""
    return [subject or thing for subject, thing in _FAULTED.findall(said)]
