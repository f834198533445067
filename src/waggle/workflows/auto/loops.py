"""Bounds runs that ask for runs. Pure.

A run can hide its id, so none is asked for: a task descends from every automatic run that could have posted it.
"""

from collections.abc import Collection, Iterable
from datetime import timedelta

from waggle.dispatch.delegation import Delegator
from waggle.workflows.auto.book import Use

MAX_REPEATS, REPEAT_WINDOW = 3, timedelta(hours=1)


def depth_of(delegator: Delegator, under_way: Iterable[Use], tool_ids: Collection[str]) -> int:
    """A delegator that is known to be some tool is no run of another. A nameless one may be any, in any workspace."""
    tools = set((delegator.tool or "").split("+"))
    is_known = all(tool in tool_ids for tool in tools)
    parents = (
        use
        for use in under_way
        if use.begun and use.run.created_at < delegator.asked_at and (not is_known or use.run.executor_id in tools)
    )
    return 1 + max((use.depth for use in parents), default=0)


def repetition(workspace_id: str, task_hash: str, under_way: Iterable[Use], repeats: int) -> str | None:
    """Why a delegated task should not run again. `repeats` counts its runs within the window."""
    for use in under_way:
        if (use.run.workspace_id, use.task_hash) == (workspace_id, task_hash):
            return f"Run {use.run.id[:8]} is doing the same task now."
    if repeats >= MAX_REPEATS:
        return f"It may be part of a loop: the same task has run {repeats} times within an hour."
    return None
