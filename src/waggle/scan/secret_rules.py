"""Waggle's own rules for secrets: by a familiar prefix, or by the name that the value is given."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ahocorasick_rs import BytesAhoCorasick, Implementation

Span = tuple[int, int]

# A harmless value may hold another assignment. Reading only short ones again keeps the search linear.
_REREAD_CHARS = 256


def rule_spans(text: str) -> list[Span]:
    """One fast pass finds every cue, and a pattern is tried only where its cue is: `re` is slow to search."""
    cued: dict[_Rule, list[int]] = {}
    for index, at, _ in _CUE_FINDER.find_matches_as_indexes(text.encode("ascii", "replace").lower(), overlapping=True):
        cued.setdefault(_CUES[index][1], []).append(at)
    return [span for rule, places in cued.items() for span in rule.spans(text, sorted(places))]


@dataclass(frozen=True, eq=False)
class _Rule:
    cues: tuple[str, ...]
    """Every match starts with one of these, in lower case."""
    pattern: re.Pattern[str]
    """Its group `value` is the candidate."""
    is_secret: Callable[[re.Match[str]], bool]
    searches: bool = False
    """Its matches merely hold a cue, so the whole text is searched."""

    def spans(self, text: str, places: list[int]) -> Iterator[Span]:
        position, untried = 0, iter(places)

        def next_match() -> re.Match[str] | None:
            if self.searches:
                return self.pattern.search(text, position)
            for at in untried:
                if at >= position and (match := self.pattern.match(text, at)):
                    return match
            return None

        while match := next_match():
            start, end = match.span("value")
            position = match.end()
            if self.is_secret(match):
                yield start, end
            elif end - start <= _REREAD_CHARS:
                position = max(start, match.start() + 1)


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.VERBOSE | re.ASCII)


# Where secrets are found.

# The start of a word, which in escaped text may follow `\n`, `%3D` or a colour code.
_START = r"(?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) | (?<=%[0-9A-F]{2}) | (?<=[\[;0-9][0-9]m) )"

_TOKEN_PREFIXES = (
    *("sk-", "gsk_", "xai-", "hf_", "pplx-", "r8_"),  # model vendors
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-"),  # code hosts
    *("npm_", "pypi-", "dckr_pat_"),  # registries
    *("xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-"),  # Slack
    *("sk_", "rk_live_", "rk_test_", "whsec_", "shpat_"),  # payments
    *("AIza", "GOCSPX-", "ya29.", "dop_v1_", "hvs.", "SG.", "AGE-SECRET-KEY-"),  # infrastructure
    *("wgi_", "wgt_"),  # a Waggle hub's invitations and tokens
)
_PREFIXED_TOKEN = _pattern(rf"""
    {_START} (?P<value>
        (?P<prefix> {"|".join(map(re.escape, _TOKEN_PREFIXES))} )
        (?P<body> [\w-]{{8,}}+ (?: \.[\w-]{{16,}}+ )*+ )
    )
""")
_AWS_KEY_ID = _pattern(rf"{_START} (?P<value> AKIA[A-Z0-9]{{8,}}+ | ASIA[A-Z0-9]{{16}}\b )")
_JWT = _pattern(rf"{_START} (?P<value> eyJ[\w-]{{7,}}+ (?P<rest> (?: \.[\w-]{{4,}}+ ={{0,2}} ){{0,4}}+ ) )")
_WEBHOOK = _pattern(r"""
    (?: hooks\.slack\.com/(?:services|workflows|triggers) | discord(?:app)?\.com/api/webhooks )
    / (?P<value> [\w/-]{16,}+ )
