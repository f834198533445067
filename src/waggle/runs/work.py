"""The steps of a run: a place to work, the executor, the verifier, and perhaps another try."""

from dataclasses import dataclass, field, replace

from waggle.egress.brief import element
from waggle.executor import Executor, Failure, Job, Notice, Outcome, Usage
from waggle.runs.lifecycle import Evidence
from waggle.runs.live import Live
from waggle.runs.verifier import verify
from waggle.runs.worktrees import SetupFailed, Site, Worktrees, moved_into


@dataclass
class Work:
    """Filled in as it goes, so that whatever ends it early loses nothing."""

    live: Live
    executor: Executor
    outcome: Outcome = field(default_factory=Outcome)
    evidence: list[Evidence] = field(default_factory=list)
    verifying: bool = False
    """Whether the last step that it began was the verifier."""

    def do(self, job: Job, site: Site | None, worktrees: Worktrees) -> None:
        live, conditions = self.live, self.live.run.conditions
        if site:
            try:
                with live.watched(for_stalls=False):
                    worktrees.prepare(site, job.env, live)
            except SetupFailed as error:
                self.outcome = Outcome(failure=Failure(kind="crashed", message=str(error)))
                return
            if live.stop.is_set():
                return
            job.cwd.mkdir(parents=True, exist_ok=True)  # An empty or ignored folder is not checked out.
            job = replace(job, env=moved_into(site.path, site.checkout, job.env))
        for tries_left in reversed(range(conditions.retries + 1)):
            self._attempt(job)
            if self.outcome.failure or live.stop.is_set() or not conditions.verify:
                return
            live.emit(Notice(text=f"Verifying with `{conditions.verify}`."))
            self.verifying = True
            with live.watched(for_stalls=False):
                evidence = verify(conditions.verify, job, live.redactor, live.stop)
            if live.interruption == "timeout" and not evidence.passed:
                cause = f"The verifier was ended after {live.timeout_s:g} seconds; allow it more with --timeout."
                evidence = evidence.model_copy(update={"output": f"{evidence.output}\n{cause}".lstrip()})
            self.evidence.append(evidence)
            if evidence.passed or live.stop.is_set() or not tries_left:
                return
            live.emit(Notice(text="The verifier failed; its output goes back to the agent."))
            job = self._second_try(job, evidence)

    def _attempt(self, job: Job) -> None:
        if self.live.stop.is_set():
            return
        self.verifying = False
        with self.live.watched(for_stalls=self.executor.profile.streams):
            outcome = self.executor.execute(job, self.live)
        before, spent = self.outcome.usage or Usage(), outcome.usage or Usage()
        total = Usage(**{name: count + getattr(before, name) for name, count in spent})
        self.outcome = replace(outcome, usage=total, session_id=outcome.session_id or self.live.session_id)

    def _second_try(self, job: Job, evidence: Evidence) -> Job:
        failure = element("verifier", evidence.output, command=evidence.command, exit_code=str(evidence.exit_code))
        message = f"The work does not pass its check yet. Mend the cause, not the check.\n\n{failure}"
        if self.executor.profile.resumes and self.outcome.session_id:
            return replace(job, message=message, session_id=self.outcome.session_id)
        return replace(job, message=f"{job.message}\n\n{message}")
