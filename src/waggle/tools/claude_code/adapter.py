"""Claude Code as a `HeadlessTool`."""

import tempfile
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from waggle.executor import Env, Job, Readiness
from waggle.tools.claude_code import command, route, settings, shell
from waggle.tools.claude_code.instructions import instruction_files
from waggle.tools.claude_code.program import PROGRAM
from waggle.tools.claude_code.reader import ClaudeReader
from waggle.tools.config_files import BadConfig, stamp, text_at
from waggle.tools.environment import digest, home
from waggle.tools.headless import Command, HeadlessTool, Reader
from waggle.tools.probing import ask, described, unusable
from waggle.tools.profiles import coding_agent
from waggle.tools.reading import parse_record

_ADDITIONS = "Claude Code adds the folder's path, the git branch and status, and the subjects of recent commits."


@dataclass(frozen=True)
class ClaudeCode:
    managed_dir: Path = settings.MANAGED_DIR

    profile = coding_agent("claude-code", PROGRAM.name)
    credential_variables = frozenset(
        {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}
    )

    def fingerprint(self, env: Env) -> Hashable:
        variables = digest(env, "ANTHROPIC_", "CLAUDE_", "AWS_", "CLOUD_ML_")
        return variables, stamp(_find(env)), shell.has_helpers(env), settings.fingerprint(env, self.managed_dir)

    def readiness(self, env: Env) -> Readiness:
        if (path := _find(env)) is None:
            return PROGRAM.missing()
        try:
            user = settings.load(env, self.managed_dir)
            with tempfile.TemporaryDirectory(prefix="waggle-probe-") as folder:
                flags = command.restricted_to(user.carried, Path(folder))
                version, login = ask(path, [["--version"], [*flags, "auth", "status"]], user.env, Path(folder))
        except (BadConfig, OSError) as error:
            return PROGRAM.unexamined(path, error)

        found = PROGRAM.examine(path, version, login)
        if found.remedy:
            return found
        status = parse_record(login.stdout.encode()) or {}
        if not isinstance(status.get("loggedIn"), bool):
            return unusable(found, f"`claude auth status` gave no status ({login.complaint}); run it to see why.")
        seen = user.effective_env
        model = seen.get("ANTHROPIC_MODEL") or text_at(user.carried, "model")
        payer, to = route.payer(status, seen), route.destination(status, seen)
        found = described(found, payer, to, model, command.SWITCHED_OFF, [_ADDITIONS])
        return found.model_copy(update={"modes": command.modes(shell.obstacle(user, found.version))})

    def instruction_files(self, root: Path, cwd: Path, env: Env) -> list[Path]:
        return instruction_files(root, cwd, env)

    def command(self, job: Job, scratch: Path, foreign: frozenset[str]) -> Command:
        user = settings.load(job.env, self.managed_dir)
        return command.build(job, user, scratch, foreign)

    def reader(self, job: Job, scratch: Path) -> Reader:
        return ClaudeReader(job)


def _find(env: Env) -> Path | None:
    return PROGRAM.find(env, home(env) / ".claude/local")


ADAPTER: HeadlessTool = ClaudeCode()
