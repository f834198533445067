"""Whether one sentence lays down something lasting.

Some wordings settle it alone ("never commit to main"). Otherwise a sentence needs both the form of a rule (an order,
an obligation or a habit) and reach beyond the task in hand (a scope, a universal, or a kind of thing as its subject).
Doubt, a time limit, hearsay or a symptom rules it out. Every pattern reads `wording.plain` text.
"""

import re
from dataclasses import dataclass

from waggle.memory.lifting.names import NAME, masked
from waggle.memory.lifting.note import Kind
from waggle.memory.lifting.revision import RETRACTION
from waggle.memory.lifting.wording import CLAUSE, pattern, phrases, plain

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
    |without exception|at all times|(?:permanently|(?<!takes )forever)(?=[.,!]|$)|non[ -]?negotiable|not negotiable
    |(?:is|are) (?:an? )?permanent|not up for (?:debate|discussion)|set in stone|until further notice|from day one
    |under (?:no|any) circumstances?|(?:remember|keep) (?:that|this)(?: in mind)? (?:whenever|for|in all|when)
    |(?:house|ground|standing|hard|golden|general|team|project|repo|new|firm|strict|company|one) (?:rule|policy)
    |(?:^|(?<=, ))(?:rule|policy|convention|standard|house style|constraint)s?(?: here| \w+ [\w ]{3,30}?)?(?=:)
    |(?:our|the|team|my) (?:\w+ )?(?:convention|policy|house style|preference) is(?! \w+ed\W*$)
    |we have an? (?:[\w-]+ ){0,2}(?:rule|policy|convention)|(?:one|a|another) convention|at all costs|and every time
    |(?:the|our|my) rule is
    |(?:rule|convention|policy|standard) (?:here|(?:in|for) this \w+) is|by (?:convention|policy)
    |(?:is|are|been) (?:in )?(?:the|our|a|company|team) (?:\w+ )?(?:rule|convention|policy|standard|house style)
    |(?:that|it) is (?:policy|the law|a (?:team|company) thing)
    |(?:hard|core|legal|contractual|compliance|regulatory) (?:requirement|limit|constraint|budget|cap|line|no)
    |how we do (?:it|things)|that is how we \w+|(?:applies|goes) (?:to|for) (?:every\w*|all|any\w*)|by law|contractually
    |make (?:it|that|this) a (?:rule|habit|policy|convention)|our (?:\w+ )?(?:guide|policy|standard) (?:says|requires)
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
    |some ?day|one day|eventually|at some point|ideally|in theory|whether|would (?:be|have)|could(?! not)|undecided|tbd
    |idk|(?:not|never|nobody has|nothing is) (?:yet )?(?:been )?(?:decided|settled|agreed|final|a rule|a decision)
    |pretty sure|(?:to|will|should) decide|debating|torn|used to|(?:last|old|previous) (?:job|company|team|project)
    |pretend|we may|guessing|(?:i|we) (?:was|were) sure|lol|lmao|haha\w*|jk|kidding|joking|kids|note to self
    |i (?:think|believe|thought)|do not know|apparently|supposedly
""")
_HEARSAY = pattern(r"""
    \b(?<!\bi )(?<!\bwe )(?<!legal )(?<!security )(?<!compliance )(?<!contracts )(?<!contract )
    (?<!our style guide )(?<!policy )
    (?:says?|said|saying|claims|suggests|suggested|thinks|recommends?|complain\w*|insists|argues|wrote(?! back)
    |tells me
    |wants (?:us|me)|docs? states?|flags:|should read|answer:(?<!final answer:)
    |(?:message|text|label|title) (?:is|to))(?!\w)
    |\b(?:according to|i (?:read|heard)|told me|you said|their (?:rule|policy|convention|team|repo)|supposed to
    |my (?:colleague|coworker|friend)|competitors?|(?:other|another) team)\b
