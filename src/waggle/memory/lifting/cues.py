"""Whether one sentence lays down something lasting.

Some wordings settle it alone ("never commit to main"). Otherwise a sentence needs both the form of a rule (an order,
an obligation or a habit) and reach beyond the task in hand (a scope, a universal, or a sign that it is meant to be kept).
Doubt, a time limit, hearsay or a symptom rules it out. Every pattern reads `wording.plain` text.
"""

from waggle.memory.lifting.note import Kind
from waggle.memory.lifting.wording import CLAUSE, pattern, phrases

_PROJECT = r"""(?:repo|repository|monorepo|project|code ?base|crate|package|app|service|library|team|company|org|shop
    |workspace|site|product|firmware|stack|game|platform|backend|frontend|api|house|lab|cluster|pipeline|system)s?"""
_PRACTISED = r"""(?:stored|written|kept|named|prefixed|suffixed|generated|managed|pinned|edited|committed|done|handled
    |formatted|versioned|deployed|reviewed|squashed|merged|signed|encrypted|hashed|scoped|defined|declared|expressed
    |measured|tagged|wrapped|validated|built|cut|owned|used|logged|typed|tested|documented|spelled|modified|touched
    |capped|limited|represented|encoded|serialized|serialised|injected|accessed|checked in|rebased|licensed|vendored)"""
_STYLE = r"""(?:\w+[ _-]?case|utc|iso[ -]?8601|utf-?8|immutable|append-only|read-?only|idempotent|integers?|uuids?
    |plural|singular|metric|(?:british|american|us|uk) \w+|in (?:\w+ )?(?:english|cents|utc|\w*seconds|metres|meters))"""
# Verbs that say how people find things, not how they do them.
_EXPERIENCE = r"""(?:know|knew|see|saw|get|got|have|had|need|think|mind|seem|understand|care|notice|hear|forget|remember
    |hit|end|reach|receive|find|found|figure|manage|look|lose|miss|run into|struggle|wonder|feel|made|did|went|been|seen
    |ran|wrote|took|thought|said|worry|bother|actually|even|yet|quite|agree|like|fail|happen|work|gonna|going|again
    |the|an?|good|nice|fun|something|\w+(?<!e)(?<!emb)ed|\w{3,}ing)\b"""

