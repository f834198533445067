"""Whether a short reply takes up something lasting that the agent proposed."""

import re
import textwrap

from waggle.memory.lifting import cues
from waggle.memory.lifting.note import LONGEST_NOTE, SUBJECT_MARK, Lifted
from waggle.memory.lifting.offers import CHORE, Offer, offered
from waggle.memory.lifting.speech import Sentence, split
from waggle.memory.lifting.wording import pattern, phrases, plain, terms

_YES = r"""(?:yes|yeah|yep|yup|ya|ok|okay|k|sure|alright|all right|right|fine|good|great|perfect|cool|agreed|deal|hm+
    |fair enough|fair|then|well|so|thanks|nice|actually|ye|yea|aye|excellent|brilliant|lovely|exactly|ooh|oh|ah)"""
_TAKE = r"""(?:(?:lets|we will|i will|i would|i am|we are|we|i|just) )*(?:go(?:ing)? (?:with|for)|go|do|use|take|pick
    |choose|prefer|like|want|vote|stick with)"""
_PLACES = {"first": 0, "former": 0, "second": 1, "middle": 1, "third": 2, "fourth": 3, "last": -1, "latter": -1}
_PLACES |= {"1st": 0, "2nd": 1, "3rd": 2, "one": 0, "two": 1, "three": 2, "four": 3}
_OPENING = rf"(?:^|[.,;:!] | - )(?:{_YES},? )*(?:{_TAKE} )?(?:the )?"
_CLOSING = r"""(?= ?(?:[.,;:!)](?!\d)|$|- )| (?:it is|then|makes sense|works|for|but|with|since|because|and|suits
    |fits|wins|across|everywhere|as|obviously|all the way|sounds)\b
    | (?:is|sounds|looks|seems) (?:the )?(?:best|better|good|great|fine|right|ok|okay|perfect|cleaner|simpler|way)\b)"""
_POINTER = pattern(rf"""
    {_OPENING}(?:(?:option|approach|number|no\.|plan) ?#?(\w+)|[#(]?(\d|[a-f])|(first|second|third|fourth|last|middle
    |former|latter|1st|2nd|3rd)(?: one| option| approach| route| way| choice| idea| suggestion)?){_CLOSING}
""")
_NAMED = pattern(rf"{_OPENING}([\w.+#/@ -]{{2,40}}?)(?: (?:one|option|approach|route))?{_CLOSING}")
_ASSENT = pattern(rf"""
    ^(?:{_YES}\b[ ,.!]*)+(?:$|lets\W*$|switch|(?:and|but|set|make|use|start|we|go|do|lets (?:do|go|switch|move))\b)
    |^(?:\+1|👍|(?:yes|yeah|yep|yup|agreed)\b)|^(?:go|switch|move|ship it|done|deal|works|do|that will do)(?:[.,!]|$)
    |\b(?:sounds? (?:good|great|right|fine|reasonable|sensible|perfect|like (?:a|the) \w+)|makes sense|on board
    |fine by me|(?:works for|(?:fine|good|ok) (?:with|for)) (?:me|us)|love (?:it|that)|go (?:ahead|for it)
    |happy with (?:that|it)|(?:do|use|adopt|go with|take|build on|run with|roll with|follow) (?:it|that|this|your
    |what you)|agreed|approved|i (?:agree|accept|trust you|am in|like (?:it|that))|lgtm|convinced|sold|make it so
    |good (?:idea|call|plan)|that works|you are right|that is (?:what we|the (?:one|plan|way)|settled|decided)|that one
    |lock (?:it|that) in|make (?:that|it|this) (?:the|a|our))\b
""")
_REFUSAL = pattern(r"""
    ^(?:no|nah|nope|not|neither|none|wait|hold)\b|\b(?:do not (?:do|like|want|think)|not (?:now|that|convinced|sold)
    |rather not|instead|(?:let me|i will) think|but (?:no|not|first|use)|skip|i know|i saw|i see|leave it|park)\b
""")
_TRIAL = phrases(r"try|see (?:if|how|what)|both|first(?=[.,]|$)(?<!the first)(?<!^first)|explain|tell me|more about")
_NOT_A_CHOICE = phrases(r"""
    (?:found|are|see|spotted) (?:\w+ ){0,2}(?:issues|problems|bugs|failures|errors|files|causes)|next steps|steps|causes
    |failing|remaining|to-?do|left to do|(?:start|begin) with\?|first\?|unblock|workarounds?|layouts|colou?rs|names
    |titles|subject lines|wordings?|taglines?
""")
_LOCAL = phrases(r"here(?= instead)|this (?:function|method|line|loop|file|test|block|variable|query|call|component)")
_LABEL_MENTION = pattern(r"""
    (?:option |approach |\(|#|\b(?:with|pick|recommend|suggest|choose|towards?|is) )(\d|[a-f])
    (?=[).,;:]|$| (?:for|since|because|as|here|if|is)\b)
""")
_SPEAKER = pattern(r"""(?i)
    ^(?:I(?:['’]d| would)?(?: \w+ly)? (?:recommend|suggest|propose|go with|pick|choose)(?: that| we)?
    |My (?:recommendation|suggestion|pick|proposal)(?: is| would be|:)(?: to)?|I(?:['’]d| would)) (?=\S)
""")
_NAME = pattern(r"""
    [\w,:] `?(?!I\b|OK\b)[a-z]?[A-Z][\w.+#-]|^[A-Z]\w+ (?:would|is the|is an?|is what|handles|gives|does|has|builds
    |fits)|\b(?:use|using|recommend|suggest|with|[Aa]dopt|pick|switch(?:ing)? to) (?!(?:an?|the|that|this|it|we|you
    |\w+ing)\b)
""")
_GENERAL = phrases(r"""
    every\w*|all|each|always|never|across|throughout|\w+-wide|conventions?|standard\w*|policy|rule|from now on
    |going forward|default|stor(?:e|ing)|model(?:l?ing)?|treat(?:ing)?|version(?:ing)?|switch(?:ing)?|per|architecture
    |schema|pattern|(?:for|as) (?:the )?(?:\w+ )?[a-z]+[^su\W]s|single|separate
""")
_POINTS_BACK = pattern(r"""
    ^(?:it|that) is\b|\b(?:it|that|those|them|this|switch|move)\b\W*(?:$|(?:for|as|the|a|over)\b)
""")
_REPLACES = phrases(r"switch\w*|replac\w+|migrat(?:e|ing)|mov(?:e|ing) (?:\w+ ){0,4}?to|instead|convinced")
_LONGEST_REPLY = 300
_LONGEST_SUBJECT = 120


