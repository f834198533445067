"""Rules that lift lasting decisions and constraints out of what a user says to an agent.

They read English, use no model and do no I/O. A wrong note is worse than none, so what is unclear is left alone.
"""

from waggle.memory.lifting import cues
from waggle.memory.lifting.acceptance import accepted
from waggle.memory.lifting.comparison import restates, reversed_by
from waggle.memory.lifting.findings import importance
from waggle.memory.lifting.note import Lifted
from waggle.memory.lifting.speech import own_sentences
from waggle.memory.lifting.statements import stated
from waggle.memory.lifting.wording import plain, terms

__all__ = ["Lifted", "importance", "lift", "restates", "reversed_by"]

_MOST_NOTES = 12


def lift(prompt: str, previous_answer: str | None, previous_prompt: str | None = None) -> list[Lifted]:
    """The notes in `prompt`. `previous_prompt` gives an accepted option its subject when the answer names none."""
    sentences = own_sentences(prompt)
    revising = bool(cues.CHANGE_OF_MIND.search(plain(" ".join(sentence.text for sentence in sentences[:4]))))
    notes = list(dict.fromkeys(stated(sentences, revising=revising)))[:_MOST_NOTES]
    choice = accepted(sentences, previous_answer, previous_prompt, revising=revising) if previous_answer else None
    if choice is None:
        return notes
    # "Let's go with Huey" is the acceptance itself, and the option's words say more.
    chosen = set(terms(plain(choice.text)))
    return [choice, *(note for note in notes if not _echoes(note, chosen))]


def _echoes(note: Lifted, chosen: set[str]) -> bool:
    said = plain(note.text)
    return note.kind == "decision" and (bool(chosen.intersection(terms(said))) or "option" in said or len(said) < 40)
