"""Whether a run's work was good. That a run ended well says only that its tool and its provider were up."""

from typing import TYPE_CHECKING, Literal

from waggle.wire import Model

if TYPE_CHECKING:
    from waggle.runs.lifecycle import Run

Source = Literal["rating", "changes", "verifier"]

_NO_VERDICT = (None, 126, 127)
"""A verifier's exit code when it was ended early, or its command could not be run."""


class Label(Model):
    good: bool
    source: Source


def label_of(run: Run) -> Label | None:
    """One for a run: what the user said of it, or else did with its changes, or else what the verifier found."""
    if run.rating and (run.status == "completed" or _was_stopped_at_work(run)):
        return Label(good=run.rating == "good", source="rating")
    if run.status != "completed":
        return None
    if run.fate:
        return Label(good=run.fate == "applied", source="changes")
    if run.evidence and run.evidence[-1].exit_code not in _NO_VERDICT:
        return Label(good=run.evidence[-1].passed, source="verifier")
    return None


def _was_stopped_at_work(run: Run) -> bool:
    """By the user or by their time-out. After a limit, an outage or a crash there is no work to judge."""
    stopped = run.failure.kind == "timeout" if run.failure else run.status == "cancelled"
    return stopped and run.started_at is not None
