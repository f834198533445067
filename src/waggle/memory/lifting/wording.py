"""The plain form of a sentence that every rule reads, and how the rules' patterns are written."""

import re

from waggle.memory.terms import STOP_WORDS

# What follows either starts a clause. It is a pattern to build on.
CLAUSE = r"(?:^|[,;:(] ?| - |\b(?:and|but|so|then) )"

_SPELLED_OUT = {
    "can't": "cannot", "cant": "cannot", "won't": "will not", "wont": "will not", "dont": "do not",
    "doesnt": "does not", "didnt": "did not", "isnt": "is not", "arent": "are not", "shouldnt": "should not",
    "let's": "lets", "im": "i am", "ive": "i have", "weve": "we have", "thats": "that is", "theres": "there is",
    "gonna": "going to", "gotta": "have to", "wanna": "want to", "u": "you", "w/": "with",
    "thru": "through", "mustnt": "must not",
}  # fmt: skip
_ENDINGS = {"n't": " not", "'re": " are", "'ll": " will", "'ve": " have", "'m": " am", "'d": " would"}
_CONTRACTION = re.compile(rf"\b(?:{'|'.join(_SPELLED_OUT)})(?![\w'/-])|(?:{'|'.join(_ENDINGS)})\b")
_IS = re.compile(r"\b(it|that|there|here|what|everything|he|she)'s\b|'s(?= (?:out|off|gone|banned|dead|fine)\b)")
_FILLER = re.compile(r"\b(?:please|pls|plz|kindly|really|also|basically|definitely|absolutely|simply)\b,? ?|\*\*")
_QUOTED = re.compile(r"\"[^\"]{1,400}\"|“[^”]{1,400}”|`[^`]{1,400}`|(?<!\w)['‘][^'’]{2,400}['’](?!\w)")
_TERM = re.compile(r"[^\W_](?:[\w+#]|[./-](?=\w))*")
_SUFFIX = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|(?<!s)s|e)$|(?<=^[a-z]{2})s$")
_DOUBLED = re.compile(r"([a-z])\1$")


def pattern(source: str) -> re.Pattern[str]:
    """Compile `source` without its line breaks and indentation. Other spaces count, unlike in verbose mode."""
    return re.compile(re.sub(r"\s*\n\s*", "", source))


def phrases(source: str) -> re.Pattern[str]:
    """A pattern for any of the alternatives in `source`, as whole words."""
    return pattern(rf"\b(?:{source})(?![\w-])")


def plain(text: str) -> str:
    """`text` in lower case, with contractions spelled out and without words of politeness."""
    text = " ".join(text.lower().replace("’", "'").replace("—", " - ").replace("–", " - ").split())
    text = _CONTRACTION.sub(lambda found: _SPELLED_OUT.get(found[0]) or _ENDINGS[found[0]], text)
    if "'s" in text:
        text = _IS.sub(r"\1 is", text)
    return _FILLER.sub("", text).strip()


def unquoted(text: str) -> str:
    """`text` with quotations and inline code blanked to the same length: their words are not the speaker's."""
    return _QUOTED.sub(lambda found: "X" * len(found[0]), text)


def terms(text: str) -> list[str]:
    """The words of plain `text` that carry meaning, roughly stemmed."""
    return [_DOUBLED.sub(r"\1", _SUFFIX.sub("", word)) for word in _TERM.findall(text) if word not in STOP_WORDS]
