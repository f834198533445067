"""The team's queue, as this machine adds to it and knows it."""

from collections.abc import Sequence
from dataclasses import dataclass

from waggle.errors import BadInput, NotFound
from waggle.executor import Access
from waggle.scan.secrets import Redactor
from waggle.signals.log import RETENTION, Activity, SignalLog
from waggle.store import Store, to_micros
from waggle.team.membership import Membership
from waggle.team.outbox import Outbox, as_frame
from waggle.team.protocol import Cancellation, NewTask, Task
from waggle.wire import new_id, now, one_line


@dataclass(frozen=True)
class Tasks:
    store: Store
    signals: SignalLog
    redactor: Redactor
    membership: Membership
    outbox: Outbox

    def add(self, workspace_id: str, prompt: str, executor_id: str | None, access: Access) -> str:
        if not prompt.strip():
            raise BadInput("The task is empty; say what you want done.")
        repository = self.membership.contributing(workspace_id).repository
        frame = self.outbox.cleared(as_frame(new_id(), workspace_id, prompt.strip(), "task"))
        new = NewTask(id=frame.id, repository=repository, prompt=frame.content, executor_id=executor_id, access=access)
        author = self.membership.standing.member
        with self.store.transaction():
            self.outbox.add(new, frame)
            self._save(
                workspace_id, Task(**new.model_dump(exclude={"type"}), author=author, status="unsent", created_at=now())
            )
        return new.id

    def cancel_unsent(self, task: Task) -> bool:
        with self.store.transaction():
            if is_unsent := task.status == "unsent" and self.outbox.holds(task.id):
                self.outbox.add(Cancellation(id=task.id, repository=task.repository))
                self.store.change(
                    "UPDATE team_tasks SET task = json_set(task, '$.status', 'cancelled') WHERE id = ?", task.id
                )
        return is_unsent

    def drop_refused(self, key: str, _workspace_id: str | None, _reason: str) -> None:
        self.store.change("DELETE FROM team_tasks WHERE id = ? AND json_extract(task, '$.status') = 'unsent'", key)

    def take(self, workspace_id: str, task: Task) -> None:
        texts = {name: self.redactor.redact(text) for name in ("prompt", "result") if (text := getattr(task, name))}
        sql = "SELECT json_extract(task, '$.status') FROM team_tasks WHERE workspace_id = ? AND id = ?"
        before = self.store.value(sql, workspace_id, task.id)
        self._save(workspace_id, task := task.model_copy(update=texts))
        if task.status not in ("claimed", before):
            needs_me = task.status in ("interrupted", "failed") and task.author == self.membership.standing.member
            text = f"{task.author}'s task {task.id[:8]} is {task.status}: {one_line(task.prompt, 200)}"
            about = {"taskId": task.id, "priority": "critical" if needs_me else "normal"}
            self.signals.report(Activity("team:task", text, workspace_id, about))

    def find(self, prefix: str) -> Task:
        rows = self.store.rows("SELECT task FROM team_tasks WHERE id GLOB ? || '*' GROUP BY id LIMIT 2", prefix.lower())
        if not prefix.isalnum() or len(rows) != 1:
            raise NotFound(f"No single task has the id {prefix!r}; `waggle team queue` lists them.")
        return Task.model_validate_json(rows[0]["task"])

    def latest(self, workspace_id: str, limit: int, words: Sequence[str] = ()) -> list[Task]:
        """Those whose task or result has all of `words`."""
        having = "".join(" AND instr(lower(json_extract(task, '$.prompt', '$.result')), ?)" for _ in words)
        sql = f"SELECT task FROM team_tasks WHERE workspace_id = ?{having} ORDER BY changed_at DESC LIMIT ?"
        return [Task.model_validate_json(task) for (task,) in self.store.rows(sql, workspace_id, *words, limit)]

    def _save(self, workspace_id: str, task: Task) -> None:
        self.store.change("DELETE FROM team_tasks WHERE changed_at < ?", to_micros(now() - RETENTION))
        sql = "INSERT OR REPLACE INTO team_tasks VALUES (?, ?, ?, ?)"
        self.store.change(sql, workspace_id, task.id, to_micros(now()), task.model_dump_json())
