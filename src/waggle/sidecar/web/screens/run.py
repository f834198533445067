"""Run: one run's transcript, its changes and its evidence."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from waggle.dispatch.planner import under_policy
from waggle.runs.loose_ends import successor_of
from waggle.sidecar.routes.changes import show_diff
from waggle.sidecar.web.diffs import read_patch
from waggle.sidecar.web.visit import Context, Visit

PAGE = 150
MAX_FOLLOWED = 600
"""While a person watches, the transcript grows to this many events before its top moves."""


@dataclass
class Passage:
    """One event, or the tool calls and results that came in a row."""

    number: int
    type: str
    events: list[dict[str, Any]] = field(default_factory=list)


def passages(events: Iterable[tuple[int, str]]) -> list[Passage]:
    found: list[Passage] = []
    for number, text in events:
        event = json.loads(text)
        kind = "tools" if event["type"] in ("tool_call", "tool_result") else event["type"]
        if not (found and kind == found[-1].type == "tools"):
            found.append(Passage(number, kind))
        found[-1].events.append(event | {"number": number})
    return found


def run(visit: Visit) -> Context:
    services = visit.services
    run = services.records.find(visit.text("id"))
    last = services.store.value("SELECT max(number) FROM run_events WHERE run_id = ?", run.id) or 0
    if up_to := visit.number("upto"):
        after = max(up_to - PAGE, 0)
    else:
        up_to = last
        after = max(visit.number("after") if "after" in visit.query else last - PAGE, last - MAX_FOLLOWED, 0)
    transcript = passages(services.records.events(run.id, after, max(up_to - after, 0)))
    said = [each.events[0]["text"].strip() for each in transcript if each.type == "message"]
    return {
        "run": run,
        "transcript": transcript,
        "after": after,
        "later": up_to + PAGE if up_to < last else 0,
        "last": last,
        "answer": run.result if run.result and up_to >= last and [run.result.strip()] != said[-1:] else None,
        "approvals": [each for each in services.supervisor.approvals.waiting() if each.run_id == run.id],
        "worktree": services.worktrees.find(run.worktree_id) if run.worktree_id else None,
        "successor": successor_of(run, services.store),
        "agents": services.sub_agents.of(run.id),
        "frames": services.memory.shelf.get(run.frame_ids),
    }


def diff(visit: Visit) -> Context:
    services = visit.services
    changes = show_diff(visit.text("id"), services.settling)
    return {"changes": changes, "files": read_patch(changes.patch), "run": services.records.find(visit.text("id"))}


def hand_over(visit: Visit) -> Context:
    services = visit.services
    run = services.records.find(visit.text("id"))
    candidates = services.registry.candidates(services.login_env, services.config().destinations)
    policy = services.policies.of(services.memory.workspaces.get(run.workspace_id))
    allowed = [each for each in under_policy(candidates, policy) if not each.denial]
    others = [each.profile for each in allowed if each.readiness.healthy and not each.profile.questions_only]
    return {"run": run, "others": [each for each in others if each.id != run.executor_id and run.access in each.access]}
