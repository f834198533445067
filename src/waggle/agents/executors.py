"""A persona on a model, as an executor."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path

from waggle.agents.endpoint import Endpoint
from waggle.agents.failures import Failed, Stopped
from waggle.agents.personas import Persona
from waggle.agents.reach import Reach
from waggle.agents.team import Agent, Supplies, Team
from waggle.config import Config
from waggle.executor import LOCAL, Control, Env, Job, Outcome, Profile, Readiness
from waggle.tools.credentials import credential_paths
from waggle.tools.instructions import is_shareable
from waggle.wire import sha256

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
_CODER_FIT = 0.6


@dataclass(frozen=True)
class Unusable:
    """Holds a place in the list of executors, to say what is wrong."""

    profile: Profile
    remedy: str

    def fingerprint(self, env: Env) -> Hashable:
        return self.remedy

    def readiness(self, env: Env) -> Readiness:
        return Readiness(installed=False, remedy=self.remedy)

    def instruction_files(self, root: Path, cwd: Path, env: Env) -> list[Path]:
        return []

    def execute(self, job: Job, control: Control) -> Outcome:
        return Outcome(failure=Failed("crashed", self.remedy).failure)


@dataclass(frozen=True)
class PersonaExecutor:
    profile: Profile
    persona: Persona
    endpoint: Endpoint
    personas: Mapping[str, Persona]
    config: Config
    supplies: Supplies
    must_be_local: bool = False

    def fingerprint(self, env: Env) -> Hashable:
        return self.endpoint, sha256(ascii(self.endpoint.key(env)))

    def readiness(self, env: Env) -> Readiness:
        readiness = self.endpoint.readiness(env)
        if self.must_be_local and readiness.healthy and readiness.destination != LOCAL:
            remedy = f"{readiness.model} runs at {readiness.destination}; choose a model that runs on this machine."
            return readiness.model_copy(update={"healthy": False, "remedy": remedy})
        return readiness

    def instruction_files(self, root: Path, cwd: Path, env: Env) -> list[Path]:
        """A project's instructions are about working on its code, and would crowd out any other task."""
        if self.persona.traits.fit.get("coding", 0) < _CODER_FIT:
            return []
        return [root / name for name in _INSTRUCTION_FILES if is_shareable(root / name, env, root)][:1]

    def execute(self, job: Job, control: Control) -> Outcome:
        from waggle.agents.loop import work

        team = Team(job, control, self.config, self.supplies, self.personas, self._reach(job), work)
        allowed = frozenset(self.persona.traits.tools)
        agent = Agent(
            team,
            self.persona,
            self.endpoint.serving(job.model),
            tools=allowed if job.tools is None else allowed & set(job.tools),
            max_turns=job.max_turns or self.config.agents.max_turns,
        )
        result = failure = None
        try:
            team.require_confirmed_route(agent.endpoint)
            result = work(agent, job.message)
        except Failed as failed:
            failure = failed.failure.model_copy(update={"message": agent.redact(str(failed))})
        except Stopped:
            pass
        return Outcome(result, failure, team.usage, agent.served_by)

    def _reach(self, job: Job) -> Reach:
        root = (job.writable or self.supplies.memory.workspaces.place(job.workspace_id, job.cwd).checkout).resolve()
        keys = [
            path for path in map(Path.resolve, credential_paths(job.env)) if path.is_relative_to(root) and path != root
        ]
        writable = root if job.writable and job.access != "read-only" else None
        return Reach(root, job.cwd.resolve(), [*map(Path.resolve, job.hidden), *keys], writable)
