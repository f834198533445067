"""A plan is a proposal as it is stored: everything that was shown, so that exactly that can be sent."""

from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import Field

from waggle.dispatch.request import Request
from waggle.egress.brief import Assignment, write_brief
from waggle.egress.gate import Withheld
from waggle.egress.message import Instructions
from waggle.egress.policy import Policy
from waggle.errors import BadInput, Conflict
from waggle.executor import Readiness
from waggle.memory.frames import Frame
from waggle.routing.decisions import Inputs
from waggle.routing.gates import Task
from waggle.routing.router import Decision
from waggle.runs.lifecycle import Conditions
from waggle.runs.worktrees import Site
from waggle.wire import Model


class Terms(Model):
    """What choosing one executor would mean."""

    id: str
    name: str
    readiness: Readiness
    briefed: bool
    """False for an executor that is sent nothing."""
    frames: list[Frame] = []
    """Past the gate and fitted to the brief."""
    withheld: list[Withheld] = []
    instructions: list[Instructions] = []
    handoff: list[Frame] = []
    """What it is told of work that was begun elsewhere, past the gate."""
    session_id: str | None = None
    """Its own earlier session, which makes a handoff needless."""
    upstream: list[Frame] = []
    """What earlier steps of its workflow pass on, past the gate."""

    def without(self, frame_ids: Collection[str]) -> Self:
        """No other frame takes the place of one that is removed: the user has not seen it."""
        frames, handoff = ([each for each in kept if each.id not in frame_ids] for kept in (self.frames, self.handoff))
        return self.model_copy(update={"frames": frames, "handoff": handoff})

    def attachment(self, request: Request) -> str | None:
        return None if self.session_id and request.attachment_is_earlier else request.attachment

    def brief(self, assignment: Assignment) -> str:
        return write_brief(assignment, self.frames) if self.briefed else ""


class Plan(Model):
    id: str
    workspace_id: str
    asked_by: str
    expires_at: datetime
    assignment: Assignment
    """In a worktree's terms, if the run has one."""
    checkout: Path
    conditions: Conditions
    site: Site | None
    task: Task
    policy: Policy
    decision: Decision
    inputs: Inputs | None = Field(default=None, exclude=True)
    """What the decision was made from. It is stored apart, so a plan that has been read back lacks it."""
    terms: list[Terms]
    """Of every eligible executor, in the order of the decision's scores."""

    def without(self, removed: Sequence[str], terms: Terms) -> Self:
        """Its conditions once the user has taken frames out of `terms`. Taking them all out turns memory off."""
        use_memory = self.conditions.use_memory and bool(terms.frames or not removed)
        changes = {"use_memory": use_memory, "dropped": self.conditions.dropped.union(removed)}
        return self.model_copy(update={"conditions": self.conditions.model_copy(update=changes)})

    def choose(self, executor_id: str | None, removed: Sequence[str]) -> Terms:
        """The terms for `executor_id`, or for the selected executor, less the frames that the user removed."""
        shown = {frame.id for terms in self.terms for frame in (*terms.frames, *terms.handoff)}
        if unknown := [frame_id for frame_id in removed if frame_id not in shown]:
            raise BadInput(f"Frame {unknown[0]!r} is not in this proposal; remove one of those that it lists.")
        selected = self.decision.selected
        wanted = executor_id or (selected and selected.id) or self.task.asked_for
        for terms in self.terms:
            if terms.id == wanted:
                return terms.without(removed)
        reasons = " ".join(verdict.reason for verdict in self.decision.rejected if wanted in (None, verdict.id))
        raise Conflict(f"{wanted or 'No executor'} {'cannot' if wanted else 'can'} take this task. {reasons}")