""")
_PRIVATE_KEY = _pattern(r"""
    (?P<value>
        -----BEGIN [A-Z0-9 ]{0,30} PRIVATE\ KEY (?:\ BLOCK)? -----
        (?P<body> (?:
            (?: [\s"',>\#] | \\++[nr"]? | \+(?=\s) )*+   # line breaks, as code, JSON and quoting dress them
            (?: (?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+
              | (?: [A-Za-z0-9+/=] | \\/ ){16,}+
              | [A-Za-z0-9+/=]++ (?= [\r\n"'\\] | \ ?- | \.\.\. | … | \Z )
            )
        )*+ )
        (?: (?: [\s"',>\#+] | \\++[nr"]? )*+ -----END [A-Z0-9 ]{0,30} PRIVATE\ KEY (?:\ BLOCK)? ----- )?
    )
""")
# A key that has lost its first line, as in the tail of a log.
_PRIVATE_KEY_TAIL = _pattern(r"""
    (?P<value>
        [A-Za-z0-9+/=]{16,}+ (?: (?: \r?\n | \\++n ) [A-Za-z0-9+/=]++ )*+
        (?P<footer> (?: \r?\n | \\++n ) -----END [A-Z0-9 ]{0,30} PRIVATE\ KEY (?:\ BLOCK)? ----- )?
    )
""")
_URL_PASSWORD = _pattern(r"""
    :(?:\\?/){2} [^\s:/"'`]{0,128}+ :
    (?! \d{1,5}[/?\#,] )   # a port
    (?P<value> [^\s/"'`]{1,256} ) @ [\w\[$<{]
""")
_URL_TOKEN = _pattern(r"https?:(?:\\?/){2} (?P<value> [\w-]{20,}+ ) (?::x-oauth-basic|:)? @")
_COMMAND_PASSWORD = _pattern(r"""
    (?: \bcurl\ (?: [^\n] | \\\n ){0,200}? (?<!\S) (?: -u\ ? | --(?:proxy-)?user[ =] ) \\?["']? [^\s:]{0,64}+ :
      | \b(?:mysql|mysqldump|mariadb)\ [^\n]{0,100}? (?<!\S) -p ["']?
      | \b(?:sshpass|docker\ login[^\n]{0,100}?) \ -p\ ? ["']?
    )
    (?P<value> [^\s"'`\\]++ )
""")
_HEADER = _pattern(r"""(?i:
    (?: (?P<header> authorization ) \\*+["']?\]? \ ?[:=,]\ ? \\*+["']? (?: (?P<scheme> [a-z-]{3,12} ) \ ++ )?
      | bearer \ ++
    )
    (?P<value> [\w~+/-]++ (?: [.:|][\w~+/-]++ )*+ =*+ ) (?![(\[])
)""")
_COOKIE = _pattern(r"""
    (?i: (?: session | sess | \bsid ) (?:_?id)? ) = (?P<value> [\w%+/.-]{16,}+ =*+ ) (?![(\[])
""")

_NAME = rf"""
    (?: (?i: (?=[pscatkem_]) ) (?:   # a cheap first test, as most letters start no name
        (?P<password> (?i: pass(?:word|wd|phrase|code) | (?<=[_-])(?:pass|pwd?) ) | Pwd | \bpw )
      | (?P<key> (?i:
            (?: api | access | account | secret | private | client | signing | encryption | master ) [ _-]? key
          | (?: api | access | auth ) [ _-]? token
          | secret
        ) | _TOKEN )
      | (?P<vague> (?i: token | credentials? | {_START} (?:pass|auth) ) | pwd | (?<!PUBLIC)(?<!CACHE)_KEY )
    ) )
    (?i: [_-]? (?: \d\d? | base | value | prod | production | staging | dev | test | live ) )?
"""
_VALUE = r"""
    (?: [bru]? (?P<quote> \\{0,7}+ ["'`] ) )?
    (?P<value> (?(quote)
        (?: (?!(?P=quote)) (?: \\. | [^\n] ) )++
      | (?: (?! [,;&]\ ?[\w ]{1,32}= | [.,;)\]}]{1,8}+ (?:[\s"'`\\]|\Z) ) [^\s"'`\\] )++
    ) )
    (?= (?P<ends_line> ["'`]? [ \t]{0,8} (?: [\r\n] | \\+n | \Z | \ \# ) )? )
"""
_ASSIGNMENT = _pattern(rf"""
    {_NAME} (?: \\{{0,7}}+["'`]\]? | \*\* )?
    (?: :\ ?(?:str|string|String|&str) (?=\ ?=) )?   # a type annotation
    (?P<operator> [ \t]{{0,32}}+ (?: := | => | =(?![=~]) | :(?!:)(?:\*\*(?=\ ))? ) [ \t]{{0,32}}+ )
    {_VALUE}
""")
_OPTION = _pattern(rf"(?<![\w-]) -- [a-z-]{{0,24}}? (?<!no-) {_NAME} \ ++ (?!-) {_VALUE}")
_ELEMENT = _pattern(rf"{_NAME} > (?P<value> [^\s<>]++ ) </")
_SENTENCE = _pattern(rf"""
    {_NAME}
    (?P<verb> (?: \ (?:for|of|to|on) (?:\ [\w.@-]{{1,40}}+){{1,4}}? )? \ (?: is\ now | is\ set\ to | is | was ) :? )?
    (?: \ to )? \ {_VALUE}
""")

# What a value looks like.

PLACEHOLDER = _pattern(r"""
    \\?\$ (?: [{(].* | [A-Z_][A-Z0-9_]* (?:\W.*)? | [a-z_][A-Za-z_:.]* | \d )   # $NAME, ${NAME}, $(command)
  | <[\w ./|:'-]*>.* | <[A-Za-z_-]+ | \[[A-Za-z _:-]*\]?                        # <name>, [name]
  | \#?\{[{\w][\w .:!()\[\]|"'-]*\}.* | \{[{A-Za-z_][A-Za-z_.(\[]*              # {name}, {{ name }}
  | %(?: \w+% | \(\w+\)s | \.?\*?[a-z] )                                        # %NAME%, %s
  | [A-Z]+ (?:_[A-Z]+\d{0,2})++                                                 # the name of a variable
  | (?: ~ | \.\.? | /(?:etc|run|var|home|usr|tmp|opt|path|dev|Users) ) / .*     # a path
  | [\w-]{0,12}? (?: \.{3} | … | \*{3,} ) | \W+                                 # already hidden
  | (?i: x{3,} | (?:your|insert|replace)[ _-][a-z _-]*
       | (?:my|the|a|some|new|old)? [ _-]? (?: pass(?:word|wd|phrase)? | pwd | secret | token | (?:api)?[ _-]?key )
       | none | null | nil | true | false | undefined | empty | unset | required | optional | redacted | hidden
       | string | boolean | number | object | include | same-origin | inherit | example | placeholder
    )
""")
_EXPRESSION = _pattern(r"""
    [*&!(@:]{0,2} (?:
        (?= [\w.]*? (?:[a-z]{3}|\.) ) [A-Za-z_][\w.:?>-]*+ [(\[<] .*            # a call, an index, a generic type
      | [A-Za-z_]+\d? (?: (?:\??\.|->|::) [A-Za-z_]{1,40}\d{0,2} )++ !?         # an attribute
      | _*+ [a-z]+\d{0,2} (?:_[a-z]+\d{0,2})++                                  # snake_case
      | [a-z]{2,}+ (?:[A-Z][a-z]{2,}+)++                                        # camelCase
      | [A-Z][A-Za-z]* (?: Str | String | Bytes | Type | Field | Key | Token )  # a type
    )
""")
_WORDS_AFTER_AN_OPTION = frozenset({
    *("option", "flag", "argument", "parameter", "switch", "value", "prompt", "support", "instead", "takes", "can"),
    *("is", "was", "and", "or", "to", "for", "from", "in", "on", "with", "when", "if", "as", "via", "will", "now"),
    *("must", "should", "may", "has", "does", "that", "which", "but", "are", "not", "only", "so", "by", "at"),
})  # fmt: skip
_CONCATENATION = _pattern(r"\+ (?: .*\+ | \ ?[a-z][\w.]{0,24} [,;)]* )")
_MENTION = _pattern(r"(?i: pass | secret | token | key | credential )")
_MESSAGE = _pattern(rf"{_MENTION.pattern} | (?i: required | invalid | must\  | enter\  | too\ short )")
# Code for certain, where `correct_horse` might be a variable or a password.
_REFERENCE = _pattern(r"""
    [(\[<] | ^(?: self | this | os | env | process | settings | config | args )\.
  | (?i: password\d? | secret | token | key ) !?$
""")
_TERM = _pattern(
    r"(?i: (?:sha|md|aes|rsa|utf|base|argon|pbkdf|oauth|ntlm|http|tls|x|v) [-/]?\d [\w.-]{0,8} | \d+-\w+ )"
)
_RANDOM = _pattern(r"[A-Za-z]\d | \d[A-Za-z] | [A-Za-z][_-]\d{3} | [A-Za-z][!@\#$%^&*+]+\w | [a-z][A-Z]{2,}+[a-z]")


def _looks_random(value: str, min_chars: int) -> bool:
    return len(value) >= min_chars and bool(_RANDOM.search(value)) and not _TERM.fullmatch(value)


def _is_literal(match: re.Match[str]) -> bool:
    return not PLACEHOLDER.fullmatch(match["value"])


def _is_token(match: re.Match[str]) -> bool:
    """Tells `sk-` keys from `sk-learn-tutorial`, and `hf_` keys from `hf_hub_download`."""
    body = match["body"]
    longest = max(re.split(r"[_.-]", body), key=len)
    if match["prefix"].startswith(("sk-", "gh", "xox", "glpat")) or body.startswith(("live_", "test_")):
        return len(longest) >= 14 or _looks_random(body, 8) or (longest.isdigit() and len(longest) >= 6)
    return len(longest) >= 20 or (len(longest) >= 8 and _looks_random(body, 12)) or longest.isdigit()


def _is_credential(match: re.Match[str]) -> bool:
    value = match["value"]
    if not _is_literal(match):
        return False
    if match["header"] and (match["scheme"] or "").lower() in {"basic", "bearer", "token"}:
        return _looks_random(value, 6) or (len(value) >= 8 and not (value.islower() and _MENTION.search(value)))
    return not _EXPRESSION.fullmatch(value) and (_looks_random(value, 8) or (len(value) >= 24 and value.isalnum()))


def _is_assigned_secret(match: re.Match[str]) -> bool:
    """The plainer a value looks, the surer its name and its setting have to be."""
    value, quoted = match["value"], bool(match["quote"])
    if len(value) < 4 or not _is_literal(match) or value.startswith(("http://", "https://")):
        return False
    # `"token=" + token + "&"`: that quote closed a string.
    if quoted and (value[0] in " ,)]};" or _CONCATENATION.fullmatch(value)):
        return False
    in_environment = match["operator"] == "=" and match.string[match.start() : match.start("operator")].isupper()
    if not quoted and _EXPRESSION.fullmatch(value):
        if in_environment and value.replace("_", "").isalnum():
            return True
        return not _REFERENCE.search(value) and (in_environment or bool(match["password"] and value[-1].isdigit()))
    if " " in value:
        return not match["vague"] and value.count(" ") < 8 and not _MESSAGE.search(value)
    if match["vague"]:
        return _looks_random(value, 6) or (len(value) >= 16 and value.isalnum())
    if quoted or in_environment or _looks_random(value, 5):
        return not value.isdigit() or bool(match["password"]) or len(value) >= 8
    return len(value) >= 6 and (match["ends_line"] is not None or match["operator"] == "=" or value.isdigit())


def _is_argument(match: re.Match[str]) -> bool:
    value = match["value"]
    if not _is_literal(match) or (value.isalpha() and value.isupper()):
        return False
    if match["password"]:
        return value[0] not in "([<|" and value not in _WORDS_AFTER_AN_OPTION
    return _looks_random(value, 6) or (len(value) >= 16 and value.isalnum())


def _is_stated_secret(match: re.Match[str]) -> bool:
    """In prose nearly every word after "password" is just a word."""
    value = match["value"]
    if not _is_literal(match) or " " in value or "://" in value or _EXPRESSION.fullmatch(value):
        return False
    if not match["password"]:
        return _looks_random(value, 16) and "/" not in value[:8] and value[0].isalnum()
    stands_out = len(value) >= 4 and (match["quote"] in {'"', "'"} or value.isdigit())
    return _looks_random(value, 6) or (stands_out and bool(match["verb"]))


_NAME_CUES = (
    *("pass", "pw", "token", "_token", "secret", "credential", "auth", "_key"),
    *(
        f"{kind}{gap}{noun}"
        for kind in ("api", "access", "account", "private", "client", "signing", "encryption", "master")
        for gap in ("", " ", "_", "-")
        for noun in ("key", "token")
    ),
)
_RULES = (
    _Rule(tuple(prefix.lower() for prefix in _TOKEN_PREFIXES), _PREFIXED_TOKEN, _is_token),
    _Rule(("akia", "asia"), _AWS_KEY_ID, _is_literal),
    _Rule(("eyj",), _JWT, lambda match: bool(match["rest"])),
    _Rule(("hooks.slack", "discord"), _WEBHOOK, _is_literal),
    _Rule(("-----begin",), _PRIVATE_KEY, lambda match: len(match["body"]) >= 8),
    _Rule(("private key-",), _PRIVATE_KEY_TAIL, lambda match: bool(match["footer"]), searches=True),
    _Rule((":/", ":\\/"), _URL_PASSWORD, _is_literal),
    _Rule(("http:", "https:"), _URL_TOKEN, lambda match: _looks_random(match["value"], 20)),
    _Rule(("curl ", "mysql", "mariadb", "sshpass", "docker login"), _COMMAND_PASSWORD, _is_literal),
    _Rule(("authorization", "bearer"), _HEADER, _is_credential),
    _Rule(("cookie",), _COOKIE, lambda match: _looks_random(match["value"], 16), searches=True),
    _Rule(_NAME_CUES, _ASSIGNMENT, _is_assigned_secret),
    _Rule(_NAME_CUES, _SENTENCE, _is_stated_secret),
    _Rule(("--",), _OPTION, _is_argument),
    _Rule(_NAME_CUES, _ELEMENT, lambda match: _is_literal(match) and not match["vague"]),
)
_CUES = [(cue.encode(), rule) for rule in _RULES for cue in rule.cues]
_CUE_FINDER = BytesAhoCorasick([cue for cue, _ in _CUES], implementation=Implementation.DFA)
