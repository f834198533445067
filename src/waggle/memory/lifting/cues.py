"""Whether one sentence lays down something lasting.

Some wordings settle it alone ("never commit to main"). Otherwise a sentence needs both the form of a rule (an order,
an obligation or a habit) and reach beyond the task in hand (a scope, a universal, or a kind of thing as its subject).
Doubt, a time limit, hearsay or a symptom rules it out. Every pattern reads `wording.plain` text.
"""

import re
from dataclasses import dataclass

from waggle.memory.lifting.note import Kind
from waggle.memory.lifting.wording import CLAUSE, pattern, phrases

_PROJECT = r"""(?:repo|repository|monorepo|project|code ?base|crate|package|app|service|library|team|company|org|shop
    |workspace|site|product|firmware|stack|game|platform|backend|frontend|api|house|lab|cluster|pipeline|system|sdk
    |engine|tool|plugin|extension|cli)s?"""
_PRACTISED = r"""(?:stored|written|kept|named|prefixed|suffixed|generated|managed|pinned|edited|committed|handled
    |formatted|versioned|deployed|reviewed|squashed|merged|signed|encrypted|hashed|scoped|defined|declared|expressed
    |measured|tagged|wrapped|validated|built|cut|owned|logged|typed|tested|documented|spelled|modified|touched|hosted
    |capped|limited|represented|encoded|seriali[sz]ed|injected|accessed|checked in|rebased|licensed|vendored|reserved
    |indented|done (?:in|with|by|through|via)|served (?:from|by)|exported as)"""
_STYLE = r"""(?:\w+[ _-]?case|utc|iso[ -]?8601|utf-?8|immutable|append-only|read-?only|idempotent|integers?|uuids?
    |plural|singular|metric|(?:british|american|us|uk) \w+|in (?:\w+ )?(?:english|cents|utc|\w*seconds|metres|meters)
    |[\w.+#]+[ -]only|[dmy/-]{8,10})"""
# Verbs that say how people find things, not how they do them.
_EXPERIENCE = r"""(?:know|knew|see|saw|get|got|have|had|need|think|mind|seem|understand|care|notice|hear|forget|remember
    |hit|end|reach|receive|find|found|figure|manage|look|lose|miss|run into|struggle|wonder|feel|made|did|went|been|seen
    |ran|wrote|took|thought|said|worry|bother|actually|even|yet|quite|agree|like|fail|happen|work|again|keep \w+ing
    |sent|built|came|be \w+ing|the|an?|good|nice|fun|something|\w+(?<!e)(?<!emb)ed|\w{3,}ing)\b"""
# What points at the thing in hand.
_THIS_ONE = r"(?:the|this|that|these|those|it|its|them|my|your|anything else)\b"

