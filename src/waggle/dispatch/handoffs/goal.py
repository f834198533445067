"""Which of the things that a person asked for is the one being worked on. The rules read English."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from waggle.dispatch.handoffs.trail import Said
from waggle.memory.lifting.speech import own_sentences
from waggle.memory.lifting.wording import CLAUSE, pattern, phrases, plain, terms, unquoted

TURNS_TO_TAKE_OVER = 3
"""A request on a new subject is an aside until it has had this many prompts, unless the person says otherwise."""
READ_CHARS = 1500

_EMPTY = """
    ok okay k kk yes yeah yep yup no nope sure thanks thank thx ty great good nice cool perfect fine awesome excellent
    right alright lgtm looks look sounds sound go ahead on continue proceed keep going carry next step steps one lets
    try again retry done finish rest work works working still now then hmm hm ah oh wait stop got makes sense please
    left off where pick up resume far well much job thing things way actually instead want need like make get just
    remaining same back time hi hello hey sorry exactly correct agreed approved move forward plan first second last
"""
_CHORES = """
    run rerun re-run test tests suite commit push lint linter format build check fix fail failing failure error errors
    pass green diff show status pr open change changes warning type clean message output see everything whole full
"""
_NOISE = frozenset(terms(_EMPTY + _CHORES))
_VERBS = r"""
    add|build|implement|write|create|make|fix|refactor|migrate|port|convert|rewrite|replace|remove|delete|set up
    |speed up|upgrade|update|investigate|debug|find|figure out|design|optimi[sz]e|support|integrate|move|split|extract
    |document|look (?:into|at)|work on|focus on|start|get|switch|introduce|reduce|improve|review|audit|draft
    |track down|profile
"""
_REQUEST = pattern(rf"""
    {CLAUSE}(?:(?:ok|okay|now|next|just) )*(?:(?:{_VERBS})\b|lets |help me |(?:can|could|would|will) (?:you|we) )
    |\b(?:i|we) (?:need|want|would like|have to|should|must)\b|\b(?:is|are) (?:broken|failing|crashing|down)\b
""")
_QUESTION = pattern(r"^(?:\w+, )?(?:why|what|how|where|when|which|who|is|are|does|did|was|do (?:you|we|i))\b")
_CHANGE_OF_GOAL = phrases(rf"""
    change of (?:plans?|direction|course|priorit\w+)
    |(?:new|next|different|another|separate) (?:task|goal|job|ticket|plan)
    |(?:new|top|real|actual) (?:priority|goal|task|problem|issue)(?= is|:)|priorit\w+ (?:has |have )?(?:changed|shifted)
    |(?:switch|chang|shift)\w* (?:gears|topics?|focus|tack)|mov(?:e|ing) on|next up|something (?:else|different)
    |{CLAUSE}(?:(?:lets|ok|actually|just) )*(?:forget|scrap|park|shelve|abandon|never ?mind|stop working on|pivot)
    |(?:drop|leave|pause|put|set) [^.,;]{{1,60}} (?:for now|aside|on hold)|drop (?:that|this|it|everything)|can wait
    |(?:the|our|my) (?:\w+ )?goal (?:now )?is|(?:go(?:ing)?|get|switch|^|(?<=ok )|(?<=, )|(?<=now )) ?back to the
""")
_BUILDS_ON = pattern(rf"""
    ^(?:(?:ok|okay|good|great|nice|now|then|no|yes)\W+)*(?:and|but|also|plus|one more|while you|btw|by the way|quick)\b
    |\b(?:{_VERBS}|for|to|of|in) (?:it|that|them|those|these)(?= |\W*$)|\b(?:too|as well)\W*$
""")
_FINISHED = phrases(r"(?:is|are|all) (?:now )?(?:done|complete|finished|merged|shipped)|^done")


@dataclass
class Goal:
    request: Said
    since: list[Said] = field(default_factory=list)
    """What else was asked for while it stood, less nods, chores and questions."""


@dataclass
class _Subject:
    goal: Goal
    words: set[str]
    turns: int = 1


@dataclass(frozen=True)
class _Prompt:
    words: set[str]
    changes_goal: bool
    asks: bool
    builds_on: bool
    only_asks_about: bool


def current_goal(said: Sequence[Said]) -> Goal | None:
    main: _Subject | None = None
    aside: _Subject | None = None
    changing = finished = False
    for each in said:
        if each.speaker == "agent":
            finished = bool(_FINISHED.search(plain(each.text[:300])))
            continue
        prompt = _read(each.text)
        changing = changing or prompt.changes_goal
        if len(prompt.words) >= (2 if changing or main is None else 1) and not prompt.only_asks_about:
            subject = _Subject(Goal(each), set(prompt.words), turns=0)
            if main is None or changing:
                main, aside, changing = subject, None, False
                continue
            main.goal.since.append(each)
            aside = _place(prompt, subject, main, aside)
            if aside is subject and finished and not prompt.words & main.words:
                aside.turns = TURNS_TO_TAKE_OVER
        if aside:
            aside.turns += 1
            if aside.turns >= TURNS_TO_TAKE_OVER and (aside.goal.since or aside.turns > TURNS_TO_TAKE_OVER):
                main, aside = aside, None
    return main.goal if main else _fallback(said)


def _place(prompt: _Prompt, new: _Subject, main: _Subject, aside: _Subject | None) -> _Subject | None:
    """Add a prompt to the subject that it is about, and return the aside that is then open."""
    with_main, with_aside = (len(prompt.words & each.words) if each else 0 for each in (main, aside))
    if aside and (with_aside > with_main or (prompt.builds_on and not with_main)):
        aside.words |= prompt.words
        aside.goal.since.append(new.goal.request)
        return aside
    if prompt.asks and not prompt.builds_on and len(prompt.words) >= 4 and with_main * 4 <= len(prompt.words):
        return new
    if aside and not with_main:
        aside.goal.since.append(new.goal.request)
        return aside
    main.words |= prompt.words
    return None


def _fallback(said: Sequence[Said]) -> Goal | None:
    """Where nothing reads as a request, as in a session of questions: the last prompt of any substance."""
    prompts = [each for each in said if each.speaker == "user"]
    worded = [each for each in prompts if set(terms(plain(each.text[:READ_CHARS]))) - set(terms(_EMPTY))]
    return Goal(worded[-1]) if worded else None


def _read(text: str) -> _Prompt:
    sentences = [sentence.text for sentence in own_sentences(text)] or [text[:READ_CHARS].partition("\n")[0]]
    spoken = [plain(unquoted(sentence)) for sentence in sentences]
    changes_goal = any(map(_CHANGE_OF_GOAL.search, spoken))
    words = _CHANGE_OF_GOAL.sub(" ", plain(" ".join(sentences)[:READ_CHARS]))
    return _Prompt(
        words=set(terms(words)) - _NOISE,
        changes_goal=changes_goal,
        asks=any(map(_REQUEST.search, spoken)),
        builds_on=bool(_BUILDS_ON.search(spoken[0]) or sentences[0].lower().startswith("also")),
        only_asks_about=not changes_goal and all(map(_QUESTION.match, spoken)),
    )