def accepted(sentences: list[Sentence], answer: str, question: str | None) -> Lifted | None:
    """The option or recommendation in `answer` that the user took. `question` is what they had asked."""
    reply = plain(" ".join(sentence.text for sentence in sentences[:2])[:_LONGEST_REPLY]).removeprefix("i think ")
    if not (_POINTER.search(reply) or _ASSENT.search(reply) or _NAMED.match(reply)):
        return None
    opening = split(reply)[0]
    if cues.ruled_out(opening) or _TRIAL.search(opening) or cues.FOR_A_WHILE.search(reply):
        return None
    offer = offered(answer)
    choice = _picked(reply, offer)
    if choice is None and _ASSENT.search(reply) and not _REFUSAL.search(reply):
        choice = _recommended(offer)
    if not choice or _is_one_off(plain(choice), offer):
        return None
    subject = _subject(offer, question)
    text = textwrap.shorten(_SPEAKER.sub("", choice), LONGEST_NOTE - len(subject), placeholder="…")
    revises = bool(_REPLACES.search(plain(f"{reply} {choice}")))
    return Lifted("decision", text + subject, accepted=True, revises=revises)


def _picked(reply: str, offer: Offer) -> str | None:
    """The option that `reply` points to by label, place or name."""
    options = list(offer.options.values())
    for pointer in _POINTER.finditer(reply):
        label = pointer[1] or pointer[2] or pointer[3]
        if label in offer.options:
            return offer.options[label]
        if label in _PLACES and -len(options) <= _PLACES[label] < len(options):
            return options[_PLACES[label]]
    name = _NAMED.match(reply)
    wanted = set(terms(name[1])) if name else set()
    named = [option for option in options if wanted and wanted <= set(terms(plain(option))[:6])]
    if len(named) == 1:
        return named[0]
    recommended = _recommended(offer) if wanted and not _REFUSAL.search(reply) else None
    return recommended if recommended and wanted <= set(terms(plain(recommended))) else None


def _recommended(offer: Offer) -> str | None:
    marked = [option for option in offer.options.values() if re.search(r"(?i)\((?:recommended|my pick)", option)]
    if marked:
        return marked[0]
    index = offer.recommendation
    if index is None:
        return None
    # A yes answers the last thing asked, and "shall I run the tests?" decides nothing.
    if offer.prose[-1].endswith("?") and CHORE.search(plain(offer.prose[-1])):
        return None
    sentence = offer.prose[index]
    said = plain(sentence)
    if offer.options and (label := _LABEL_MENTION.search(said)) and label[1] in offer.options:
        return offer.options[label[1]]
    if place := re.search(r"\bthe (first|second|third|last|former|latter)\b", said):
        return (
            _picked(place[1], offer) if offer.options else offer.prose[0] if place[1] in ("first", "former") else None
        )
    if sentence.endswith("?") and " or " in said:
        return None
    if sentence.endswith(":"):
        sentence = f"{sentence} {'; '.join(offer.options.values())}"
    elif index and (_POINTS_BACK.search(said) or (" it " in said and not _NAME.search(sentence))):
        sentence = f"{offer.prose[index - 1]} {sentence}"
    # Most advice is about the edit in hand. What lasts names a technology, or says how things are done in general.
    return sentence if _NAME.search(sentence) or _GENERAL.search(plain(sentence)) else None


def _is_one_off(choice: str, offer: Offer) -> bool:
    if cues.LASTING.search(choice) or re.search(r"\b(?:every|always|never)\b", choice):
        return False
    around = plain(" ".join([offer.lead_in, *offer.prose[-1:]])) if offer.options else ""
    return bool(
        CHORE.search(choice) or _LOCAL.search(choice) or cues.FOR_A_WHILE.search(choice) or _NOT_A_CHOICE.search(around)
    )


def _subject(offer: Offer, question: str | None) -> str:
    """What the choice was about, in the words of the list's lead-in or else of the user's question."""
    subject = offer.lead_in.rstrip(":")
    if len(terms(plain(subject))) < 4 and question:
        subject = "".join(split(question.strip()[:400].partition("\n")[0])[:1])
    elif len(terms(plain(subject))) < 2:
        return ""
    return f"{SUBJECT_MARK}{textwrap.shorten(subject, _LONGEST_SUBJECT, placeholder='…')})" if subject else ""
