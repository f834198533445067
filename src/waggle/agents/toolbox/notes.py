"""The workspace's memory, through the gate."""

from typing import Literal

from pydantic import Field

from waggle.agents.team import Agent
from waggle.agents.toolbox.call import Call
from waggle.dispatch.remembering import remember_for_agent
from waggle.egress.brief import without_memories, write_context
from waggle.memory.frames import Draft, strictest


class Recall(Call):
    """Search this project's memory: decisions, constraints, earlier results, docs and commits. Cite what you use."""

    query: str = Field(max_length=4000, pattern=r"\S", description="A question or keywords")
    limit: int = Field(default=6, ge=1, le=12)

    def run(self, agent: Agent) -> str:
        team, supplies, audience = agent.team, agent.team.supplies, agent.team.audience()
        if not team.run.conditions.use_memory:
            return "The user chose to run this task without memory."
        frames, held_back = supplies.recall.quotes(audience, self.query, self.limit, team.run.conditions.dropped)
        withheld = f"\nMatches withheld by the user's policy: {len(held_back)}." if held_back else ""
        if not frames:
            return f"Nothing in memory matches.{withheld}"
        run, text = team.run, write_context(frames) + withheld
        supplies.records.update(
            run.id,
            sensitivity=strictest([run.sensitivity, *(frame.sensitivity for frame in frames)]),
            personal=run.personal or any(frame.personal for frame in frames),
            frame_ids=list(dict.fromkeys([*run.frame_ids, *(frame.id for frame in frames)])),
        )
        supplies.gate.record(text, frames, audience, self.tool_name(), run.id)
        return text


class Remember(Call):
    """Save one lasting statement about this project, with its reason. Your final answer is saved anyway."""

    text: str = Field(max_length=4000, pattern=r"\S")
    kind: Literal["decision", "constraint", "blocker", "state", "preference", "fact"] = "fact"

    @classmethod
    def suits(cls, agent: Agent) -> bool:
        return not agent.team.run.team_task_id

    def run(self, agent: Agent) -> str:
        run, supplies = agent.team.run, agent.team.supplies
        draft = Draft(
            without_memories(self.text).strip(), self.kind, sensitivity=run.sensitivity, personal=run.personal
        )
        (note,) = remember_for_agent(
            supplies.memory,
            supplies.receipts,
            [draft],
            workspace_id=run.workspace_id,
            tool=run.executor_id,
            destination=run.destination,
        )
        return f"Remembered as {note.kind} {note.id} ({note.sensitivity})."