LASTING = phrases(r"""
    from (?:now|here|today|this point) on(?:wards?| out)?|from now|(?:going|moving) forwards?|henceforth|for good
    |in (?:the )?future|for (?:the )?future|(?:all|any) future|as a (?:general )?rule|no exceptions?(?=[.,!]|$)
    |without exception|at all times|permanently(?=[.,!]|$)|non-?negotiable|not negotiable|under (?:no|any) circumstances?
    |(?:house|ground|standing|hard|golden|general|team|project|repo|new|firm|strict|company|one) (?:rule|policy)
    |(?:rule|policy|convention|standard|house style|constraint)s?(?: (?:here|(?:for|in|of|on) [\w ]{3,30}?))?(?=:)
    |(?:our|the|team|my) (?:\w+ )?(?:convention|policy|house style) is|(?:the|our|my) rule is
    |(?:rule|convention|policy|standard) (?:here|(?:in|for) this \w+) is|by (?:convention|policy)
    |(?:is|are) (?:the|our|a|company|team) (?:rule|convention|policy|standard|house style)|hard requirement
    |(?<=, )(?:ever|always|period|full stop)(?=[.,!]|$)|ever again|for as long as
""")
_DOUBT = phrases(r"""
    maybe|perhaps|might|probably|possibly|not sure|unsure|wonder\w*|i (?:guess|suppose|wish|suspect|doubt|bet|assume)
    |(?:thinking|thought) (?:about|of)|considering|tempted|leaning|what if|if we|if i|suppose|imagine|hypothetically
    |some ?day|one day|eventually|at some point|ideally|in theory|whether|would (?:be|have)|could|undecided|tbd|idk
    |(?:not|never|nobody has|nothing is) (?:yet )?(?:been )?(?:decided|settled|agreed|final|a rule|a decision)
    |(?:to|will|should) decide|debating|torn|used to|(?:last|old|previous) (?:job|company|team|project)|pretend
    |lol|lmao|haha\w*|jk|kidding|joking|kids|note to self|i think|do not know|apparently|supposedly
""")
FOR_A_WHILE = phrases(r"""
    for (?:right )?now|right now|for the (?:moment|time being|demo|day|rest of)|at the moment|yet|today|tonight|tomorrow
    |temporar(?:y|ily)|this (?:time|once|morning|afternoon|evening|week|weekend|sprint|moment)|(?:un)?till?(?! further)
    |for a (?:sec|second|minute|moment|bit|while)|just (?:to see|to test|to check|for|this)|while (?:i|we|you are)
    |(?:for|in|on|during) th(?:is|at) (?:one|\w+ (?:run|test)|run|pr|commit|task|ticket|change|session|test|demo|case
    |fix|pass|round|branch|function|file|script|diff|draft|step|part|query|experiment|spike|refactor|page|call|patch)
    |one-?off|throwaway|so i can|in the meantime|meanwhile|quick(?:ly)?|to start with|for starters|later
""")
_HEARSAY = pattern(r"""
    \b(?<!\bi )(?<!\bwe )(?<!legal )(?<!security )(?<!compliance )
    (?:says?|said|saying|claims?|suggests?|suggested|thinks|recommends?|complain\w*|insists|argues|wrote|tells me)\b
    |\b(?:according to|i (?:read|heard)|told me|you said|their (?:rule|policy|convention|team|repo))\b
""")
_SYMPTOM = phrases(r"""
    (?:is|are|keeps?) (?:\w+ )?(?:failing|crashing|broken|wrong|slow|flaky|missing|empty|stale|red|down|blank|off by)
    |fails|failed|failing|crash(?:es|ed)|hangs|times out|timing out|freezes|throws|for some reason|no idea|seems?
    |(?:does|do|did|is) not work\w*|a mess|weird|strange|why|currently|suddenly|since (?:the|yesterday|last)
    |(?:must|has to|have to) (?:be (?:the|why|something|an? (?:bug|race|typo))|have (?:been|\w+ed))|should (?:fix|work)
""")
_QUESTION = pattern(r"""
    \?\W*$|^(?:what|why|how|which|who|where|is|are|does|did|should|shall|would|any (?:idea|reason|chance))\b
    |^(?:do|can|could|will|have) (?:we|i|you|they)\b
""")
_POLITE_ORDER = pattern(r"^(?:can|could|would|will) you ")

_DECIDED = phrases(rf"""
    (?:we|i|team)(?: have| has| all| finally| just| already)* (?:decided|agreed|settled on|chose|chosen|opted|picked
    |standardi[sz]ed|landed on|committed to|voted|went with)
    |(?:decision|verdict|final (?:call|answer))(?: made)?(?=[:,]| is\b)|(?:decided|settled|agreed)(?=:| on\b| that\b)
    |(?:is|was|been) (?:decided|settled|final|locked in)|what we (?:agreed|decided)|made (?:the|a|my|our) (?:call|decision)
    |(?:we|i) (?:are|am|will be) (?:\w+ly |now |officially )?(?:going with|sticking (?:with|to)|standardi[sz]ing
    |adopting|staying (?:on|with)|committing to|settling on|going to use|going all in)
    |(?:we are|were|we will be) (?:now )?(?:switching|migrating|moving (?:\w+ ){{0,3}}?(?:to|off|away)|dropping|ditching
    |replacing|abandoning|retiring|going back to|done with|keeping)
    |(?:lets|we will|i will) (?:just )?(?:go with|stick (?:with|to)|standardi[sz]e|adopt|settle on|stay (?:on|with))
    |(?:lets|we will|we) (?:switch|migrate|go back)|we will (?:use|be using|host|store|deploy|target|support)|lets use
    |(?<=[\w+#] )(?<!what )(?<!where )(?<!how )(?<!as )(?<!way )(?<!think )(?<!sure )(?<!but )(?<!and )(?<!there )
    (?<!here )(?<!yes )(?<!whatever )it is(?: then)?(?=[.,!]|$)
    |{CLAUSE}(?:going with|go with|sticking with|stick with|standardi[sz](?:e|ing) on|switching to|moving to)
""")
_PLANNED = pattern(r"""
    \b(?:will|is going to|are going to) (?:all )?(?:use|live in|run on|go through
    |be (?:stored|encoded|written|hosted|built|handled|served|deployed|managed|done|versioned|kept|licensed))\b
    |\bwe are (?:using|on|targeting|building (?:\w+ )?(?:on|with|in))\b
""")
CHANGE_OF_MIND = phrases(r"""
    after all|chang(?:ed?|ing) (?:of |my |our |the )?(?:mind|plans?|heart|course)|on (?:second thoughts?|reflection)
    |(?:scratch|scrap|strike|forget|ignore) (?:that|what i said)|take (?:\w+ )?back|i was wrong|correct(?:ion| myself)
    |i know i said|no longer|any ?more|revers(?:e|ing|al)|overrul\w+|new (?:plan|rule|policy)|u-turn|rethought
    |(?:scrap|ditch|abandon|forget)(?:p?ing)?|dropping|switch(?:ing|ed)?|(?:moving|migrating|back) (?:to|off|away)
    |is (?:out|off|dead|gone)(?=[.,;!]|$)|was a mistake|relax\w*
""")

