"""Adds what a supervised run did to a trail."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from waggle.dispatch.handoffs.trail import Said, Trail
from waggle.dispatch.hooks.commands import Command, is_test, is_undoing
from waggle.dispatch.hooks.taking_over import session_taken_over
from waggle.egress.brief import without_memories
from waggle.executor import Event, Message, ToolCall, ToolResult
from waggle.runs.lifecycle import Run
from waggle.runs.worktrees import ChangedFile, Worktree
from waggle.tools.hook_calls import is_writer

_GONE = {
    "applied": "The changes were applied to the user's files.",
    "discarded": "The user discarded the changes, so none of them is there.",
    "expired": "The worktree has been removed, with whatever was changed in it.",
}


def add_run(trail: Trail, run: Run, events: Sequence[Event]) -> None:
    at = run.created_at
    asked = [each.text for each in trail.said if each.speaker == "user"]
    if run.task not in asked[-1:] and not session_taken_over(run.task):
        trail.said.append(Said("user", run.task, at))
    answers = dict.fromkeys([*(event.text for event in events if isinstance(event, Message)), run.result or ""])
    trail.said += [Said("agent", text, at) for each in answers if (text := without_memories(each).strip())]
    for call, result in _calls(events):
        command = Command(call.text, at, result.text, not result.ok) if result else Command(call.text, at)
        if is_writer(call.name):
            trail.edits += [] if command.failed else [call.text]
        elif is_test(call.text):
            trail.test = command
        elif is_undoing(call.text) and not command.failed:
            trail.undoings.append(command)
    # A second try that did not finish came after the evidence.
    if run.evidence and (run.status == "completed" or not trail.test or trail.test.at < at):
        evidence = run.evidence[-1]
        trail.test = Command(evidence.command, at, evidence.output, not evidence.passed)
    if trail.todos and answers.keys() - {""}:
        trail.todos = []  # A run keeps no list, so the one before it is out of date.
    trail.sources.append(f"{run.executor_id} run {run.id[:8]}")
    trail.acceptance = run.conditions.acceptance
    if events or run.failure or not trail.ending:  # A wait that was cancelled says less than the limit before it.
        trail.ending = _ending(run)
    trail.sensitivities.add(run.sensitivity)
    trail.destinations.add(run.destination)
    trail.personal |= run.personal


def changes_in(worktree: Worktree, files: Sequence[ChangedFile]) -> list[str]:
    if worktree.state in _GONE:
        return [_GONE[worktree.state]]
    return [
        f"{each.status} {each.path}"
        + (f", from {each.old_path}" if each.old_path else "")
        + (" (binary)" if each.added is None else f" (+{each.added} -{each.removed})")
        for each in files
    ]


def _calls(events: Iterable[Event]) -> Iterator[tuple[ToolCall, ToolResult | None]]:
    """The log does not say which call a result answers, so they are paired only where there is one for each."""
    calls: list[ToolCall] = []
    for _, group in groupby((each for each in events if isinstance(each, ToolCall | ToolResult | Message)), type):
        burst = list(group)
        results = [each for each in burst if isinstance(each, ToolResult)]
        yield from zip(calls, results if len(results) == len(calls) else [None] * len(calls), strict=True)
        calls = [each for each in burst if isinstance(each, ToolCall)]
    yield from ((call, None) for call in calls)


def _ending(run: Run) -> str:
    if run.failure:
        return f"The run on {run.executor_id} failed ({run.failure.kind}): {run.failure.message}"
    if run.status != "completed":
        return f"The run on {run.executor_id} was {run.status} before it finished."
    verdict = {"passed": "its verifier passed", "failed": "its verifier failed", "none": "nothing verified it"}
    return f"The run on {run.executor_id} finished, and {verdict[run.verification]}."
