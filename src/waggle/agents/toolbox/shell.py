"""Running a command: confined like a verifier, or else with the user's leave."""

import time
from threading import Event as Flag

from pydantic import Field

from waggle.agents.team import Agent
from waggle.agents.toolbox.call import Call
from waggle.errors import Forbidden
from waggle.runs.log import MAX_EVENT_CHARS
from waggle.runs.shell import run_shell, shell, tail
from waggle.runs.verifier import verify
from waggle.tools import sandbox
from waggle.tools.credentials import keyless
from waggle.tools.environment import home, search_path


class Shell(Call):
    """Run a shell command in the workspace and get the end of its output. Expect no network and no keys."""

    command: str = Field(min_length=1, max_length=MAX_EVENT_CHARS // 2, pattern=r"^[^\x00]*$")

    @classmethod
    def suits(cls, agent: Agent) -> bool:
        return agent.team.run.sensitivity != "private" or not sandbox.obstacle(agent.team.job.env)

    def run(self, agent: Agent) -> str:
        limit_s = agent.team.config.agents.shell_seconds
        run = self._unconfined if sandbox.obstacle(agent.team.job.env) else self._confined
        exit_code, output = run(agent, limit_s)
        return f"{output}\n[{f'Ended after {limit_s:g} s' if exit_code is None else f'Exit code {exit_code}'}]"

    def _confined(self, agent: Agent, limit_s: float) -> tuple[int | None, str]:
        team = agent.team
        evidence = verify(self.command, team.job, team.supplies.redactor, _Deadline(agent, limit_s))
        return evidence.exit_code, evidence.output

    def _unconfined(self, agent: Agent, limit_s: float) -> tuple[int | None, str]:
        job = agent.team.job
        warning = "There is no sandbox here, so this can change any of your files and reach the network:"
        if not agent.is_allowed(self.tool_name(), f"{warning}\n{self.command}"):
            raise Forbidden("The user did not allow that command; go on without it.")
        env = keyless(job.env) | {"HOME": str(home(job.env)), "PATH": search_path(job.env), "WAGGLE_RUN_ID": job.run_id}
        ending = run_shell(shell(self.command), job.cwd, env, _Deadline(agent, limit_s))
        return ending.exit_code, tail(agent.redact(ending.output))


class _Deadline(Flag):
    """Reads as set once the run must end, or the command has had its time."""

    def __init__(self, agent: Agent, limit_s: float) -> None:
        super().__init__()
        self._stop, self._ends_s = agent.team.control.stop, time.monotonic() + limit_s

    def is_set(self) -> bool:
        return self._stop.is_set() or time.monotonic() > self._ends_s