_RULE = pattern(rf"""
    (?:{CLAUSE}|\b(?:you|we|to|should|must) )(?:always|never(?: ever)?|do not ever),? (?!{_EXPERIENCE})
    (?![a-z]+[^su\W]s\b)[a-z]
    |\b(?:must|should|may|can|shall|will have to|are to|is to) (?:never|always|not ever|only ever)\b(?! (?:have|happen))
    |\b(?:is|are) (?:strictly |now )?(?:banned|forbidden|prohibited|off[ -]limits|mandatory|a no-go|frozen for)\b
    |\b(?:is|are) (?:always|never|only ever) (?:to be )?(?:{_PRACTISED}|{_STYLE}|allowed|by|via|through)\b
    |\b(?:we|you) (?:do not|only|no longer) (?:use|allow|support|accept|ship|deploy|commit|mock|store|hard-?code|merge
    |write|edit|expose|log|push|do|put|add|target|permit|release|import|rebase|squash|run)\b
    |\b(?:nobody|no one) (?:ever )?(?:edits|touches|pushes|commits|merges|deploys|may|should|is allowed)\b
    |\b(?:repo|project|codebase|shop|team|we) (?:is|are) (?:an? |strictly )?[\w.+#]+[ -](?:only|shop)\b
    |\bi (?:never|always|do not ever) want\b|{CLAUSE}(?:whenever|any ?time|every time|each time) you\b
    |{CLAUSE}we (?:use|follow|prefer|target|support|require|enforce|avoid|treat|squash|rebase|pin|deploy|indent|name
    |store|keep|version|ship|stick|stay|write|format|prefix|host|release)\b
    |{CLAUSE}(?:this|our|the(?: whole| entire)?) {_PROJECT} (?:only )?(?:uses|follows|targets|stays|sticks|supports)\b
""")
_ORDER = pattern(rf"""
    {CLAUSE}(?:do not (?!{_EXPERIENCE})|no (?!idea|problem|worries|need|luck|way|thanks|rush|clue|wait|i\b|it\b|that)
    |(?:only )?(?:use|prefer|avoid|keep|stick to|follow|treat|prefix|pin|store|name|indent|stop \w+ing|ask)\b|only \w
    |i (?:prefer|do not want)\b)
""")
_OBLIGATION = phrases(r"""
    must|ha(?:s|ve) to|(?:is|are) (?:required|not allowed|not permitted)|requires?|needs? (?:to|an?|two|at least)|should
    |may not|may only|shall
""")
_HABIT = pattern(rf"""
    \b(?:(?:go|goes|live|lives|belong|belongs|stay|stays) (?:only )?(?:in|into|inside|under|through|via|on|at|next to
    |behind|out of|below|alongside)|comes? from|follows?|uses?|(?:start|end)s? (?:with|on)|carr(?:y|ies)
    |gets? (?:an?|its|their|\w+ed)|(?:is|are) (?:all |always |never |only |now )?(?:{_PRACTISED}|{_STYLE})
    |do not (?:read|import|call|talk|touch|send|depend)|does not (?:send|collect|store) any)\b
    |{CLAUSE}we (?!{_EXPERIENCE}|are|were|will|can|do not|just|still|should|want|now)[a-z]
""")
_SCOPE = phrases(rf"""
    (?:in|for|on|across|throughout|within) (?:this|our|these|my|the (?:whole|entire)|any|every|all(?: our)?) {_PROJECT}
    |(?:across|throughout) the|(?:any|every)where|around here|\w+-wide|on (?:this|our) team|by default|in general
    |(?:all|any|every) new|new (?:code|\w+s) (?:are|go|get|use|must|should)
""")
_UNIVERSAL = pattern(rf"""
    {CLAUSE}(?:all|every|each|any|anything|everything|nothing)\b(?! (?:of (?:a|them|th)|good|right|done|time|i\b|the))
    |\b(?:for|in|on) (?:all|every|any)\b(?! (?:of|the|three|four|five|th[eo]se)\b)|\b(?:always|never|ever)\b
""")
ASIDE = pattern(r"""
    \b(?:btw|by the way|fyi|for the record|for reference|remember|keep in mind|bear in mind|heads[ -]up|so you know
    |reminder|important|for your (?:memory|notes)|to know|note that|note:|i told you|how many times)
""")
# A subject that names a kind of thing ("migrations", "our docs"), not one thing ("the migration").
_KIND_OF_THING = pattern(rf"""
    {CLAUSE}(?:our [\w ]{{2,30}}?|(?!(?:the|this|that|these|those|it|its|i|you|your|my|they|there|both|some|a|an|now
    |what|which|when|if|and|but|so|make|add|fix|check|lets)\b)
    (?:[\w./-]+ ){{0,2}}(?:[\w-]+[^s\W]s|code|money|config|data|logic|state|sql|copy|text|styling|access|documentation))
    [ ](?:here |only |all )?(?:are|is|go|goes|lives?|belongs?|stays?|follows?|uses?|must|ha(?:ve|s) to|comes? from|gets?
    |starts?|needs?|requires?|do not|carry)\b
""")
_FIXED = pattern(r"""
    \b(?:stays?|remains?) (?:at|on|in|inside|under|below|pinned)\b|\b(?:is|are) (?:auto-?)?generated\b
    |\bsource of truth\b|\bby hand\b|\bread-?only\b|\bbackwards?[ -]compatib|\bdirectly\b
""")
_CHOICE = pattern(r"\b(?:is|are|be|use|uses|using|to|for|with|on|instead)\b")


