"""Keeps each run's sub-agents, and tells the feed and the notification stream how they are doing."""

from datetime import datetime
from typing import Literal

from waggle.bell import Bell
from waggle.executor import Usage
from waggle.memory.shelf import Shelf
from waggle.runs.conclusion import note_of
from waggle.runs.lifecycle import Run
from waggle.scan.secrets import Redactor
from waggle.signals.log import Activity, SignalLog
from waggle.store import Store
from waggle.wire import Model, now, one_line

EVENT = "subagent_status"
PAGE = 100


class Status(Model):
    agent_id: str
    run_id: str
    parent_id: str | None
    """None for a child of the run's own agent."""
    name: str
    role: str
    status: Literal["running", "done", "error"] = "running"
    task: str
    tools_used: list[str] = []
    started_at: datetime
    completed_at: datetime | None = None


class SubAgent(Status):
    response: str = ""
    """Its answer, or what went wrong."""
    usage: Usage = Usage()
    duration: int = 0
    """In milliseconds."""
    note_id: str | None = None


class Notification(Model):
    workspace_id: str
    timestamp: datetime
    agents: list[Status]


class SubAgents:
    def __init__(self, store: Store, signals: SignalLog, shelf: Shelf, redactor: Redactor) -> None:
        self._store = store
        self._signals = signals
        self._shelf = shelf
        self._redactor = redactor
        self.bell = Bell()

    def recover(self) -> None:
        """Sub-agents live in the sidecar, so none has outlived the last one."""
        with self._store.transaction():
            for (stored,) in self._store.rows(
                "SELECT agent FROM sub_agents WHERE json_extract(agent, '$.status') = 'running'"
            ):
                self._save(_ended(SubAgent.model_validate_json(stored), status="error", response="Interrupted."))

    def start(self, agent: SubAgent, run: Run) -> SubAgent:
        texts = {name: self._redactor.redact(getattr(agent, name)) for name in ("name", "task")}
        agent = agent.model_copy(update=texts)
        with self._store.transaction():
            sql = "INSERT INTO sub_agents (id, run_id, workspace_id, agent) VALUES (?, ?, ?, '')"
            self._store.change(sql, agent.agent_id, run.id, run.workspace_id)
            self._publish(agent, run)
        return agent

    def end(self, agent: SubAgent, run: Run, response: str, *, ok: bool, tools: list[str], usage: Usage) -> SubAgent:
        """An answer becomes a note, as sensitive as `run` is by now."""
        response = self._redactor.redact(response)
        as_run = {"task": agent.task, "result": response, "executor_id": f"sub-agent {agent.name} of"}
        note = note_of(run.model_copy(update=as_run)) if ok else None
        with self._store.transaction():
            note_id = self._shelf.add(run.workspace_id, [note])[0] if note else None
            status = "done" if ok else "error"
            agent = _ended(agent, status=status, response=response, tools_used=tools, usage=usage, note_id=note_id)
            self._publish(agent, run)
        return agent

    def of(self, run_id: str) -> list[SubAgent]:
        rows = self._store.rows("SELECT agent FROM sub_agents WHERE run_id = ? ORDER BY seq", run_id)
        return [SubAgent.model_validate_json(agent) for (agent,) in rows]

    def last_change(self) -> int:
        return self._store.last_seq("sub_agent_changes")

    def changes(self, after: int) -> list[tuple[int, Notification]]:
        rows = self._store.rows(
            "SELECT change.seq, change.status, workspace_id, agent FROM sub_agent_changes AS change"
            " JOIN sub_agents ON id = agent_id WHERE change.seq > ? ORDER BY change.seq LIMIT ?",
            *(after, PAGE),
        )
        return [(seq, _notification(workspace_id, agent, status)) for seq, status, workspace_id, agent in rows]

    def _publish(self, agent: SubAgent, run: Run) -> None:
        self._save(agent)
        text = f"{agent.name} ({agent.role}) {agent.status}: {one_line(agent.task, 200)}"
        metadata = {"tool": run.executor_id, "runId": run.id, "agentId": agent.agent_id, "status": agent.status}
        self._signals.report(Activity(EVENT, text, run.workspace_id, metadata), run.sensitivity)

    def _save(self, agent: SubAgent) -> None:
        self._store.change("UPDATE sub_agents SET agent = ? WHERE id = ?", agent.model_dump_json(), agent.agent_id)
        sql = "INSERT INTO sub_agent_changes (agent_id, status) VALUES (?, ?)"
        self._store.change(sql, agent.agent_id, agent.status)
        self._store.after_commit(self.bell.ring)


def _ended(agent: SubAgent, **changes: object) -> SubAgent:
    at = now()
    duration = round((at - agent.started_at).total_seconds() * 1000)
    return agent.model_copy(update={**changes, "completed_at": at, "duration": duration})


def _notification(workspace_id: str, stored: str, status: str) -> Notification:
    """The sub-agent as it was when it got `status`, though it may have ended since."""
    agent = Status.model_validate_json(stored)
    if status == "running":
        agent = agent.model_copy(update={"status": status, "tools_used": [], "completed_at": None})
    return Notification(workspace_id=workspace_id, timestamp=agent.completed_at or agent.started_at, agents=[agent])