LASTING = phrases(r"""
    from (?:now|here|today|this point) on(?:wards?| out)?|from now|(?:going|moving) forwards?|henceforth|for good(?! \w)
    |in future|for (?:the )?future|(?:all|any) future|as a (?:general )?rule|no exceptions?(?=[.,!]|$)
    |without exception|at all times|permanently(?=[.,!]|$)|non-?negotiable|not negotiable
    |under (?:no|any) circumstances?
    |(?:house|ground|standing|hard|golden|general|team|project|repo|new|firm|strict|company|one) (?:rule|policy)
    |(?:^|(?<=, ))(?:rule|policy|convention|standard|house style|constraint)s?(?: here| \w+ [\w ]{3,30}?)?(?=:)
    |(?:our|the|team|my) (?:\w+ )?(?:convention|policy|house style) is|(?:the|our|my) rule is
    |(?:rule|convention|policy|standard) (?:here|(?:in|for) this \w+) is|by (?:convention|policy)
    |(?:is|are) (?:the|our|a|company|team) (?:rule|convention|policy|standard|house style)
    |(?:hard|core|legal|contractual|compliance) (?:requirement|limit|constraint)|how we do (?:it|things)
    |(?:stays?|stay|keep it) that way|(?<=, )(?:ever|always|period|full stop|every time)(?=[.,!]|$)|ever again
    |for as long as|standing (?:instruction|order|preference)|in the future(?=,? (?:always|never|use|do|ask|run|keep))
""")
FOR_A_WHILE = phrases(r"""
    for (?:right )?now|right now|for the (?:moment|time being|demo|day|rest of the (?:day|session))|at the moment|yet
    |(?<!from )today|tonight|tomorrow|temporar(?:y|ily)|(?:un)?till?(?! further)|in (?:an hour|a (?:minute|sec|bit))
    |this (?:time|once|morning|afternoon|evening|week|weekend|sprint|moment)|next week
    |by (?:\d+|\w+day|eod|noon)(?![.\w])
    |for a (?:sec|second|minute|moment|bit|while)|just (?:to see|to test|to check|for|this)|while (?:i|we|you are)
    |(?:for|in|on|during) th(?:is|at) (?:one|folder|\w+ (?:run|test)|run|pr|commit|task|ticket|change|session|test|demo
    |case
    |fix|pass|round|branch|function|file|script|diff|draft|step|part|query|experiment|spike|refactor|page|call|patch)
    |one-?off|throwaway|so i can|in the meantime|meanwhile|quickly|to start with|for starters|(?<!add )(?<!or )later
    |when you are (?:done|finished)
""")
_DOUBT = phrases(r"""
    maybe|perhaps|might|probably|possibly|not sure|unsure|wonder\w*|i (?:guess|suppose|wish|suspect|doubt|bet|assume)
    |(?:thinking|thought) (?:about|of)|considering|tempted|leaning|what if|if we|if i|suppose|imagine|hypothetically
    |some ?day|one day|eventually|at some point|ideally|in theory|whether|would (?:be|have)|could|undecided|tbd|idk
    |(?:not|never|nobody has|nothing is) (?:yet )?(?:been )?(?:decided|settled|agreed|final|a rule|a decision)
    |(?:to|will|should) decide|debating|torn|used to|(?:last|old|previous) (?:job|company|team|project)|pretend|we may
    |lol|lmao|haha\w*|jk|kidding|joking|kids|note to self|i (?:think|believe|thought)|do not know|apparently|supposedly
""")
_HEARSAY = pattern(r"""
    \b(?<!\bi )(?<!\bwe )(?<!legal )(?<!security )(?<!compliance )
    (?:says?|said|saying|claims|suggests?|suggested|thinks|recommends?|complain\w*|insists|argues|wrote(?! back)
    |tells me
    |wants (?:us|me)|docs? states?|flags:|should read|answer:(?<!final answer:)
    |(?:message|text|label|title) (?:is|to))(?!\w)
    |\b(?:according to|i (?:read|heard)|told me|you said|their (?:rule|policy|convention|team|repo)|supposed to
    |competitors?|(?:other|another) team)\b
""")
_SYMPTOM = phrases(r"""
    (?:is|are|keeps?) (?:\w+ )?(?:failing|crashing|broken|wrong|slow|flaky|missing|empty|stale|red|down|blank|off by)
    |fails|failed|failing|crash(?:es|ed)|hangs|times out|timing out|freezes|throws|for some reason|no idea|seems?
    |(?:does|do|did|is) not work\w*|a mess|weird|strange|why|currently|suddenly|since (?:the|yesterday|last)|disappears
    |(?:must|has to|have to) (?:be (?:the|why|something|an? (?:bug|race|typo))|have (?:been|\w+ed))|should (?:fix|work)
    |(?:i|we) (?:get|am getting|are getting|keep getting)|looks like|a bug|but (?:it|they|the \w+) (?:is|are|does|do)
    |no (?:errors?|output|luck|change|difference)|a lot of|too (?:much|many|long)|twice|the wrong|under load
    |must be \w+ing|must be an? (?:\w+ )?(?:problem|issue)|but (?:never|the \w+ \w+ed)|rejected|spam|green|in plaintext
    |with an? [45]\d\d|there (?:is|are) an?|line \d+|if you want|/tmp
""")
_QUESTION = pattern(r"""
    \?\W*$|^(?:what|why|how(?! many times)|which|who|where|is|are|does|did|should|shall|would
    |any (?:idea|reason|chance))\b
    |(?:^|, )(?:(?:do|can|could|will|have|are) (?:we|i|you|they)|(?:is|does|will) (?:that|it|this))\b
    |\b(?:what is the|how (?:do i|\w+ is it))\b
""")
_POLITE_ORDER = pattern(r"^(?:can|could|would|will) you (.*?)\??$")

