"""What the next executor must know of work that another began. It is put together by rules, with no model."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter

from waggle.dispatch.handoffs.candidates import tool_in
from waggle.dispatch.handoffs.parts import write_parts
from waggle.dispatch.handoffs.run_trail import add_run, changes_in
from waggle.dispatch.handoffs.session_trail import add_session, uncommitted
from waggle.dispatch.handoffs.trail import Trail
from waggle.dispatch.hooks.sessions import Session, Sessions
from waggle.dispatch.hooks.taking_over import session_taken_over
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

_OF_SESSION = "workspace_id = ? AND session_id = ? AND origin != 'run' ORDER BY created_at, seq"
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
        if session_id := session_taken_over(chain[0].task):
            self._add_sessions(trail, run.workspace_id, session_id)
        for each in chain:
            events = self.records.events(each.id, 0, MAX_EVENTS)
            add_run(trail, each, [_EVENT.validate_json(event) for _, event in events])
        if run.worktree_id and (worktree := self.worktrees.find(run.worktree_id)) and worktree.site.repository:
            trail.changes = changes_in(worktree, self.worktrees.changes(run.worktree_id))
        return self._frames(trail, run.workspace_id, run.id, run.created_at)

    def of_session(self, workspace_id: str, session_id: str) -> list[Frame]:
        """As `of_run`. They are not excerpts, so the user's confirming them is what lets them go to another vendor."""
        trail = Trail()
        self._add_sessions(trail, workspace_id, session_id)
        if not trail.said:
            return []
        folder = Sessions(self.store).find(workspace_id, session_id).folder
        trail.changes = uncommitted(Path(folder or self.memory.workspaces.get(workspace_id).checkout))
        return self._frames(trail, workspace_id, session_id, trail.said[-1].at)

    def _add_sessions(self, trail: Trail, workspace_id: str, latest_id: str) -> None:
        """A session, after those that it took over."""
        chain: dict[str, Session] = {}
        session_id: str | None = latest_id
        while session_id and session_id not in chain:
            chain[session_id] = Sessions(self.store).find(workspace_id, session_id)
            session_id = chain[session_id].continues
        for session_id, session in reversed(chain.items()):
            frames = self.memory.shelf.where(_OF_SESSION, workspace_id, session_id)
            add_session(trail, session, frames, self.memory.shelf.get(session.told))
            if frames:
                trail.sources.append(f"{tool_in(frames[-1].source)} session {session_id}")

    def _frames(self, trail: Trail, workspace_id: str, key: str, at: datetime) -> list[Frame]:
        return [
            Frame(
                id=sha256(f"{key}\0{title}")[:16],
                workspace_id=workspace_id,
                title=title,
                content=self.redactor.redact(text),
                kind="state",
                origin="agent",
                source=", after ".join(reversed(trail.sources)),
                sensitivity=strictest(trail.sensitivities),
                personal=trail.personal,
                created_at=at,
                destination=" and ".join(sorted(trail.destinations)),
            )
            for title, text in write_parts(trail).items()
        ]
