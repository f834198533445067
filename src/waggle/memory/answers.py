"""Judges which frames, if any, answer a question."""

from waggle.memory.frames import Frame
from waggle.memory.meanings import Meanings
from waggle.memory.search import Search


def answers(search: Search, meanings: Meanings, workspace_id: str, question: str) -> list[Frame]:
    hits = search.find(workspace_id, question, 3)
    return [hit.frame for hit in hits if hit.coverage >= 0.6 or (hit.similarity or 0) >= 0.55]