_DECIDED = phrases(r"""
    (?:we|i|team)(?: have| has| all| finally| just| already)* (?:decided|agreed|settled on|chose|chosen|opted|picked
    |standardi[sz]ed|landed on|committed to|voted|went with)
    (?! to (?:meet|take a|go home|call|talk|wait|try|stop for|re\w+ it)| (?:up|out|nothing|that i)\b)
    |(?:decision|verdict|final (?:call|answer)|my call)(?: made)?(?=[:,]| is\b)|(?:decided|settled|agreed)(?=:| on\b)
    |(?<!glad that )(?:is|was|been) (?:decided|settled|final|locked in)|what we (?:agreed|decided)
    |end of (?:discussion|story)
    |made (?:up )?(?:the|a|my|our) (?:call|decision|mind)|signed off on|lock(?:ing)? (?:it|that) in
    |standardi[sz](?:e|ing) on
    |we (?:are not going to|will not(?: be)?) (?:support|us|ship|offer|adopt|maintain)(?:e|ing)?
    |(?<=[\w+#] )(?<!what )(?<!where )(?<!how )(?<!as )(?<!way )(?<!think )(?<!sure )(?<!but )(?<!and )(?<!there )
    (?<!here )(?<!yes )(?<!whatever )it is(?: then)?(?=[.,!]|$)
""")
# These decide something only when what follows is more than the thing in hand: "let's use zod", not "a shorter title".
_CHOOSING = pattern(rf"""
    (?:\b(?:we are|were|i am|we will be) (?:\w+ly |now |just )?(?:going with|sticking (?:with|to)|adopting|settling on
    |staying (?:on|with)|committing to|going (?:to (?:use|keep|go with)|all in on|back to))
    |\b(?:we are|were|we will be) (?:\w+ly |now )?(?:(?:switching|migrating|moving) (?:\w+ ){{0,3}}?(?:to|off|away from)
    |dropping|ditching|replacing|abandoning|retiring|done with|keeping|using|targeting|building (?:\w+ )?(?:on|with|in))
    |\bwe(?: have)? (?:switched|moved|migrated) (?:\w+ ){{0,3}}?(?:to|off)
    |\b(?:lets|we will) (?:just )?(?:go with|stick (?:with|to)|adopt|settle on|stay (?:on|with)|use|be using|host|store
    |deploy (?:on|to|with)|target|support|(?:switch|migrate|go back|move) (?:\w+ ){{0,3}}?to)
    |{CLAUSE}(?:going with|go with|sticking with|stick with|switching to|moving to|i will go with)
    |\b(?<!\bi )(?<!this )(?<!that )(?<!it )(?<!you )(?:will|is going to|are going to) (?:all )?
    (?:use|live in|run on|go through|be {_PRACTISED}))
    [ ](?!(?:to|step|whatever|whichever|debugging|work|\w+ to think)\b
    |(?:an?|{_THIS_ONE}) (?!.*\b(?:for|as|instead|everywhere|monolith|monorepo)\b))
""")
# Read as typed: the capital shows that a product is being named.
_WILL_BE_NAMED = re.compile(
    r"\b(?<![Ii]t )(?<![eo]r )(?:will|going to|gonna) be (?:in |on |an? |plain )?[a-z]?[A-Z](?!X+\b|[a-z]+day|M\b)"
)
_SECOND_THOUGHT = phrases(r"""
    after all|chang(?:ed?|ing) (?:of |my |our |the |their )?(?:mind|plans?|heart|course)
    |on (?:second thoughts?|reflection)
    |(?:scratch|scrap|strike|forget|ignore|disregard|cancel) (?:that|what i said)
""")
_FAULTED = pattern(r"""
    (?<!\S)(\S+) (?:(?:is|are|was|were|has been) (?:just |way |being |such )?(?:an? )?(?:too|not|mistake|bad|pain\w*
    |overkill
    |expensive|buggy|flaky|nightmare|mess|unmaintained|deprecated|sunset|retired|killing|driving|unreadable|unrealistic)
    |does not|did not|cannot|keeps \w+ing)\b
    |\b(?:(?:rip|tear|throw)\w* out|drop|remove|kill|undo|no more|hate|regret|gone off|(?:sick|tired|enough) of
    |fed up with|wrong about) (?:the )?(\S+)
""")
_CHANGE_OF_MIND = phrases(rf"""
    {_SECOND_THOUGHT.pattern}|(?:ignore|disregard|cancel) (?:my earlier|the \w+ (?:rule|decision))|rip(?:ping)? out
    |(?:make|raise|bump|lower) (?:it|that) (?:to )?\d+|turns out|came back|overrid(?:es|ing) (?:what|the earlier)
    |take (?:\w+ )?back|i was wrong|correct(?:ion| myself)|i know (?:i|we) (?:said|agreed|picked|chose)|earlier i said
    |(?<!\bi )no longer|(?<!work )any ?more|revers(?:e|ing|al)|overrul\w+|new (?:plan|rule|policy)|u-turn|reconsidered
    |(?:scrap|scratch|ditch|abandon|forget(?! it\b| to\b))(?:p?ing)?|dropping|switch(?:ing|ed)|rethought|backtrack\w*
    |(?:moving|migrating|going back|go back|back) (?:to|off|away)|(?:lets|we|we will) (?:switch|drop|move)|replacing
    |(?:is|are) (?:out|off|dead|gone|lifted|history)(?=[.,;!]|$)|was a (?:mistake|bad \w+)|relax\w*|lifting
    |(?:is|are) now
    |(?:(?:is|was) not|not) working out|giv(?:e|ing) up on|(?:rule|policy|limit|requirement)s? (?:has |have )?changed
    |no more|gone off|undo the \w+ decision|being retired|(?<!for )(?<!right )(?<!from )now(?=[.,!]|$)|^actually
    |^update(?=:)|instead(?=[.,!]|$)
""")

