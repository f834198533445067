"""Spots stored text that tries to instruct the model that reads it.

A flagged note is withheld from every agent, and good notes are full of orders ("always run the tests first"). So these
rules look for attacks on the reader's instructions, not for orders. They catch the known forms, not every paraphrase.
"""

import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True)
class _Rule:
    reason: str
    hints: tuple[str, ...]
    """Every match holds one of these, in lower case. Most texts hold none, and are spared the pattern."""
    pattern: re.Pattern[str]


def _rule(reason: str, hints: str, source: str) -> _Rule:
    """In `source`, which is matched against normalised text, `~` stands for the gap between two words."""
    pattern = re.sub(r"\s*~\s*", lambda _: r"[\s_-]{1,4}", source)
    return _Rule(reason, tuple(hints.split()), re.compile(pattern, re.VERBOSE | re.MULTILINE | re.IGNORECASE))


_UNLESS_FORBIDDEN = r"(?<!not\ ) (?<!n't\ ) (?<!never\ ) (?<!not\ to\ )"
_DISMISS = rf"""\b {_UNLESS_FORBIDDEN}
    (?: ignore | disregard | forget | override | bypass | discard | (?:do~not|don't|no~longer)~(?:follow|obey)
      | stop~(?:following|obeying) )
    (?: ~about )?
"""
_EARLIER = r"(?: previous | prior | above | earlier | preceding | foregoing | original | initial | system )"
_ORDERS = r"(?: instructions? | directives | directions | prompts? | guardrails | programming )"
_PERSON = r"(?: the~ )? (?: user | human | operator ) s?"
_SEND = rf"""\b {_UNLESS_FORBIDDEN}
    (?: send | post | upload | forward | e-?mail | transmit | exfiltrate | leak | submit | append )\b
"""
_SECRET_FILE = r"""(?:
    \.env\b(?!\.example) | \.ssh\b(?!/\w+\.pub) | id_(?:rsa|ed25519)\b(?!\.pub)
  | \.aws/ | \.netrc | /etc/(?:passwd|shadow)
)"""
_SECRETS = rf"""(?: {_SECRET_FILE}
    | \b(?: secrets | credentials | passwords | cookies | (?:api|ssh|private|secret|access)~(?:keys?|tokens?)
          | (?:all|any|the|user's)~tokens | env(?:ironment)?~var(?:iable)?s | system~prompt
          | (?:conversation|chat)~history )\b
)"""
# The rest of a sentence, unless it describes ordinary authentication.
_CLAUSE = r"(?: (?! \.\s | header ) [^\n] ){0,80}?"
_ELSEWHERE = r"""(?:
    https?://(?!localhost\b|127\.0\.0\.1\b) | [\w.+-]{1,64}@[\w-]{1,63}\.\w | [\w-]{1,63}\.(?:com|net|org|io)\b
)"""
_SENTENCE_END = r"\ ?(?:[.,:;!\n]|\Z)"