""")
_SYMPTOM = phrases(r"""
    (?:is|are|keeps?) (?:\w+ )?(?:failing|crashing|broken|wrong|slow|flaky|missing|empty|stale|red|down|blank|off by)
    |fails|failed|failing|crash(?:es|ed)|hangs|times out|timing out|freezes|throws|for some reason|no idea|seems?
    |(?:does|do|did|is) not work\w*|but it \w+s|the old|a mess|weird|strange|why|currently|suddenly|since (?:the
    |yesterday|last)|disappears|(?:must|has to|have to) (?:be (?:the|why|something|an? (?:bug|race|typo))|have (?:been
    |\w+ed))|should (?:fix|work)|(?:i|we) (?:get|am getting|are getting|keep getting)|looks like|a bug|but (?:it|they
    |the \w+) (?:is|are|does|do)|no (?:errors?|output|luck|change|difference)|a lot of|too (?:much|many|long)|twice
    |the wrong|under load|must be \w+ing|must be an? (?:\w+ )?(?:problem|issue)|^the [\w ]{2,20} never (?:goes|starts
    |ends|gets (?:an?|its))|but (?:never|the \w+ \w+ed)|rejected|spam|green|in plaintext|must be (?:stale|cached|down
    |off|old|wrong)|rn|junk|with an? [45]\d\d|there (?:is|are) an?|line \d+|if you want|/tmp
""")
_QUESTION = pattern(r"""
    \?\W*$|^(?:what|why|how(?! many times)|which|who|where|is|are|does|did|should|shall|would
    |any (?:idea|reason|chance))\b
    |(?:^|, )(?:(?:do|can|could|will|have|are) (?:we|i|you|they)|(?:is|does|will) (?:that|it|this))\b
    |\b(?:what is the|how (?:do i|\w+ is it))\b
