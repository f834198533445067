"""How a run's work is judged, and what is remembered of it."""

from collections.abc import Sequence
from typing import Any

from waggle.egress.brief import without_memories
from waggle.executor import Failure, Usage
from waggle.memory.frames import Draft, Frame, strictest
from waggle.runs.lifecycle import Run, Status
from waggle.runs.work import Work
from waggle.scan.secrets import Redactor
from waggle.wire import clip, one_line

MAX_NOTE_CHARS = 8000
FATES = {
    "open": "Its changes were made in a worktree, and may not have been applied.\n",
    "applied": "The user applied its changes.\n",
    "discarded": "The user discarded its changes, so nothing that it reports below was done.\n",
}


def conclude(work: Work, redactor: Redactor) -> tuple[Status, dict[str, Any]]:
    """The final status, and the fields of the run that go with it."""
    outcome, (status, failure) = work.outcome, _judge(work)
    usage = outcome.usage or Usage()
    # Evidence from before a second try says nothing about work that the second try did not finish.
    judged = work.evidence and status == "completed"
    findings = {
        "result": redactor.redact(outcome.result) if status == "completed" and outcome.result else None,
        "declined": outcome.declined,
        "failure": failure and failure.model_copy(update={"message": clip(redactor.redact(failure.message), 2000)}),
        "verification": ("passed" if work.evidence[-1].passed else "failed") if judged else "none",
        "evidence": work.evidence,
        "usage": usage,
    }
    named = {"model": outcome.model, "session_id": outcome.session_id}
    return status, findings | {name: value for name, value in named.items() if value}


def labels_from(quoted: Sequence[Frame], run: Run) -> dict[str, Any]:
    """What a run takes on from the frames that it quotes. A restriction that a run cannot carry keeps it private."""
    inputs: list[Frame | Run] = [run, *quoted]
    restricted = any(frame.kind == "excerpt" or frame.conflicts_with or not frame.reviewed for frame in quoted)
    return {
        "frame_ids": [frame.id for frame in quoted],
        "sensitivity": "private" if restricted else strictest([each.sensitivity for each in inputs]),
        "personal": any(each.personal for each in inputs),
    }


def _judge(work: Work) -> tuple[Status, Failure | None]:
    live = work.live
    match live.interruption:
        case None:
            return "failed" if work.outcome.failure else "completed", work.outcome.failure
        case "timeout" if work.verifying:  # The agent has finished, and keeps its answer.
            return "completed", None
        case "timeout":
            message = f"The run was ended after {live.timeout_s:g} seconds; allow it more with --timeout."
            return "failed", Failure(kind="timeout", message=message)
        case "stalled":
            message = (
                f"The run made no progress for {live.limits.stall_seconds:g} seconds; `waggle runs resume` goes on."
            )
            return "failed", Failure(kind="stalled", message=message)
        case "cancelled" | "interrupted" as status:
            return status, None


def note_of(run: Run, fate: str = "open") -> Draft | None:
    answer = without_memories(run.result or "").strip()
    if not answer:
        return None
    writes = run.access != "read-only"
    caveats = {
        "Its verifier failed, so the result below is not to be trusted.\n": run.verification == "failed",
        FATES[fate]: run.worktree_id and writes,
    }
    warnings = "".join(filter(caveats.get, caveats))
    return Draft(
        f"Task: {one_line(run.task, 200)}\n{warnings}Result: {clip(answer, MAX_NOTE_CHARS)}",
        kind="result",
        origin="run",
        source=f"{run.executor_id} run {run.id[:8]}",
        sensitivity=run.sensitivity,
        personal=run.personal,
        session_id=run.session_id,
    )
