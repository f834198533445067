"""Drafts a rule for the user to confirm, fixing who pays for each of its executors."""

from collections.abc import Sequence

from waggle.config import Config
from waggle.dispatch.planner import Planner, under_policy
from waggle.dispatch.proposals import billing
from waggle.dispatch.setting import METERED
from waggle.errors import Conflict
from waggle.executor import UNKNOWN, Env
from waggle.routing.costs import cost_line
from waggle.routing.gates import Candidate, Task, rejections
from waggle.wire import new_id, now
from waggle.workflows.auto.rule import CATEGORIES, Grant, Rule, Scope
from waggle.workflows.timing import Timing, zone_of


def draft_rule(scope: Scope, executor_ids: Sequence[str], env: Env, planner: Planner, config: Config) -> Rule:
    workspaces, registry = planner.memory.workspaces, planner.registry
    policy = planner.policies.of(workspaces.get(scope.workspace_id))
    if scope.access != "read-only" and not workspaces.place(scope.workspace_id).birthmark:
        raise Conflict("Outside git there is no worktree and no undoing, so no rule may write; run `git init` first.")
    ids = dict.fromkeys(each if each in registry else each.lower() for each in executor_ids)
    candidates = [registry.candidates(env, config.destinations, only=each)[0] for each in ids]
    return Rule(
        **dict(scope) | {"categories": [each for each in CATEGORIES if each in scope.categories]},
        id=new_id(),
        executors=[_grant(candidate, scope) for candidate in under_policy(candidates, policy)],
        zone=Timing.checked("@daily", zone_of(env)).zone,
        created_at=now(),
    )


def _grant(candidate: Candidate, scope: Scope) -> Grant:
    profile, readiness = candidate.profile, candidate.readiness
    shell = "your login shell, which delegated tasks use," if scope.delegations else "this shell"
    if reasons := rejections(candidate, Task(access=scope.access), now()):
        raise Conflict(f"In {shell} {profile.name} cannot take such tasks. {' '.join(reasons)}")
    if readiness.auth_class not in METERED:
        raise Conflict(
            f"Auto mode needs an API key or a local model, and in {shell} {profile.name} would use"
            f" {readiness.billing_route or 'an unknown login'}; export a key in your shell's profile."
        )
    if readiness.destination == UNKNOWN:
        raise Conflict(f"Waggle cannot tell where {profile.name} sends tasks; name that under [destinations] first.")
    return Grant(
        id=profile.id,
        name=profile.name,
        destination=readiness.destination,
        cost_line=cost_line(readiness),
        billing=billing(readiness),
    )
