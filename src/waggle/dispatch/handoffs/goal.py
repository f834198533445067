"""Which of the things that a person asked for is the one being worked on. The rules read English."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from waggle.dispatch.handoffs.trail import Said
from waggle.memory.lifting.speech import own_sentences
from waggle.memory.lifting.wording import CLAUSE, pattern, phrases, plain, terms, unquoted

TURNS_TO_TAKE_OVER = 3
"""A request on a new subject is an aside until it has had this many prompts, unless the person says otherwise."""
TURNS_TO_SETTLE = 12
READ_CHARS = 1500
STEM_CHARS = 6
"""Words are cut short, so that "importer" is "import"."""

_EMPTY = """
    ok okay k kk yes yeah yep yup no nope sure thanks thank thx ty great good nice cool perfect fine awesome excellent
    right alright lgtm looks look sounds sound go ahead on continue proceed keep going carry next step steps one lets
    try again retry done finish rest work works working still now then hmm hm ah oh wait stop got makes sense please
    left off where pick up resume far well much job thing things way actually instead want need like make get just
    remaining same back time hi hello hey sorry exactly correct agreed approved move forward plan first second last
    forget scrap park shelve abandon never mind drop leave pause aside hold stuff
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
_ANY_REQUEST = frozenset(word[:STEM_CHARS] for word in terms(_VERBS))
_REQUEST = pattern(rf"""
    {CLAUSE}(?:(?:ok|okay|now|next|just) )*(?:(?:{_VERBS})\b|lets |help me |(?:can|could|would|will) (?:you|we) )
    |\b(?:i|we) (?:need|want|would like|have to|should|must)\b|\b(?:is|are) (?:broken|failing|crashing|down)\b
""")
_QUESTION = pattern(r"^(?:\w+, )?(?:why|what|how|where|when|which|who|is|are|does|did|was|do (?:you|we|i))\b")
_ANNOUNCES = phrases(r"""
    change of (?:plans?|direction|course|priorit\w+)|(?:switch|chang|shift)\w* (?:gears|topics?|focus|tack)
    |(?<!my )(?:new|next|different|another|separate) (?:task|goal|job|ticket|topic)|new plan|next up|unrelated(?=[:,])
    |(?:new|top) priority|priorit\w+ (?:has |have )?(?:changed|shifted)|something (?:else|different)(?=[:,.]|$)
    |mov(?:e|ing) on(?! to (?:the next|step))|drop everything|rather (?:we|you) (?:spend|work|focus)|pivot(?:ing)? to
    |(?:the|our|my) (?:\w+ )?goal (?:now )?is|(?:^|(?<=ok )|(?<=, )|(?<=now )|(?<=lets go )|(?<=lets get ))back to the
""")
_DROPS = pattern(rf"""
    {CLAUSE}(?:(?:lets|ok|actually|just) )*(?:
    (?:forget|scrap|park|shelve|abandon|never ?mind|stop working on|stop with|drop(?= (?:that|this|it)\b))
    ((?:(?! and )[^.,;:])*)
    |(?:drop|leave|pause|put|set) ([^.,;:]{{1,60}}) (?:for now|aside|on hold)|([^.,;:]{{1,60}}) can wait)
""")
_BUILDS_ON = pattern(rf"""
    ^(?:(?:ok|okay|oh|good|great|nice|now|then|no|yes)\W+)*
    (?:and|but|also|plus|one more|while you|btw|by the way|quick)\b
    |\b(?:{_VERBS}|for|to|of|in) (?:it|that|them|those|these)(?= |\W*$)|\b(?:too|as well)\W*$
""")
_FINISHED = phrases(r"(?:is|are|all|and) (?:now )?(?:done|complete|finished|merged|shipped|fixed)|all tests pass|^done")


@dataclass
class Goal:
    request: Said
    since: list[Said] = field(default_factory=list)
    """What else was asked for while it stood, less nods, chores and questions."""
    before: Said | None = None
    """The goal that it lately displaced, if that one was neither finished nor dropped. It may be a step of that."""


