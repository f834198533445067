"""How text becomes search terms. SQLite's tokenizer splits and stems; this adds what it misses.

The keyword index holds no text, so deleting from it means giving it the same terms again.
A change to `indexable` therefore needs a migration that rebuilds the index.
"""

import re
import sqlite3
import threading
import unicodedata

# Scripts written without spaces, and Korean, which glues particles to its words.
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_HAS_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any anything are as at be because been before being both but by can could
    d did do does doing don each else ever for from get gets got had has have having he her here hers him his how i if
    in into is it its just let ll m may me might more most much my no nor not of on once one only or other our ours
    out over own please re s same shall she should so some something still such t than that the their theirs them then
    there these they this those through to too under until up us ve very was way we were what when where whether which
    while who whom whose why will with would you your yours
    """.split()  # noqa: SIM905
)

_stemmer = threading.local()


def indexable(text: str) -> str:
    """`text` plus the parts of its camelCase words, with unspaced scripts as characters and pairs of them."""
    return _expand(text, singles=True)


def query_terms(text: str) -> list[str]:
    """The distinct index terms of `text`, in order. Quotes and operators mean nothing here."""
    words = _WORD.findall(_expand(text, singles=False))
    telling = [word for word in words if word.lower() not in STOP_WORDS]
    return list(dict.fromkeys(_stems(" ".join(telling or words))))


def _expand(text: str, *, singles: bool) -> str:
    def spaced(match: re.Match[str]) -> str:
        run = match[0]
        pairs = [run[index : index + 2] for index in range(len(run) - 1)]
        return " ".join(["", *pairs, *(run if singles or not pairs else ""), ""])

    if not text.isascii():
        text = _UNSPACED.sub(spaced, unicodedata.normalize("NFKC", text))
    if _HAS_HUMP.search(text):
        text += " " + _HUMP.sub(" ", " ".join(filter(_HAS_HUMP.search, _WORD.findall(text))))
    return text


def _stems(text: str) -> list[str]:
    # Python cannot call FTS5's tokenizer, but it can read back what the tokenizer put in a table.
    if not hasattr(_stemmer, "db"):
        _stemmer.db = sqlite3.connect(":memory:")
        _stemmer.db.executescript(
            "CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');"
            "CREATE VIRTUAL TABLE terms USING fts5vocab (texts, instance)"
        )
    _stemmer.db.execute("INSERT INTO texts VALUES (?)", (text,))
    stems = [term for (term,) in _stemmer.db.execute("SELECT term FROM terms ORDER BY offset")]
    _stemmer.db.rollback()
    return stems
