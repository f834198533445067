"""Codex as a `HeadlessTool`."""

import contextlib
import tempfile
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path

from waggle.executor import Access, Env, Job, Mode, Readiness
from waggle.tools.codex import command, config, instructions, route
from waggle.tools.codex.program import PROGRAM
from waggle.tools.codex.reader import CodexReader
from waggle.tools.config_files import BadConfig, Table, stamp, text_at
from waggle.tools.environment import digest
from waggle.tools.headless import Command, HeadlessTool, Reader
from waggle.tools.probing import Reply, ask, described, unusable
from waggle.tools.profiles import coding_agent


@dataclass(frozen=True)
class Codex:
    system_dir: Path = config.SYSTEM_DIR

    profile = coding_agent("codex", PROGRAM.name)
    credential_variables = frozenset({"CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY"})

    def fingerprint(self, env: Env) -> Hashable:
        variables = digest(env, "CODEX_", "OPENAI_", *route.variables(self._lenient_config(env)))
        credentials = [config.codex_home(env) / name for name in ("auth.json", ".env")]
        files = [PROGRAM.find(env), *credentials, *config.files(env, self.system_dir)]
        return variables, tuple(map(stamp, files)), instructions.user_file(env)

    def readiness(self, env: Env) -> Readiness:
        if (path := PROGRAM.find(env)) is None:
            return PROGRAM.missing()
        try:
            settings = config.load(env, self.system_dir)
            version, status, containment = _probe(path, env, settings)
        except (BadConfig, OSError) as error:
            return PROGRAM.unexamined(path, error)

        found = PROGRAM.examine(path, version, status)
        if found.remedy:
            return found
        if (login := route.stored_login(status)) is None:
            return unusable(found, f"Codex cannot start ({status.complaint}); see `codex login status`.")
        payer = route.payer(settings, env, login)
        to, notices = route.destination(settings, env, payer), list(_notices(env))
        found = described(found, payer, to, text_at(settings, "model"), command.SWITCHED_OFF, notices)
        return found.model_copy(update={"modes": _modes(containment)})

    def instruction_files(self, root: Path, cwd: Path, env: Env) -> list[Path]:
        return instructions.project_files(root, cwd, env, self._lenient_config(env))

    def command(self, job: Job, scratch: Path, foreign: frozenset[str]) -> Command:
        return command.build(job, config.load(job.env, self.system_dir), scratch, foreign)

    def reader(self, job: Job, scratch: Path) -> Reader:
        return CodexReader(job)

    def _lenient_config(self, env: Env) -> Table:
        """Empty for a broken config, which `readiness` reports."""
        with contextlib.suppress(BadConfig):
            return config.load(env, self.system_dir)
        return {}


def _probe(path: Path, env: Env, settings: Table) -> list[Reply]:
    """Asks for the version and the login, and has the sandbox show that it can hide a file."""
    with tempfile.TemporaryDirectory(prefix="waggle-probe-") as folder:
        bait = Path(folder, "hidden/bait")
        bait.parent.mkdir()
        bait.touch()
        profile, confinement = command.sandbox(settings, [bait.parent])
        questions = [
            ["--version"],
            [*command.restrictions(settings), "login", "status"],
            ["sandbox", *confinement, "-P", profile, "--", "/bin/sh", "-c", 'test ! -e "$0"', str(bait)],
        ]
        return ask(path, questions, command.environment(env), Path(folder))


def _modes(containment: Reply) -> dict[Access, Mode]:
    if containment.exit_code != 0:
        doubt = "Codex's sandbox failed a test here: its commands may not run, or may be able to read Waggle's files."
        cause = "it timed out" if containment.exit_code is None else containment.complaint
        return {
            "read-only": Mode(switched_off=("edits",), notices=(doubt,)),
            "workspace-write": Mode(
                refusal=f"Codex's sandbox does not work here ({cause}); see `codex sandbox -- true`."
            ),
        }
    reach = "Codex's commands can read files outside the workspace, though not Waggle's."
    mute = "Codex cannot ask for approval: whatever its sandbox forbids is refused."
    return {
        "read-only": Mode(switched_off=("edits",), notices=(reach,)),
        "workspace-write": Mode(switched_off=("commits",), notices=(reach, mute)),
    }


def _notices(env: Env) -> Iterator[str]:
    yield "Codex adds the folder's path, its git commit and remotes, your skills' names, and any skill named as $skill."
    if path := instructions.user_file(env):
        yield f"Codex adds {path} by itself."
    if env.get("OPENAI_BASE_URL"):
        yield "OPENAI_BASE_URL is not used; Codex takes its endpoint from config.toml."


ADAPTER: HeadlessTool = Codex()
