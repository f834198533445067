"""Rules that lift lasting decisions and constraints out of what a user says to an agent.

They read English, use no model and do no I/O. A wrong note is worse than none, so what is unclear is left alone.
"""

from dataclasses import replace

from waggle.memory.lifting import revision
from waggle.memory.lifting.acceptance import accepted
from waggle.memory.lifting.comparison import contradicts, restates
from waggle.memory.lifting.findings import importance
from waggle.memory.lifting.note import Lifted
from waggle.memory.lifting.reversal import reversed_by
from waggle.memory.lifting.speech import own_sentences
from waggle.memory.lifting.statements import stated
from waggle.memory.lifting.wording import plain, terms

__all__ = ["Lifted", "contradicts", "importance", "lift", "restates", "reversed_by"]

_MOST_NOTES = 12
_SENTENCES_OF_CONTEXT = 6
_CONTEXT_CHARS = 600


def lift(prompt: str, previous_answer: str | None, previous_prompt: str | None = None) -> list[Lifted]:
    """The notes in `prompt`. `previous_prompt` gives an accepted option its subject when the answer names none."""
    sentences = own_sentences(prompt)
    found = list(dict.fromkeys(stated(sentences)))[:_MOST_NOTES]
    notes = [Lifted(kind, text) for kind, text in found]
    choice = accepted(sentences, previous_answer, previous_prompt) if previous_answer else None
    if choice:
        notes = [choice, *(note for note in notes if not _echoes(note, choice))]
    if not notes:
        return []
    said = [plain(sentence.text) for sentence in sentences[:_SENTENCES_OF_CONTEXT]]
    revises = any(map(revision.changes_mind, said))
    faulted = tuple(revision.faulted(" ".join(said)))
    exchange = " ".join(text[:_CONTEXT_CHARS] for text in (previous_prompt, previous_answer) if text)
    retracted = exchange.lower() if any(map(revision.RETRACTION.search, said)) else ""
    return [replace(note, revises=note.revises or revises, retracted=retracted, faulted=faulted) for note in notes]


def _echoes(note: Lifted, choice: Lifted) -> bool:
    """Whether `note` is the acceptance itself, like "let's go with Huey". The option's own words say more."""
    said, chosen = plain(note.text), set(terms(plain(choice.text)))
    return note.kind == "decision" and (bool(chosen.intersection(terms(said))) or "option" in said or len(said) < 40)