_RULE = pattern(rf"""
    (?:{CLAUSE}|\b(?:you|we|sure to|remember to) )(?:always|never(?: ever)?|do not ever),? (?!{_EXPERIENCE})
    (?![a-z]+[^su\W]s\b|do this)[a-z]
    |\b(?:must|may|can|shall|will have to|are to|is to) (?:never|always|not ever
    |only ever)\b(?! (?:have|happen|be \w+ing))
    |\b(?:is|are) (?:strictly |now )?(?:banned|forbidden|prohibited|off[ -]limits|mandatory|a no-go|not allowed)\b
    |\b(?:is|are) (?:always|never|only ever) (?:to be )?(?:{_PRACTISED}|{_STYLE}|allowed|by|via|through)\b
    |\bwe (?:do not|only|no longer|cannot) (?:use|allow|support|accept|ship|deploy|commit|mock|store|hard-?code|merge
    |write|edit|expose|log|push|do|put|add|target|permit|release|import|rebase
    |squash)\b(?! (?:anything with|it\b|that\b))
    |\b(?:nobody|no one) (?:ever )?(?:edits|touches|pushes|commits|merges|deploys|may|should|is allowed)\b
    |\b(?:repo|project|codebase|shop|team|we) (?:is|are) (?:an? |strictly )?[\w.+#]+[ -](?:only|shop)\b
    |\bi (?:never|always|do not ever) want\b|{CLAUSE}(?:whenever|any ?time|every time|each time) you (?!click|open|load
    |press|refresh|type|save|run it)
    |\b(?:before|after|with) (?:every|each|any) (?:commit|push|pr|merge|release|deploy|change)\b
    |\bwithout (?:asking|checking with|my (?:ok|approval|say))|{CLAUSE}(?:ask|check with) (?:me )?(?:first )?before\b
    |{CLAUSE}we (?:use|follow|prefer|target|support|require|enforce|avoid|treat|squash|rebase|pin|deploy|indent|name
    |store|keep|version|ship|stick|stay|write|format|prefix|host|release|(?:need|have) to support)
    [ ](?!(?:this|that|it|these|them|\w+ing)\b)
    |{CLAUSE}(?:this|our|the(?: whole| entire)?) {_PROJECT} (?:only )?(?:uses|follows|targets|stays|sticks|supports
    |(?:must|has to) (?:stay|remain|support|work (?:offline|on|without)|run (?:on|without)))\b
    |\bfor the (?:whole|entire) {_PROJECT}:|\bwe cannot (?:alter|change|modify|touch)\b|\bonly,? in every\b
    |\bminimum (?:supported )?(?:\w+ )?version is\b
    |^use (?!an? |{_THIS_ONE})[a-z-]+ (?:instead of|rather than) [a-z-]+ (?:for|in) (?!{_THIS_ONE})
    |{CLAUSE}only (?:the )?[\w./-]+ (?:\w+ )?(?:talks|writes|may|is allowed|can (?:talk|write|access|import))\b
    |{CLAUSE}(?:i )?prefer (?!{_THIS_ONE}).+ (?:over|to)[ ]
""")
_ORDER = pattern(rf"""
    {CLAUSE}(?:do not (?!{_EXPERIENCE})|no (?!idea|problem|worries|need|way|thanks|rush|clue|wait|i\b|it\b|that)
    |(?:only )?(?:use|prefer|avoid|keep|stick to|follow|treat|prefix|pin|store|name|indent|stop \w+ing|ask)\b|only \w
    |i (?:prefer|want|like|do not want)\b|(?:when|if) you (?:add|write|change|create|touch) (?:an?|any|new)\b)
""")
# An order about a whole class of things: "no emojis in commit messages".
_ORDER_FOR_A_KIND = pattern(rf"""
    ^(?:do not|no|avoid|stop \w+ing|use|keep) (?:(?!{_THIS_ONE})[\w./()-]+ ){{1,4}}?
    (?:in|for|inside|on) (?!{_THIS_ONE})(?:[\w-]+ )?(?:[a-z-]+[^su\W]s|code|production|prod)(?=[.,;!]|$)
    |^(?:when|if) you (?:add|write|change|create|touch) (?:an?|any|new)\b
""")
_OBLIGATION = phrases(r"""
    must|(?<!\bi )(?<!you )ha(?:s|ve) to|(?:is|are) (?:required|not permitted)|requires?|should|may (?:not|only)|shall
    |(?<!\bi )needs?(?! \w+ing)|nothing [\w/ ]{0,30}may|cannot (?:leave|import|contain|depend|exceed)
""")
_HABIT = pattern(rf"""
    \b(?:(?:go|live|belong|stay|sit)(?:e?s)? (?:only )?(?:in|into|inside|under|through|via|on|at|to|next to|behind|out
    |below|alongside|beside)|comes? from|follows?|uses?(?! of)|(?:start|end)s? (?:with|on)|carr(?:y|ies)|means
    |gets? (?:an?|one|its|their|\w+ed \w)|(?:is|are) (?:all |always |never |only |now )?(?:{_PRACTISED}|{_STYLE})
    |(?:do not|does not|never) (?:read|import|call|talk|touch|depend|collect|access|contain|hold)s?
    |does not (?:send|store) any|(?:deploy|ship|release)s from)\b
    |{CLAUSE}we (?!{_EXPERIENCE}|(?:are|were|will|can|do|just|still|should|want|now|never|only|always|also)\b)[a-z]
""")
_SCOPE = phrases(rf"""
    (?:in|for|on|across|throughout|within) (?:this|our|these|my|the (?:whole|entire)|any|every|all(?: our)?) {_PROJECT}
    |(?:across|throughout) the|(?:any|every)where|around here|\w+-wide|on (?:this|our) team|by default|in general
    |generally|(?:all|any|every) new|new (?:code|\w+s) (?:are|go|get|use|must|should)
    |(?:any|every)thing you (?:write|add)
    |(?:the )?(?:whole|entire) {_PROJECT}|for all (?:of )?our
""")
_UNIVERSAL = pattern(rf"""
    {CLAUSE}(?:all|every|any|anything|everything|nothing)\b
    (?! (?:of (?:a|them|th)|good|right|done|time|i\b|two|three|four|the (?:tests|\w+ (?:should|need))))
    |{CLAUSE}each (?:\w+ ){{1,2}}(?:must|gets|has to)\b
    |\b(?:for|in|on) (?:all|every|any(?:thing)?)\b(?! (?:x+|of|the|three|four|five|th[eo]se)\b)
    |(?<!should )\b(?:always|never|ever)\b(?! {_EXPERIENCE})
""")
ASIDE = pattern(r"""
    \b(?:btw|by the way|fyi|for the record|for reference|remember(?! to)|keep in mind|bear in mind|heads[ -]up
    |so you know
    |reminder|important|for your (?:memory|notes)|to know|i told you|how many times|(?:second|third|last) time)
""")
# A subject that names a kind of thing ("migrations", "our docs"), not one thing ("the migration").
_KIND_OF_THING = pattern(rf"""
    {CLAUSE}(?:our [\w ]{{2,30}}?|(?!(?:{_THIS_ONE}|i|you|they|there|both|some|a|an|now|what|which|when|if|and|but|so
    |make|add|fix|check|lets|users|people|customers|results|requests)\b)
    (?:[\w./-]+ ){{0,2}}(?:[\w-]+[^s\W]s|code|money|config|data|logic|state|sql|copy|text|styling|access|documentation))
    (?: (?:in|for|on|under|to|between) (?:[\w./-]+ ){{0,2}}?[\w./-]+)?[ ](?:here |only |all |always |never )?
    (?:are|is|go|goes|lives?|sits?|belongs?|stays?|follows?|uses?|must|ha(?:ve|s) to|comes? from|gets?|starts?|requires?
    |do not|carry|cannot|should (?:always|never|not)|(?<=never )\w+)\b
""")
_FIXED = pattern(r"""
    \b(?:stays?|remains?) (?:at|on|in|inside|under|below|pinned)\b|\b(?:is|are) (?:auto-?)?generated\b
    |\bsource of truth\b|\bby hand\b|\bread-?only\b|\bbackwards?[ -]compatib|\b(?:we|you) should (?:always|never)\b
""")
_WISH = re.compile(r"\b(?:should|needs?|(?:this|that|it) (?:must|has to))\b")
_SHORT = 90
_STATES = re.compile(r"\b(?:is|are)\b(?! (?:\w+ing|not|still|fine|good|done|ok|the|there|here|in the|too|so|a bit)\b)")
_STATES_FOR_ALL = pattern(rf"""
    {CLAUSE}(?:all|every|new) (?!(?:of|the|tests?|checks?|three|four|i)\b)(?:[\w./-]+ ){{1,5}}(?:is|are) (?!\w+ing\b)
""")
_NEW_CHOICE = pattern(rf"""
    \b(?:(?:use|using|switch(?:ing)? (?:\w+ ){{0,3}}?to|back to|mov(?:e|ing) (?:\w+ ){{0,3}}?to|replac\w+|drop|scrap
    |ditch
    |scratch|forget) (?!(?:an?|{_THIS_ONE}|me|main|master|about)\b)|instead of|after all|, not \w
    |(?:is|are) (?:now )?(?:fine|ok|okay|allowed|enough|\d)|(?:can|may) now|(?:is|are) now {_STYLE}|(?:rule|ban|limit)\b
    |(?:goes|go|runs?|lives?|stays?) (?:on|in|to|through) (?!{_THIS_ONE})|will (?:be|return|go)|(?:has|have) to be)
""")
_FAINT_CHANGE = re.compile(r"actually|instead|(?:is |are )?now|any ?more|(?:go back|back|moving) to|no more|came back")


