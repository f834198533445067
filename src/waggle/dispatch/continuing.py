"""Going on with an earlier run: a follow-up, a handoff, or a wait for the provider's limit to reset."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from waggle.dispatch.proposal import Proposal
from waggle.dispatch.proposals import Proposals
from waggle.dispatch.request import Request
from waggle.errors import Conflict, WaggleError
from waggle.executor import Env, Failure
from waggle.runs.lifecycle import Run
from waggle.runs.loose_ends import successor_of
from waggle.runs.records import Records
from waggle.store import Store
from waggle.wire import new_id, now

CLOCK_CHECK_S = 20
"""A sleeping thread does not notice that the laptop slept too."""
MARGIN = timedelta(seconds=1)
_KEPT_WHILE_WAITING = {
    *(
        "workspace_id",
        "task",
        "category",
        "executor_id",
        "recommended_id",
        "route_decision_id",
        "brief_hash",
        "conditions",
        "destination",
    ),
    *("sensitivity", "personal", "access", "worktree_id", "auth_class", "billing_route", "tool_version"),
}

log = logging.getLogger(__name__)


def continuation(run: Run, message: str | None = None, executor_id: str | None = None) -> Request:
    """A request to go on with `run` under the same conditions. With no message, its task still stands."""
    conditions, executor_id = run.conditions, executor_id or run.executor_id
    return Request(
        workspace_id=run.workspace_id,
        prompt=message or run.task,
        continues=run.id,
        preferred_executor_id=executor_id,
        access=run.access,
        privacy="private" if conditions.private else "normal",
        acceptance=conditions.acceptance,
        model=conditions.model if executor_id == run.executor_id else None,
        timeout_seconds=conditions.timeout_seconds,
        verify=conditions.verify,
        retries=conditions.retries,
        use_memory=conditions.use_memory,
        cwd=conditions.folder,
    )


@dataclass(frozen=True)
class Waits:
    store: Store
    records: Records
    proposals: Proposals
    login_env: Callable[[], Env]

    def recover(self) -> None:
        for run in self.records.unfinished():
            if run.status == "waiting_for_limit":
                self._watch(run, None)

    def begin(self, run: Run, env: Env) -> Run:
        """A new run that resumes the session of `run`, once, when the provider says that its limit is over."""
        if run.failure is None or not run.hit_limit:
            raise Conflict(f"Run {run.id[:8]} did not stop at a limit; `waggle runs resume` goes on with it now.")
        if run.failure.resets_at is None:
            raise Conflict("The provider gave no reset time to wait for; resume the run later, or hand it over.")
        waiting = Run(
            **{name: value for name, value in run if name in _KEPT_WHILE_WAITING},
            id=new_id(),
            status="waiting_for_limit",
            continues=run.id,
            frame_ids=[],
            resumes_at=run.failure.resets_at,
            created_at=now(),
        )
        with self.store.transaction():
            if rivals := self.proposals.rivals_for(run):
                raise Conflict(f"Run {rivals[0].id[:8]} is already going on with this work, or waiting to.")
            if later := successor_of(run, self.store):
                raise Conflict(
                    f"Run {later[:8]} has gone on with this work already; `waggle runs show {later[:8]}` says how."
                )
            self.records.add(waiting)
        self._watch(waiting, env)
        return waiting

    def _watch(self, waiting: Run, env: Env | None) -> None:
        threading.Thread(target=self._wait, args=(waiting, env), name=f"wait-{waiting.id}", daemon=True).start()

    def _wait(self, waiting: Run, env: Env | None) -> None:
        assert waiting.resumes_at and waiting.continues
        while (left_s := (waiting.resumes_at + MARGIN - now()).total_seconds()) > 0:
            threading.Event().wait(min(left_s, CLOCK_CHECK_S))
            if self.records.has_ended(waiting.id):
                return
        try:
            env = env or self.login_env()
            # No new memories: nobody is there to look them over.
            request = continuation(self.records.find(waiting.continues)).model_copy(update={"use_memory": False})
            proposal = self.proposals.propose(request, env)
            _check_same_billing(waiting, proposal)
            self.proposals.confirm(proposal.route_decision_id, env, allow_write=True, unattended=True, waiting=waiting)
        except Exception as error:
            if not isinstance(error, WaggleError):
                log.exception("Run %s could not resume", waiting.id)
            with self.store.transaction():
                if not self.records.has_ended(waiting.id):
                    failure = Failure(kind="crashed", message=f"The run was not resumed. {error}")
                    self.records.update(waiting.id, "failed", failure=failure)


def _check_same_billing(waiting: Run, proposal: Proposal) -> None:
    now_billed = (proposal.auth_class, proposal.billing_route, proposal.egress.destination)
    if proposal.selected and now_billed != (waiting.auth_class, waiting.billing_route, waiting.destination):
        raise Conflict("Its billing route or destination has changed; `waggle runs resume` shows how, and asks.")
