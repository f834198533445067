"""How a run appears in the feed."""

from waggle.executor import ToolCall
from waggle.runs.lifecycle import Run, Status
from waggle.signals.log import Activity
from waggle.wire import one_line


def state_report(run: Run, before: Status) -> Activity:
    what = {"queued": "started", "waiting_for_approval": "continued"}[before] if run.status == "running" else run.status
    cause = f" ({run.failure.kind})" if run.failure else ""
    if run.verification == "failed":
        what, cause = "failed", " (verification)"
    return _activity(run, f"agent:{what}", f"{run.executor_id} {what}{cause}: {one_line(run.task, 200)}")


def tool_report(run: Run, call: ToolCall) -> Activity:
    return _activity(run, "tool:called", f"{one_line(call.name, 60)} {one_line(call.text, 200)}".strip() or "tool")


def _activity(run: Run, kind: str, text: str) -> Activity:
    return Activity(kind, text, run.workspace_id, {"tool": run.executor_id, "runId": run.id})