@dataclass
class _Subject:
    goal: Goal
    words: set[str]
    """Less the verbs that any request may have."""
    turns: int = 0


@dataclass(frozen=True)
class _Prompt:
    words: set[str]
    announces: bool
    drops: list[set[str]]
    """The words for each thing that it says to leave. "Forget it" has none."""
    asks: bool
    builds_on: bool
    is_question: bool


def current_goal(said: Sequence[Said]) -> Goal | None:
    follower = _Follower()
    for each in said:
        if each.speaker == "user":
            follower.hear(each)
        else:
            follower.answer = each.text
    if follower.main and follower.main.turns > TURNS_TO_SETTLE:
        follower.main.goal.before = None
    return follower.main.goal if follower.main else _fallback(said)


@dataclass
class _Follower:
    main: _Subject | None = None
    aside: _Subject | None = None
    answer: str = ""
    is_open: bool = True
    """There is no goal, or the person has let go of it, so the next request is the new one."""

    def hear(self, said: Said) -> None:
        prompt = _read(said.text)
        self.is_open |= prompt.announces or any(map(self._is_goal, prompt.drops))
        subject = _Subject(Goal(said), prompt.words - _ANY_REQUEST)
        if prompt.is_question:
            pass
        elif self.is_open and len(prompt.words) >= 2:
            self.main, self.aside = subject, None
            self.is_open = not prompt.words.difference(*prompt.drops)
        elif self.main and prompt.words:
            self._place(prompt, subject, self.main)
        for each in filter(None, (self.main, self.aside)):
            each.turns += 1
        if self.aside and self.aside.turns >= TURNS_TO_TAKE_OVER:
            self.main, self.aside = self.aside, None

    def _is_goal(self, words: set[str]) -> bool:
        """As opposed to a detail of it."""
        return self.main is None or 2 * len(words & _words(self.main.goal.request.text)) >= len(words)

    def _place(self, prompt: _Prompt, new: _Subject, main: _Subject) -> None:
        """Add a prompt to the subject that it is about."""
        main.goal.since.append(new.goal.request)
        with_main = len(prompt.words & main.words)
        stands_alone = prompt.asks and not prompt.builds_on and len(prompt.words) >= 3
        if self.aside and (len(prompt.words & self.aside.words) > with_main or not (with_main or stands_alone)):
            self.aside.words |= new.words
            self.aside.goal.since.append(new.goal.request)
        elif not stands_alone or 4 * len(prompt.words & (main.words | _words(self.answer))) > len(prompt.words):
            main.words |= new.words
            self.aside = None
        elif not with_main and _FINISHED.search(plain(self.answer[:300])) and not self.aside:
            self.main = new
        else:
            self.aside, new.goal.before = new, main.goal.request


def _fallback(said: Sequence[Said]) -> Goal | None:
    """Where nothing reads as a request, as in a session of questions: the last prompt of any substance."""
    prompts = [each for each in said if each.speaker == "user"]
    worded = [each for each in prompts if set(terms(plain(each.text[:READ_CHARS]))) - set(terms(_EMPTY))]
    return Goal(worded[-1]) if worded else None


def _read(text: str) -> _Prompt:
    sentences = [sentence.text for sentence in own_sentences(text)] or [text[:READ_CHARS].partition("\n")[0]]
    spoken = [plain(unquoted(sentence)) for sentence in sentences]
    announces = any(map(_ANNOUNCES.search, spoken))
    return _Prompt(
        words=_words(_ANNOUNCES.sub(" ", plain(" ".join(sentences)[:READ_CHARS]))),
        announces=announces,
        drops=[_words("".join(found)) for sentence in spoken for found in _DROPS.findall(sentence)],
        asks=any(map(_REQUEST.search, spoken)),
        builds_on=bool(_BUILDS_ON.search(spoken[0]) or sentences[0].lower().startswith("also")),
        is_question=not announces and all(map(_QUESTION.match, spoken)),
    )


def _words(text: str) -> set[str]:
    return {word[:STEM_CHARS] for word in terms(plain(text[:READ_CHARS])) if word not in _NOISE}