@dataclass(frozen=True)
class Setting:
    """What the rest of the prompt says about a sentence."""

    announced: bool = False
    """It was introduced as a rule."""
    aside: bool = False
    """It was introduced as something to know."""
    revising: bool = False
    """The user is plainly changing their mind."""
    document: bool = False
    """It stands in a long text, where only a sentence that says how far it reaches is believed."""


def changes_mind(said: str, *, plainly: bool = False) -> bool:
    """Whether `said` signals a change of mind. A mere "actually" or "instead" does, but not `plainly`."""
    return any(not plainly or not _FAINT_CHANGE.fullmatch(cue) for cue in _CHANGE_OF_MIND.findall(said))


def faulted(said: str) -> list[str]:
    """The things that `said` finds fault with or throws out."""
    return [subject or thing for subject, thing in _FAULTED.findall(said)]


def without_markers(said: str) -> str:
    """`said` without the phrases that only say how long it holds or that it is a second thought."""
    return _SECOND_THOUGHT.sub("", LASTING.sub("", said))


def ruled_out(said: str) -> bool:
    """Whether `said` is asked, doubted, limited in time or somebody else's."""
    if (request := _POLITE_ORDER.match(said)) and LASTING.search(said):
        said = request[1]
    return any(cue.search(said) for cue in (_QUESTION, FOR_A_WHILE, _DOUBT, _HEARSAY))


