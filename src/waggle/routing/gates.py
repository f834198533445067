"""The hard gates: what rules an executor out, whatever it would score."""

from dataclasses import dataclass, field
from datetime import datetime

from waggle.executor import LOCAL, Access, Category, Profile, Readiness
from waggle.routing.learning import Tally
from waggle.routing.rules import Limit
from waggle.wire import Model


class Task(Model):
    """All that routing knows of a task."""

    category: Category = "general"
    confident: bool = True
    answerable: bool = True
    """Whether quoting memory could settle it: a question, with no attachment and memory not switched off."""
    access: Access = "read-only"
    private: bool = False
    asked_for: str | None = None
    preferred: str | None = None
    """The user's standing preference, which raises a score and decides nothing by itself."""


class Observation(Model):
    """What the last run showed about one executor on one billing route."""

    limit: Limit = "unknown"
    resets_at: datetime | None = None
    """The provider's own word, or nothing."""
    held_until: datetime | None = None
    refused_login: str | None = None
    """Identifies the set-up whose credentials the provider refused."""


@dataclass(frozen=True)
class Candidate:
    profile: Profile
    readiness: Readiness
    observation: Observation
    denial: str | None = None
    """Why the workspace's policy forbids its destination."""
    tally: Tally = field(default_factory=Tally)
    """Its labels in the task's category."""


def rejections(candidate: Candidate, task: Task, now: datetime) -> list[str]:
    """Every reason why `candidate` may not take `task`, so that the user can mend them all at once."""
    profile, readiness = candidate.profile, candidate.readiness
    found = [problem] if (problem := _unready(profile, readiness)) else []
    if candidate.denial and readiness.installed:
        found.append(candidate.denial)
    # An unknown destination counts as remote: a private task fails closed.
    if task.private and readiness.destination != LOCAL:
        found.append(f"The task is private, and {profile.name} is not local.")
    if not profile.headless:
        found.append(f"{profile.name} cannot run without its window.")
    if task.access not in profile.access:
        found.append(f"Waggle cannot give {profile.name} {task.access} access.")
    elif (mode := readiness.modes.get(task.access)) and mode.refusal:
        found.append(mode.refusal)
    if profile.questions_only and not task.answerable:
        found.append(f"{profile.name} only answers questions from what is remembered.")
    if hold := _hold(profile, candidate.observation, now):
        found.append(hold)
    return found


def _unready(profile: Profile, readiness: Readiness) -> str | None:
    faults = {
        "is not installed": not readiness.installed,
        "is too old": not readiness.supported,
        "does not start": not readiness.healthy,
        "is not logged in": readiness.authenticated is False,
    }
    fault = next((fault for fault, present in faults.items() if present), None)
    return fault and (readiness.remedy or f"{profile.name} {fault}.")


def _hold(profile: Profile, observation: Observation, now: datetime) -> str | None:
    if observation.limit != "observed_exhausted" or not observation.held_until or now >= observation.held_until:
        return None
    if observation.resets_at:
        wait = f"the provider resets it at {observation.resets_at:%Y-%m-%d %H:%M} UTC"
    else:
        wait = "the provider gave no reset time, so Waggle holds it back for a few minutes"
    return f"{profile.name} hit its limit; {wait} (`waggle executors reset {profile.id}` tries it sooner)."
