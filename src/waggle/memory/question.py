"""What the wording of a question tells about the answer that it wants."""

import re
from dataclasses import dataclass

from waggle.memory.terms import query_terms

MAX_CHARS = 2000

_CAPITALISED_MID_SENTENCE = re.compile(r"(?<=[\w,] )[a-z]*[A-Z][^\W_]+")
_ABOUT_THE_PAST = re.compile(
    r"""
      (?:^|[,.]\ ) why\b (?! .*\b(?:i|my)\b )   # "why does my build fail?" is about the present
    | \b(?: reason | rationale | changed | (?:when|who|what)\ (?:did|was|were) | which\ (?:version|release|commit) )\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PROJECT = r"(?: it | this | (?:this|the|our)\ (?:project|repo|repository|codebase|app|tool|library) )"
_FOR_AN_OVERVIEW = re.compile(
    rf"""
    (?: what(?:'s|\ is)\ (?:the\ (?:purpose|point|goal)\ of\ )?{_PROJECT} (?:\ for|\ about)?
      | what\ does\ {_PROJECT}\ do | (?:describe|explain|tell\ me\ about)\ {_PROJECT}
    ) \W*
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Question:
    text: str
    """With "it" for the project's name, which every passage is about and which therefore tells none apart."""
    names: list[str]
    """The index terms of the products, places and people that it names."""
    about_the_past: bool
    wants_overview: bool


def parse(asked: str, project: str) -> Question:
    asked = " ".join(asked[:MAX_CHARS].replace("’", "'").split())
    # After an article it is an ordinary word: "the api", in a folder called api.
    mention = rf"(?<!\S)((?:an?|the|this|our|my) )?{re.escape(project)}(?=[,.?!]?(?:\s|$))"
    text = re.sub(mention, lambda found: found[0] if found[1] else "it", asked, flags=re.IGNORECASE)
    return Question(
        text=text,
        names=[term for name in _CAPITALISED_MID_SENTENCE.findall(text) for term in query_terms(name.lower())],
        about_the_past=bool(_ABOUT_THE_PAST.search(text)),
        wants_overview=bool(_FOR_AN_OVERVIEW.fullmatch(text)),
    )
