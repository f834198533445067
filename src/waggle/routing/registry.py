"""The executors and their state: what probing them shows now, and what their runs have shown."""

import threading
import time
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from waggle.errors import BadInput
from waggle.executor import Env, Executor, Failure, Readiness
from waggle.routing.gates import Candidate, Observation
from waggle.store import Store
from waggle.tools.routes import Address
from waggle.wire import now, sha256

FRESH_S = 60
RETRY_S = 10
MAX_PROBES = 64
HOLD = timedelta(minutes=5)


@dataclass
class _Probe:
    readiness: Future[Readiness]
    started_s: float

    def failed_a_while_ago(self) -> bool:
        """A tool that did not answer may only have been slow that once."""
        if time.monotonic() - self.started_s < RETRY_S or not self.readiness.done():
            return False
        return self.readiness.result().installed and not self.readiness.result().healthy


class Roster(Protocol):
    """Executors that come and go with the user's files. Their ids are `family:member`.

    Members of a family that have one fingerprint use one account, so they share their readiness and their limits.
    """

    def executors(self) -> Sequence[Executor]: ...

    def absence(self, executor_id: str) -> str | None:
        """Why an executor that could be among them is not, with the remedy."""


class Registry:
    def __init__(self, store: Store, executors: Sequence[Executor], roster: Roster) -> None:
        self._store = store
        self._fixed = {executor.profile.id: executor for executor in executors}
        self._roster = roster
        self._probes: dict[tuple[str, Hashable], _Probe] = {}
        self._pool = ThreadPoolExecutor(thread_name_prefix="probe")
        self._turn = threading.Lock()

    def __contains__(self, executor_id: str) -> bool:
        return executor_id in self._fixed or executor_id in self._all()

    def executor(self, executor_id: str) -> Executor:
        executors = self._fixed if executor_id in self._fixed else self._all()
        if executor_id not in executors:
            unknown = f"There is no executor {executor_id!r}; choose from {', '.join(executors)}."
            raise BadInput(self._roster.absence(executor_id) or unknown)
        return executors[executor_id]

    def candidates(
        self, env: Env, names: Mapping[str, str], *, only: str | None = None, afresh: bool = False
    ) -> list[Candidate]:
        """Executors as they would be with `env`, in the fixed order. `names` is the user's word on destinations."""
        executors = [self.executor(only)] if only else list(self._all().values())
        keyed = [((_family(each.profile.id), each.fingerprint(env)), each) for each in executors]
        probes = {key: self._probe(key, each, env, afresh) for key, each in dict(keyed).items()}
        return [self._candidate(each, probes[key].result(), env, names) for key, each in keyed]

    def observe(self, executor_id: str, readiness: Readiness, env: Env, failure: Failure | None) -> None:
        """Learn from a run that ended by itself."""
        match failure:
            case None:
                observation = Observation(limit="available")
            case Failure(kind="rate_limited" | "quota", resets_at=resets_at):
                held_until = resets_at or now() + HOLD
                observation = Observation(limit="observed_exhausted", resets_at=resets_at, held_until=held_until)
            case Failure(kind="auth"):
                observation = Observation(
                    refused_login=_login(self.executor(executor_id), env), held_until=now() + HOLD
                )
            case _:
                return
        self._store.change(
            "INSERT OR REPLACE INTO observations VALUES (?, ?, ?)",
            *(_family(executor_id), _route(readiness), observation.model_dump_json()),
        )

    def reset(self, executor_id: str) -> None:
        family = _family(self.executor(executor_id).profile.id)
        self._store.change("DELETE FROM observations WHERE executor_id = ?", family)

    def _all(self) -> dict[str, Executor]:
        return self._fixed | {executor.profile.id: executor for executor in self._roster.executors()}

    def _probe(self, key: tuple[str, Hashable], executor: Executor, env: Env, afresh: bool) -> Future[Readiness]:
        """Probing starts the tool, so an answer is kept. An old one is still served while the next is fetched."""
        with self._turn:
            probe = self._probes.get(key)
            if probe is None or afresh or probe.failed_a_while_ago():
                if len(self._probes) >= MAX_PROBES:
                    self._probes.clear()
                probe = self._probes[key] = _Probe(self._pool.submit(executor.readiness, env), time.monotonic())
            elif time.monotonic() - probe.started_s > FRESH_S:
                probe.started_s = time.monotonic()
                renewal = self._pool.submit(executor.readiness, env)
                renewal.add_done_callback(lambda done: setattr(probe, "readiness", done))
            return probe.readiness

    def _candidate(self, executor: Executor, readiness: Readiness, env: Env, names: Mapping[str, str]) -> Candidate:
        profile = executor.profile
        sql = "SELECT observation FROM observations WHERE executor_id = ? AND billing_route = ?"
        seen = Observation.model_validate_json(self._store.value(sql, _family(profile.id), _route(readiness)) or "{}")
        if seen.held_until and seen.held_until <= now():
            seen = Observation()
        changes: dict[str, object] = {
            "destination": Address(readiness.destination, readiness.endpoint).named(profile.id, names)
        }
        if seen.refused_login and seen.refused_login == _login(executor, env):
            changes["authenticated"] = False
            changes["remedy"] = (
                f"The provider refused the credentials of {profile.name} in its last run; log in again or change"
                f" the key, or run `waggle executors reset {profile.id}`."
            )
        return Candidate(profile, readiness.model_copy(update=changes), seen)


def _family(executor_id: str) -> str:
    return executor_id.partition(":")[0]


def _route(readiness: Readiness) -> str:
    """A subscription's limit says nothing about an API key, nor one gateway's about another."""
    return f"{readiness.billing_route} {readiness.endpoint or ''}"


def _login(executor: Executor, env: Env) -> str:
    return sha256(repr(executor.fingerprint(env)))[:16]
