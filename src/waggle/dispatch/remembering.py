"""Stores what an agent asks to have remembered, whichever way it asks."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.egress.receipts import Receipts
from waggle.memory import Memory
from waggle.memory.frames import Draft, Frame, strictest


def remember_for_agent(
    memory: Memory, receipts: Receipts, drafts: Sequence[Draft], *, workspace_id: str, tool: str, destination: str
) -> list[Frame]:
    """Whatever the drafts claim, they are the agent's word, and as sensitive as anything it was sent lately."""
    floor = receipts.exposure(workspace_id, destination)
    signed = [
        replace(
            draft,
            origin="agent",
            source=tool,
            destination=destination,
            sensitivity=strictest([draft.sensitivity, floor]),
        )
        for draft in drafts
    ]
    return memory.shelf.get(memory.shelf.add(memory.workspaces.get(workspace_id).id, signed))