def kind_of(typed: str, said: str, setting: Setting) -> Kind | None:
    """What a sentence lays down, if anything. `said` is the plain form of `typed`."""
    lasting = setting.announced or bool(LASTING.search(said))
    if setting.document and not (lasting or _SCOPE.search(said) or " decided " in said):
        return None
    kind: Kind
    if _DECIDED.search(said) or _CHOOSING.search(said) or _WILL_BE_NAMED.search(typed):
        kind = "decision"
    elif lasting or _RULE.search(said) or (not setting.document and _is_general(said, setting)):
        kind = "constraint"
    elif setting.revising and (_NEW_CHOICE.search(said) or _SCOPE.search(said) or _UNIVERSAL.search(said)):
        kind = "decision"
    else:
        return None
    return None if ruled_out(said) or (not lasting and _is_complaint(said)) else kind


def _is_general(said: str, setting: Setting) -> bool:
    """Whether `said` has both the form of a rule and reach beyond the task in hand."""
    described = _OBLIGATION.search(said) or _HABIT.search(said)
    if not described and not _ORDER.search(said):
        return bool(
            _STATES_FOR_ALL.search(said) or (_STATES.search(said) and _SCOPE.search(said) and len(said) < _SHORT)
        )
    if any(cue.search(said) for cue in (_SCOPE, _UNIVERSAL, _FIXED)):
        return True
    if described:
        # "By the way, the link should be blue" is one more wish for the task in hand.
        firm = not _WISH.search(said)
        return (firm and (setting.aside or " here" in said)) or bool(_KIND_OF_THING.search(said))
    return bool(_ORDER_FOR_A_KIND.match(said)) or (setting.aside and " the " not in said)


def _is_complaint(said: str) -> bool:
    """Whether `said` reports a fault. One that is given as the reason for a rule does not count."""
    claim = re.split(r" (?:because|otherwise|or else|or|since) |, (?:it|they|the|that) ", said)[0]
    return bool(_SYMPTOM.search(claim.rpartition(" so ")[2]))