def ruled_out(said: str) -> bool:
    """Whether `said` is asked, doubted, limited in time or somebody else's."""
    if LASTING.search(said):
        said = _POLITE_ORDER.sub("", LASTING.sub("", said).rstrip("?")) if _POLITE_ORDER.match(said) else said
        said = said.replace("from today", "")
    return any(cue.search(said) for cue in (_QUESTION, FOR_A_WHILE, _DOUBT, _HEARSAY))


def kind_of(said: str, *, announced: bool, aside: bool, revising: bool, wary: bool) -> Kind | None:
    """What `said` lays down, if anything.

    `announced`: it was introduced as a rule. `aside`: as something to know. `revising`: the user is changing their mind.
    `wary`: it stands in a document, where only a sentence that says how far it reaches is believed.
    """
    kind = _kind(said, announced, aside, revising, wary)
    return None if kind is None or ruled_out(said) else kind


def _kind(said: str, announced: bool, aside: bool, revising: bool, wary: bool) -> Kind | None:
    lasting = announced or LASTING.search(said)
    if wary and not (lasting or _SCOPE.search(said) or " decided " in said):
        return None
    if _DECIDED.search(said):
        return "decision"
    if lasting or _RULE.search(said):
        return "constraint"
    if wary or _SYMPTOM.search(said):
        return None
    if _PLANNED.search(said):
        return "decision"
    obliged_or_habit = _OBLIGATION.search(said) or _HABIT.search(said)
    if obliged_or_habit or _ORDER.search(said):
        if aside or any(cue.search(said) for cue in (_SCOPE, _UNIVERSAL, _FIXED)):
            return "constraint"
        if obliged_or_habit and (_KIND_OF_THING.search(said) or (_HABIT.search(said) and " here" in said)):
            return "constraint"
    if revising and (_SCOPE.search(said) or _UNIVERSAL.search(said) or CHANGE_OF_MIND.search(said)):
        return "decision" if _CHOICE.search(said) or "," in said else None
    return None
