"""How text becomes search terms. SQLite's tokenizer splits and stems; this adds what it misses.

The keyword index holds no text, so deleting from it means giving it the same terms again.
A change to `indexable` therefore needs a migration that rebuilds the index.
"""

import re
import sqlite3
import threading
import unicodedata
from functools import cache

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
# What people say while steering any piece of work.
_EVERYDAY = """
    actually add ahead already alright another approach aren back bad better broken bug build call change check clean
    code commit continue correct didn diff different doesn done error explain fail failure file fine finish first fix
    function go good great hello help hey hi hmm idea isn issue keep last latest like little look make maybe mean need
    new next nice now ok okay option perfect plan problem proceed push quick ready refactor remove rest result retry
    revert right run second see seem ship short show simple sorry sound start step stop stuff summarize sure test thank
    thing think third time try undo update use wait want well won work write wrong yeah yep yes
"""
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, feel felt,
    find found, fly flew flown, forget forgot forgotten, freeze froze frozen, give gave given, go goes went gone,
    grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led, lose lost,
    make made, mean meant, meet met, pay paid, rewrite rewrote rewritten, run ran, say said, see saw seen, sell sold,
    send sent, speak spoke spoken, spend spent, stick stuck, take took taken, teach taught, tell told, think thought,
    throw threw thrown, write wrote written, win won, child children, index indices, person people
"""

_stemmer = threading.local()


def indexable(text: str) -> str:
    """`text` plus the parts of its camelCase words, with unspaced scripts as characters and pairs of them."""
    return _expand(text, singles=True)


def query_terms(text: str) -> list[str]:
    """The distinct index terms of `text`, in order. Quotes and operators mean nothing here."""
    words = _WORD.findall(_expand(text, singles=False))
    return _telling_terms(words) or list(dict.fromkeys(_stems(" ".join(words))))


def specific_terms(text: str) -> list[str]:
    """The terms that say what `text` is about. "Yes, fix the tests" has none."""
    terms = _telling_terms(_WORD.findall(_expand(text, singles=False)))
    return [term for term in terms if term not in _everyday_terms()]


def _telling_terms(words: list[str]) -> list[str]:
    return list(dict.fromkeys(_stems(" ".join(word for word in words if word.lower() not in STOP_WORDS))))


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


def forms(term: str) -> list[str]:
    """`term` and the other forms of its word, where the stemmer cannot tell that they belong together."""
    return _irregular_forms().get(term, [term])


def scratch_index() -> sqlite3.Connection:
    """An empty keyword index in memory, shaped like the store's."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.executescript(
        "CREATE VIRTUAL TABLE frame_terms USING fts5"
        " (text, content = '', columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2');"
        "CREATE VIRTUAL TABLE frame_postings USING fts5vocab (frame_terms, instance)"
    )
    return db


@cache
def _everyday_terms() -> frozenset[str]:
    return frozenset(_stems(_EVERYDAY))


@cache
def _irregular_forms() -> dict[str, list[str]]:
    return {term: family for family in map(_stems, _IRREGULAR.split(",")) for term in family}


def _stems(text: str) -> list[str]:
    # Python cannot call FTS5's tokenizer, but it can read back what the tokenizer put in a table.
    if not hasattr(_stemmer, "db"):
        _stemmer.db = scratch_index()
    _stemmer.db.execute("INSERT INTO frame_terms (rowid, text) VALUES (1, ?)", (text,))
    stems = [term for (term,) in _stemmer.db.execute("SELECT term FROM frame_postings ORDER BY offset")]
    _stemmer.db.rollback()
    return stems