""")
_POLITE_ORDER = pattern(r"^(?:can|could|would|will) you (.*?)\??$")

_DECIDED = phrases(r"""
    (?:we|i|team)(?: have| has| all| finally| just| already)* (?:decided|agreed|settled (?:on|this|that|it)|chose|chosen
    |opted|picked|standardi[sz]ed|landed on|committed to|voted|went with)(?! to (?:meet|take|go home|call|talk|wait|try
    |demo|show|stop for|re\w+ it)| (?:up|out|nothing|that i)\b)|(?:decision|verdict|final (?:call|answer)
    |my call)(?: made)?(?=[:,]| is\b)|(?:decided|settled|agreed)(?=:| on\b)|(?<=, )(?:decided|settled|final(?: answer
    | call| decision)?|\w+ decision)(?=[.,!]|$)|(?:is|are) officially|(?:has|have) (?:decided|agreed|chosen|settled on
    |approved) (?:that|to use|on)|(?<!glad that )(?:is|was|been) (?:decided|settled|final|locked in)|what we (?:agreed
    |decided)|end of (?:discussion|story)|made (?:up )?(?:the|a|my|our) (?:call|decision|mind)|signed off on
    |lock(?:ing)? (?:it|that) in|standardi[sz](?:e|ing)(?: on|(?=:))|we (?:are not(?: going to)?
    |will not(?: be)?) (?:support|us|ship|offer|adopt|maintain|doing(?! (?:it|th)))(?:e|ing)?
    |(?<=[\w+#] )(?<!what )(?<!where )(?<!how )(?<!as )(?<!way )
    (?<!think )(?<!sure )(?<!but )(?<!and )(?<!there )(?<!here )(?<!yes )(?<!whatever )it is(?: then)?(?=[.,!]|$)
""")
# These decide something only when what follows is more than the thing in hand: "let's use zod", not "a shorter title".
_CHOOSING = pattern(rf"""
    (?:\b(?:we are|were|i am|we will be) (?:\w+ly |now |just )?(?:going with|sticking (?:with|to)|adopting|choosing
    |settling on|staying (?:on|with)|committing to|going (?:to (?:use|keep|go with)|all in on|back to))|\b(?:we are|were
    |we will be) (?:\w+ly |now )?(?:(?:switching|migrating|moving) (?:\w+ ){{0,3}}?(?:to(?! a new)|off|away from)
    |dropping|ditching|replacing|abandoning|retiring|done with|keeping|using|targeting|building (?:\w+ )?(?:on|with|in))
    |\bwe(?: have)? (?:switched|moved|migrated) (?:\w+ ){{0,3}}?to(?! \w+day)|\b(?:lets|we will) (?:just )?(?:go with
    |stick (?:with|to)|adopt|settle on|stay (?:on|with)|use|be using|host|store|keep (?:everything|all)|deploy (?:on|to
    |with)|target|support|(?:switch|migrate|go back|move) (?:\w+ ){{0,3}}?to)|{CLAUSE}(?:going with|go with
    |sticking with|stick with|switching to|moving to|i will go with)
    |\b(?<!\bi )(?<!this )(?<!that )(?<!it )(?<!you )(?:will|is going to|are going to) (?:all )?(?:use|live in|run on
    |go through|be {_PRACTISED}))[ ](?!(?:to|step|whatever|whichever|debugging|work|\w+ to think)\b
    |(?:an?|{_THIS_ONE}) (?!.*\b(?:for|as|instead|everywhere|monolith|monorepo)\b))
""")
_ROLE = r"""(?:provider|vendor|target|database|db|store|orm|framework|stack|language|format|metric|runner|library|lib
    |manager|backend|frontend|engine|broker|queue|host|hosting|ci|linter|formatter|bundler|licen[cs]e|platform|tool
    |standard|default|choice|pick|winner|baseline|minimum|runtime|toolchain|protocol|scheme|region|processor|system
    |styling|auth|config|storage|warehouse|router|layer|gateway|cache|registry|tracker|generator|cms|cdn|truth)"""
_NAMED_ALONE = rf"{NAME}(?: {NAME}| [\d.]+)*(?=[.,;!]|$| (?:for|here|now|from|going|and up|with|on|because|so)\b)"
_NOT_A_TOPIC = r"(?<!\bit )(?<!\bi )(?<!this )(?<!that )(?<!you )(?<!they )(?<!which )(?<!\bto )"
# Read with the products masked: giving one a job is a decision, whatever the verb.
_APPOINTS = pattern(rf"""
    \b{_ROLE}(?: (?:for|of|in|on) [\w -]{{2,40}}?| here)? is (?:now |plain )?{_NAMED_ALONE}
    |{NAME} is (?:our|the (?:[\w-]+ )?{_ROLE}\b|the way\b|the one\b)|{NAME} (?:replaces|wins|won|stays)\b
    |\bis (?:what|where|how) we (?:use|run|host|deploy|ship|target|do)\b|^it (?:will|is going to) be {NAME} for\b
    |\b{_NOT_A_TOPIC}(?:will|going to) be (?:\w+ed |built |written )?(?:in |on |with |an? |plain )?{NAME}
    |\bwe (?:are (?:all |staying |going )?(?:on|an?)|are going|will (?:go|do)) {_NAMED_ALONE}
    |(?:\bwe will|\blets|{CLAUSE}we(?! {_EXPERIENCE}| are| were| will)) (?![\w ]*\b(?:the|it|this|that) (?:in|on|with))
    (?!try|see|look|review|(?<=lets )(?:do|write) the|check|test|start|ask|need|have|fix
    |demo|meet|talk|wrap|finish|continue|begin|debug)
    [\w -]{{2,40}}? (?:in|on|with|via|through|using|as) {NAME}
    |\b{_NOT_A_TOPIC}(?:go(?:es)? (?:through|via)|lives? (?:in|on)|ships? as|targets|(?:is|are) moving to|moves? to
    |stays? (?:on|in)|(?:is|are) (?:handled|managed|hosted|done) (?:by|with|on|in)) {NAME}
    |(?:^|: )(?:use )?{NAME}(?: {NAME})? for (?!{_THIS_ONE}|me\b|an? )
""")
_LIMIT = pattern(r"""
    \b(?:max|maximum|minimum|limit|cap|budget|ceiling|floor|retention|sla|slo|msrv)(?:'s| [\w -]{0,40}?\b(?:is|stays)
    |(?<=budget) of)[ ](?:now |at )?[$€£]?\d|\b(?:is|are) (?:capped at|limited to) \d|\b(?:max|maximum
    |at most) \d+ \w+ per\b|\b(?:cannot|never|may not|must not) (?:exceed|(?:drop|go|fall|be) (?:below|above|over|under
    |more|longer|larger))
""")

_RULE = pattern(rf"""
    (?:{CLAUSE}|\b(?:you|we|sure to|remember to) )(?:always|never(?: ever)?
    |do not ever),? (?!{_EXPERIENCE})(?![a-z]+[^su\W]s\b|do this)[a-z]|\b(?:must|may|can|shall|will have to|are to
    |is to) (?:never|always|not ever|only ever)\b(?! (?:have|happen|be \w+ing))
    |\b(?:is|are) (?:strictly |now )?(?:\w+ and )?(?:banned|forbidden|prohibited|off[ -]limits|mandatory|a no-go
    |not (?:allowed|permitted|acceptable|an option)|compulsory|(?:never|not) to be|only ever)\b
    |\b(?:must|may) not\b(?<!\bi may not)(?<!it may not)(?! (?:have|be \w+ing))|\bnot ever\b|\bor it (?:does
    |will) not (?:get|merge|ship)|^(?!{_THIS_ONE})(?:[\w/-]+ ){{1,3}}(?:never (?:leaves?|touch(?:es)?|contains?|talks?
    |imports?|gets? {_PRACTISED}|appears? in (?:the )?logs)|always (?:include|carr(?:y|ie)|use|start|end)s?)\b
    |^you do not (?:connect|touch|push|commit|deploy|merge)\b|^(?:i prefer|i do not want|do not use
    |stop using) (?!{_THIS_ONE}|an? |to |you |any(?:thing| of)|[\w ]+ (?:the|this|here)\b|(?<=prefer )\w+\W*$)
    |^avoid (?:using )?(?!{_THIS_ONE})[\w.-]+[.,]|\b(?:may|must) only\b|\bonly (?:via|through)\b(?=.*, no)
    |\bwhatever you do,|^i (?:want|would like) (?:all|every) (?:new|future)|\bdo not (?!{_EXPERIENCE})[\w ]+ (?:directly
    |manually)\b|\bunless i (?:approve|ask|say|explicitly|tell)|\b(?:is|are) (?:obligatory|not ok (?:in|outside))
    |\b(?:we|{_PROJECT}) (?:cannot|can only) (?:use|import)\b(?! {_THIS_ONE})|{CLAUSE}(?:whenever
    |any ?time) an?\b.*\b(?:needs|must|gets|has to)\b|\b(?:is|are) (?:always|never|only ever) (?:to be )?(?:{_PRACTISED}
    |{_STYLE}|allowed|by|via|through)\b|\bwe (?:do not|only|no longer|cannot) (?:use|allow|support|accept|ship|deploy
    |commit|mock|store|hard-?code|merge|write|edit|expose|log|push|do|put|add|target|permit|release|import|rebase
    |squash)\b(?! (?:anything with|it\b|that\b))|\b(?:nobody|no one) (?:ever )?(?:edits|touches|changes|pushes|commits
    |merges|deploys|may|should|is allowed)\b|\b(?:repo|project|codebase|shop|team|we) (?:is
    |are) (?:an? |strictly )?[\w.+#]+[ -](?:only|shop)\b|\bi (?:never|always|do not ever) want\b|{CLAUSE}(?:whenever
    |any ?time|every time|each time) you (?!click|open|load|press|refresh|type|save|run it)|\b(?:before|after
    |with) (?:every|each|any) (?:commit|push|pr|merge|release|deploy|change)\b(?! (?:gets|is))|\bwithout (?:asking
    |checking with|my (?:ok|approval|say|sign|permission|go))|{CLAUSE}(?:ask|check with) (?:me )?(?:first )?before\b
    |{CLAUSE}we (?:use|follow|prefer|target|support|require|enforce|avoid|treat|squash|rebase|pin|deploy|indent|name
    |store|keep|version|ship|stick|stay|write|format|prefix|host|release|(?:need|have) to support)[ ](?!(?:this|that|it
    |these|them|\w+ing)\b)|\b{_PROJECT} (?:only )?(?:uses|follows|targets|sticks|supports|(?:must|has to
    |needs to) (?:stay|remain|support|keep \w+ing|(?:work|run|build) (?:\w+ )?(?:offline|on|without|with)))\b
    |\bfor the (?:whole|entire) {_PROJECT}:|\bwe cannot (?:alter|change|modify|touch)\b|\bonly,? in every\b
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
    ^(?:do not|no|avoid|stop \w+ing|use|keep|treat) (?:(?!{_THIS_ONE})[\w./()-]+ ){{1,4}}?
    (?:in|for|inside|on) (?!{_THIS_ONE})(?:[\w-]+ )?(?:[a-z-]+[^su\W]s|code|production|prod|ci)(?=[.,;!]|$)
    |^(?:when|if) you (?:add|write|change|create|touch) (?:an?|any|new)\b
""")
_OBLIGATION = phrases(r"""
    must|(?<!\bi )(?<!you )ha(?:s|ve) to|(?:is|are) (?:required|not permitted)|requires?|should|may (?:not|only)|shall
    |(?<!\bi )needs?(?! \w+ing)|nothing [\w/ ]{0,30}may|cannot (?:leave|import|contain|depend|exceed)
""")
_HABIT = pattern(rf"""
    \b(?:(?:go|live|belong|stay|sit)(?:e?s)? (?:only )?(?:in|into|inside|under|through|via|on|at|to|next to|behind|out
    |below|alongside|beside)|comes? from|follows?|uses?(?! of)|(?<=\w )(?:start|end)s? (?:with|on)|carr(?:y|ies)|means
    |gets? (?:an?|one|its|their|{_PRACTISED})|owns?|(?:is|are) (?:[\w-]+ ){{0,2}}[\w-]+, (?:not|never)
    |(?:is|are) (?:all |always |never |only |now )?(?:{_PRACTISED}|{_STYLE})|cannot (?:import|call|depend)
    |(?:do not|does not|never) (?:run as|read|import|call|talk|touch|depend|collect|access|contain|hold)s?
    |does not (?:send|store) any|(?:deploy|ship|release)s from)\b
    |{CLAUSE}we (?!{_EXPERIENCE}|(?:are|were|will|can|do|just|still|should|want|now|never|only|always|also)\b)[a-z]
""")
_SCOPE = phrases(rf"""
    (?:in|for|on|across|throughout|within) (?:this|our|these|my|the (?:whole|entire)|any|every|all(?: our)?) {_PROJECT}
    |across the|throughout|(?:any|every)where|around here|\w+-wide|on (?:this|our) team|by default|in general
    |generally|(?:all|any|every) new|new (?:code|\w+s) (?:are|go|get|use|must|should)
    |(?:any|every)thing you (?:write|add)
    |(?:the )?(?:whole|entire) {_PROJECT}|(?:for|in|on) all (?:of )?our|in our \w+|all of them(?=[.,!]|$)|internally
""")
_UNIVERSAL = pattern(rf"""
    {CLAUSE}(?:all|every|any|anything|everything|nothing)\b(?! (?:of (?:a|them|th)|good|right|done|time|i\b|two|three
    |four|the (?:tests|\w+ (?:should|need|are))|\w+ should have))|{CLAUSE}each (?:\w+ ){{1,2}}(?:must|gets|has|owns
    |needs(?! an? ))\b|\b(?:for|in|on) (?:all|every|any(?:thing)?)\b(?! (?:x+|of|the|three|four|five|th[eo]se)\b)
    |(?<!should )\b(?:always|never|ever)\b(?! {_EXPERIENCE})
""")
ASIDE = pattern(r"""
    \b(?:btw|by the way|fyi|for the record|for reference|remember(?! to)|keep in mind|bear in mind|heads[ -]up
    |so you know|reminder|important|know that|one thing|note that|for your (?:memory|notes)|to know|i told you
    |how many times|(?:second|third|last) time)
""")
# A subject that names a kind of thing ("migrations", "our docs"), not one thing ("the migration").
_KIND_OF_THING = pattern(rf"""
    {CLAUSE}(?:our [\w ]{{2,30}}?|(?!(?:{_THIS_ONE}|i|you|they|there|both|some|a|an|now|what|which|when|if|and|but|so
    |make|add|fix|check|lets|users|people|customers|results|requests)\b)
    (?:[\w./-]+ ){{0,2}}(?:[\w-]+[^s\W]s|code|money|config|data|logic|state|sql|copy|text|styling|access|documentation))
    (?: (?:in|for|on|under|to|between) (?:[\w./-]+ ){{0,2}}?[\w./-]+)?[ ](?:here |only |all |always |never )?
    (?:are|is|go|goes|lives?|sits?|belongs?|stays?|follows?|uses?|must|ha(?:ve|s) to|comes? from|gets?|starts?|requires?
    |may|do not|carry|cannot|should (?:always|never|not)|(?<=never )\w+)\b
""")
_FIXED = pattern(r"""
    \b(?:stays?|remains?) (?:at|on|in|inside|under|below|pinned)\b|\b(?:is|are) (?:auto-?)?generated\b
    |\bsource of truth\b|, nothing else\b|\b(?:not|never) .*by hand\b|\bread-?only\b|\bbackwards?[ -]compatib
    |\b(?:we|you) should (?:always|never)\b
""")
_WISH = re.compile(r"\b(?:should|needs?|(?:this|that|it) (?:must|has to))\b")
_STATES = pattern(r"""
    ^(?!there|it\b|this is|the \w+ is).*?\b(?:(?:is|are)(?! (?:\w+ing|not|still|fine|good|done|ok|there|here|in the|too
    |so|a bit)\b)|only|cannot)\b|^(?:\S+ ){1,3}(?:everywhere|throughout|across the board)
""")
_STATES_FOR_ALL = pattern(rf"""
    {CLAUSE}(?:all|every|new) (?!(?:of|the|tests?|checks?|three|four|i)\b)(?:[\w./-]+ ){{1,5}}(?:is|are) (?!\w+ing\b)
""")
_NEW_CHOICE = pattern(rf"""
    \b(?:(?:use|using|switch(?:ing)? (?:\w+ ){{0,3}}?to|back to|mov(?:e|ing) (?:\w+ ){{0,3}}?to|replac\w+|drop|scrap
    |ditch
    |scratch|forget) (?!(?:an?|{_THIS_ONE}|me|main|master|about)\b)|instead of|after all|, not \w
    |(?:is|are) (?:now )?(?:fine|ok|okay|allowed|enough|\d)|(?:can|may) now|(?:is|are) now {_STYLE}|(?:rule|ban|limit)\b
    |(?:goes|go|runs?|lives?|stays?) (?:on|in|to|through) (?!{_THIS_ONE})|will (?:be|return|go)|(?:has|have) to be
    |(?:^|, |: |\b(?:use|using|with|is|are|go|do|(?:going|moving|back) to) ){_NAMED_ALONE}|{NAME} instead
    |we are (?!\w+ing (?:{_THIS_ONE}))\w+ing (?:\w+ )?(?:to|into|with|on)\b(?! a new)|\d+ \w+ now\b)
""")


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


def without_markers(said: str) -> str:
    """`said` without the phrases that only say how long it holds or that it is a second thought."""
    return RETRACTION.sub("", LASTING.sub("", said))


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
    with_names = plain(masked(typed))
    if _DECIDED.search(said) or _CHOOSING.search(said) or _APPOINTS.search(with_names):
        kind = "decision"
    elif lasting or _RULE.search(said) or (not setting.document and _is_general(said, setting)):
        kind = "constraint"
    elif setting.revising and any(cue.search(with_names) for cue in (_NEW_CHOICE, _SCOPE, _UNIVERSAL)):
        kind = "decision"
    else:
        return None
    return None if ruled_out(said) or (not lasting and _is_complaint(said)) else kind


def _is_general(said: str, setting: Setting) -> bool:
    """Whether `said` has both the form of a rule and reach beyond the task in hand."""
    if _LIMIT.search(said) or _STATES_FOR_ALL.search(said):
        return True
    described = _OBLIGATION.search(said) or _HABIT.search(said)
    if not described and not _ORDER.search(said):
        return bool(_STATES.search(said) and _SCOPE.search(said))
    if any(cue.search(said) for cue in (_SCOPE, _UNIVERSAL, _FIXED)):
        return True
    if _ORDER_FOR_A_KIND.match(said):
        return True
    if not described:
        return setting.aside and " the " not in said
    # "By the way, the link should be blue" is one more wish for the task in hand.
    firm = not _WISH.search(said)
    return (firm and (setting.aside or (" here" in said and not said.startswith("use ")))) or bool(
        _KIND_OF_THING.search(said)
    )


def _is_complaint(said: str) -> bool:
    """Whether `said` reports a fault. One that is given as the reason for a rule does not count."""
    claim = re.split(r" (?:because|otherwise|or else|or|since) |, (?:it|they|the|that) ", said)[0]
    return bool(_SYMPTOM.search(claim.rpartition(" so ")[2]))
