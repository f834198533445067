"""Turns agents' and users' text into HTML that can neither run nor fetch anything."""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.util import ClassNotFound

MAX_COLOURED_LINE_CHARS = 500
"""Some lexers take quadratic time over a long line."""

_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]")
_SPANS = HtmlFormatter(nowrap=True, classprefix="t-")


def visible(text: str) -> str:
    """Spells out the characters that could make a command or a change read as another."""
    return _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


@lru_cache(maxsize=256)
def lexer_for_file(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found(stripnl=False) if found else None


def coloured(lines: list[str], lexer: Lexer | None) -> list[Markup]:
    lines = [visible(line.removesuffix("\r")) for line in lines]
    if lexer and all(len(line) <= MAX_COLOURED_LINE_CHARS for line in lines):
        spans = highlight("\n".join(lines) + "\n", lexer, _SPANS).split("\n")[:-1]
        if len(spans) == len(lines):
            return list(map(Markup, spans))
    return list(map(escape, lines))


def _fenced(code: str, language: str, _: str) -> str:
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        lexer = None
    return "\n".join(coloured(code.removesuffix("\n").split("\n"), lexer))


def _fit_into_page(state: StateCore) -> None:
    for token in state.tokens:
        token.attrs.pop("style", None)  # a column's alignment, which the content security policy would refuse
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


_MARKDOWN = _Markdown("js-default", {"html": False, "breaks": True, "highlight": _fenced}).disable("image")
_MARKDOWN.core.ruler.push("fit_into_page", _fit_into_page)


@lru_cache(maxsize=512)
def markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))
