"""Auto mode's rules and its switch. None of this is open to agents."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from waggle.sidecar.context import Wired, WithEnv
from waggle.sidecar.routes.workflows import InWorkspace
from waggle.wire import Model
from waggle.workflows.auto.rule import Scope
from waggle.workflows.auto.service import RuleView, State

router = APIRouter(tags=["auto"])


class AskForRule(Scope, WithEnv):
    executor_ids: list[Annotated[str, Field(min_length=1, max_length=300)]] = Field(min_length=1, max_length=20)


class RuleConsent(Model):
    allow_write: bool = False


class OneRule(Model):
    rule: RuleView


class Switched(Model):
    stopped: bool
    cancelled_run_ids: list[str] = []


@router.get("/api/auto")
def show_auto(services: Wired, workspace_id: InWorkspace = None) -> State:
    return services.auto.state(workspace_id)


@router.post("/api/auto/rule-proposals")
def propose_rule(ask: AskForRule, services: Wired) -> OneRule:
    """The rule as it would be, with who pays. It takes nothing until it is confirmed."""
    scope = Scope.model_validate(ask.model_dump(include=set(Scope.model_fields)))
    return OneRule(rule=services.auto.view(services.auto.propose(scope, ask.executor_ids, ask.environment(services))))


@router.post("/api/auto/rule-proposals/{proposal_id}/confirm", status_code=201)
def confirm_rule(proposal_id: str, consent: RuleConsent, services: Wired) -> OneRule:
    return OneRule(rule=services.auto.view(services.auto.confirm(proposal_id, allow_write=consent.allow_write)))


@router.delete("/api/auto/rules/{rule_id}")
def remove_rule(rule_id: str, services: Wired) -> dict[str, str]:
    return {"removed": services.auto.remove(rule_id).id}


@router.post("/api/auto/stop")
def stop_auto(services: Wired) -> Switched:
    """Answers once the runs that were under way have ended."""
    return Switched(stopped=True, cancelled_run_ids=services.auto.stopping.stop())


@router.post("/api/auto/start")
def start_auto(services: Wired) -> Switched:
    services.auto.stopping.start()
    return Switched(stopped=False)
