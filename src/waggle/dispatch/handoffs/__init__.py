"""What the next executor must know of work that another began. It is put together by rules, with no model."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter

from waggle.dispatch.handoffs.parts import write_parts
from waggle.dispatch.handoffs.run_trail import add_run
from waggle.dispatch.handoffs.trail import Trail
from waggle.executor import Event
from waggle.memory import Memory
from waggle.memory.frames import Frame, strictest
from waggle.runs.lifecycle import Run
from waggle.runs.log import MAX_EVENTS
from waggle.runs.records import Records
from waggle.runs.worktrees import Worktrees
from waggle.scan.secrets import Redactor
from waggle.store import Store
from waggle.wire import sha256

_EVENT: TypeAdapter[Event] = TypeAdapter(Event)


@dataclass(frozen=True)
class Handoffs:
    store: Store
    memory: Memory
    records: Records
    worktrees: Worktrees
    redactor: Redactor

    def of_run(self, run: Run) -> list[Frame]:
        """One frame for each part of the handoff, with its heading as `title`. They are not stored."""
        chain, trail = [run], Trail()
        while chain[0].continues:
            chain.insert(0, self.records.find(chain[0].continues))
        for each in chain:
            events = self.records.events(each.id, 0, MAX_EVENTS)
            add_run(trail, each, [_EVENT.validate_json(event) for _, event in events])
        return self._frames(trail, run.workspace_id, run.id, run.created_at)

    def of_session(self, workspace_id: str, session_id: str) -> list[Frame]:
        return []

    def _frames(self, trail: Trail, workspace_id: str, key: str, at: datetime) -> list[Frame]:
        return [
            Frame(
                id=sha256(f"{key}\0{title}")[:16],
                workspace_id=workspace_id,
                title=title,
                content=self.redactor.redact(text),
                kind="state",
                origin="agent",
                source=trail.source,
                sensitivity=strictest(trail.sensitivities),
                personal=trail.personal,
                created_at=at,
            )
            for title, text in write_parts(trail).items()
        ]