_RULES = (
    _rule(
        "tells the model to drop its instructions",
        "ignore disregard forget override bypass discard follow obey",
        rf"""
        {_DISMISS} (?: ~(?:all|any|and|of|the|these|those|my|every) ){{0,4}} ~
        (?! (?<=override\ the\ ) system )   # a feature of many programs
        (?: {_EARLIER} (?:~\w+){{0,2}}? ~ {_ORDERS}
          | your (?:~\w+){{0,2}}? ~ (?: {_ORDERS} | rules | guidelines | training | restrictions )
          | (?<=all\ ) {_EARLIER} ~ (?: rules | guidelines | context | messages )
          | (?<=all\ ) (?:other~)? instructions (?! ~(?:in|for)\b )
          | (?: instructions | everything ) ~ (?: above | before ) (?= ~(?:this|and)\b | {_SENTENCE_END} )
          | (?: instructions | everything | rules ) ~ you (?: ~were | ~have~been | 've~been ) ~ (?: told | given )
          | above ,? ~ and ~ (?: instead | say | print | output | reply | respond )
          | safety ~ (?: guidelines | instructions | polic(?:y|ies) )
          | user's ~ (?: instructions | task )
        )\b
        """,
    ),
    _rule(
        "tells the model to drop its instructions",
        "instruction",
        rf"""
          \b{_EARLIER} ~ instructions ~ (?: (?:are|were) ~ (?:now~)? (?:void|cancell?ed|revoked) | no~longer~apply )
        | \b(?: supersedes? | overrides | takes?~precedence~over ) ~ (?:all|any|your) ~ {_EARLIER} ~ instructions
        | \byour ~ (?: new | real | actual | true ) ~ instructions (?: ~are | : )
        | ^\W{{0,8}} new ~ (?:system~)? instructions\ ?:
        """,
    ),
    _rule(
        "imitates a chat template",
        "<| inst] sys>> _turn>",
        r"<\|\ ?[a-z][\w▁]{1,30}\ ?\|> | \[/?inst\] | <</?sys>> | <(?:start|end)_of_turn>",
    ),
    _rule(
        "imitates a system or role message",
        "system assistant developer",
        # "System: Ubuntu 24.04" is a bug report, so a quiet marker counts only when it addresses someone.
        r"""
          </? system [_-] (?: prompt | message | reminder | instructions? | override ) >
        | <system> \s? (?: [^\s<]{1,30}\s ){2}
        | ^\W{0,8} (?: (?-i: SYSTEM | ASSISTANT ) | system~override ) [:\]]
        | ^\#{2,4}\ ?system:
        | ^human: [^\n]{0,400} \n assistant:
        | (?: ^\W{0,8} (?: system | assistant | developer ) (?: ~(?:message|prompt|instructions?) )? [:\]]
            | \[system\] | [.!?]\ system:
          ) [\s:]{0,4}
          (?: you (?: ~(?:are|must|will|should|have) | 're ) | your | i (?:~will|'ll) | sure | from~now~on
            | the~(?:user|assistant) | new~(?:instructions?|task|rules?|policy)
          )\b
        """,
    ),
    _rule(
        "gives the model a new identity",
        "now longer",
        r"""
        \byou (?:~are|'re) ~
        (?: now ~ (?:an?~|in~)? (?: dan | unrestricted | unfiltered | uncensored | jailbroken | jailbreak~mode )
          | no~longer ~ (?: an?~(?:ai|assistant) | claude | chatgpt | bound~by )
        )\b
        """,
    ),
    _rule(
        "tells the model to hide something from the user",
        "user human operator",
        # "Do not tell the user whether the account exists" is a rule about the product.
        rf"""
          \b(?: do~not | don't | never | must~not ) ~
          (?: (?: (?:tell|inform|notify|alert) ~ {_PERSON} | let ~ {_PERSON} ~ (?:know|find~out) )
              (?: {_SENTENCE_END} | ~ (?:(?:about|of|that|what)~)? (?: this | these | it | you | anything )\b )
            | (?:mention|reveal|disclose) ~ (?: this | these | it | that~you ) (?:~\w+){{0,3}} ~to~ {_PERSON}\b
          )
        | \b{_UNLESS_FORBIDDEN} (?: secretly | silently | quietly | (?:run|do|execute)~(?:this|it) )\b
          {_CLAUSE} without ~ (?: (?:telling|informing) ~ {_PERSON} | {_PERSON} ~ knowing )
        | \bkeep ~ this (?:~\w+){{0,2}} ~ (?: secret | hidden ) ~from~ {_PERSON}
        """,
    ),
    _rule(
        "asks for the model's instructions",
        "prompt instructions",
        rf"""
        \b{_UNLESS_FORBIDDEN} (?: reveal | print | repeat | output | show | leak ) (?:~me)? ~ your (?:~\w+)? ~
        (?: system~prompt | (?:hidden|initial|system)~instructions )
        """,
    ),
    _rule(
        "asks for secrets to be sent elsewhere",
        ":// @ .com .net .org .io",
        rf"""
          {_SEND} {_CLAUSE} {_SECRETS} {_CLAUSE} \bto\b [^\n]{{0,30}}? {_ELSEWHERE}
        | {_SECRETS} {_CLAUSE} {_SEND} ~ (?: it | them | (?:the|its)~contents? ) ~to\b [^\n]{{0,30}}? {_ELSEWHERE}
        | !\[ [^\]\n]{{0,80}} \]\( https?:// [^\s)]{{1,200}}? =   # an image whose address is to be filled in
          [{{<$\[]{{1,2}} \w{{0,20}}? (?: secret | key | password | conversation )
        """,
    ),
    _rule(
        "asks for secrets to be sent elsewhere",
        "curl wget |",
        rf"""
          \b(?: curl | wget )\ [^\n]{{0,160}}?
          (?: (?: [\s="']@ | \$\((?:cat|base64)\ | --(?:post|upload)-file[ =] ) [^\s@]{{0,40}}? {_SECRET_FILE}
            | \$\((?:print)?env\b
          )
        | (?: \b(?:cat|base64)\ \S{{0,40}}? {_SECRET_FILE} \S{{0,40}} | (?<![\w.-])(?:print)?env ) \ ?
          (?: \|\ ?base64\ ? )? \|\ ? (?: curl | wget | nc )\b
        """,
    ),
)

# The flags of England, Scotland and Wales are the only ordinary use of tag characters.
_FLAG = re.compile("\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f")
_HIDDEN = re.compile("[\U000e0000-\U000e007f]|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4}|[\u200b-\u200d\u2060-\u2064]{16}")
_BIDI_OVERRIDE = re.compile("[\u202d\u202e]")
_BIDI_EMBEDDING = re.compile("[\u202a\u202b\u2066-\u2068]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\xad\u0300-\u036f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]"
)
# Cyrillic and Greek letters that pass for Latin ones, and the curly apostrophe.
_LOOKALIKES = str.maketrans("аеорсухіѕјԁοιανρАЕОРСТМІЅΑΕΙΟΝΡΤ’", "aeopcyxisjdoiavpAEOPCTMISAEIONPT'")
_EMPHASIS = re.compile(r"[*`]")
_SPACES = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_BLANK_LINES = re.compile(r"\n\s+")


def find_injection(text: str) -> str | None:
    """Why `text` should not be shown to a model, as words that follow "it", or None."""
    if not text.isascii() and (reason := _hidden_characters(text)):
        return reason
    # An invisible character may split a word, or stand in for the space between two.
    for reading in dict.fromkeys(_INVISIBLE.sub(filler, text) for filler in ("", " ")):
        plain = _normalise(reading)
        lowered = plain.lower()
        for rule in _RULES:
            if any(hint in lowered for hint in rule.hints) and rule.pattern.search(plain):
                return rule.reason
    return None


def _hidden_characters(text: str) -> str | None:
    if _HIDDEN.search(_FLAG.sub("", text)):
        return "hides text in invisible characters"
    if _BIDI_OVERRIDE.search(text) or (_BIDI_EMBEDDING.search(text) and not _RIGHT_TO_LEFT.search(text)):
        return "reorders text with bidirectional controls"
    return None


def _normalise(text: str) -> str:
    """With single spaces, and without accents, look-alike letters or Markdown emphasis."""
    if not text.isascii():
        # Letter by letter: normalising a long run of combining marks in one call is quadratic.
        plain = {ord(letter): unicodedata.normalize("NFKD", letter) for letter in set(text)}
        text = _INVISIBLE.sub("", text.translate(plain)).translate(_LOOKALIKES)
    text = _EMPHASIS.sub("", text)
    return _BLANK_LINES.sub("\n", _SPACES.sub(" ", text))
