"""Runs a whole tool inside the operating system's sandbox, for tools whose own settings cannot hold an access mode.

Such a tool is given a configuration written for the run, with only what its route needs from the user's, and keeps its
state in the run's scratch folder. It needs the network to reach its model, so its agent is given no shell.
"""

import json
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from waggle.errors import BadInput
from waggle.executor import Env, Job, Mode, Profile, Readiness
from waggle.tools import sandbox
from waggle.tools.claude_code import settings as claude_settings
from waggle.tools.codex.config import codex_home
from waggle.tools.config_files import BadConfig, Table, stamp
from waggle.tools.environment import digest, for_run, standalone, temporary_folder
from waggle.tools.headless import Command, Reader
from waggle.tools.host import Host
from waggle.tools.instructions import is_shareable
from waggle.tools.locating import Locator
from waggle.tools.paths import folders_down_to
from waggle.tools.probing import DEADLINE_S, Program, Reply, described, unusable
from waggle.tools.providers import Route

_SWITCHED_OFF = ("the shell", "web access", "hooks and plugins", "your MCP servers", "subagents", "fallback models")


@dataclass(frozen=True)
class Invocation:
    arguments: Sequence[str]
    variables: Mapping[str, str | None]
    """None removes one."""
    stdin: bytes = b""
    converses: bool = False
    logins: Sequence[Path] = ()
    """Where the tool keeps them. These stay writable: a renewed token that could not be saved would end the login."""
    frozen: Sequence[Path] = ()
    """Parts of the scratch folder that it must not change."""
    hidden: Sequence[Path] = ()
    """Files that it would obey, whatever it is told."""


@dataclass(frozen=True)
class EnclosedTool:
    """A `HeadlessTool`, made of what is particular to one tool."""

    profile: Profile
    program: Program
    locator: Locator
    route: Callable[[Env], Route]
    invocation: Callable[[Job, Route, Path], Invocation]
    """Given the scratch folder, in which the tool starts."""
    reader: Callable[[Job, Path], Reader]
    logins: Callable[[Env], Sequence[Path]]
    """Files that change when the user signs in. They are never opened."""
    instruction_files: Callable[[Path, Path, Env], list[Path]] = lambda *_: []
    credential_variables: frozenset[str] = field(default_factory=frozenset)
    switched_off: Sequence[str] = ()
    notices: Sequence[str] = ()

    def fingerprint(self, env: Env) -> Hashable:
        if (path := self.locator.find(Host(env)).path) is None:
            return digest(env)
        try:
            route = self.route(env)
        except (BadConfig, OSError) as error:
            return str(error)
        files = tuple(map(stamp, [path, *route.files, *self.logins(env)]))
        return digest(env, *route.variables), files, route.model, route.payer, route.to, route.refusal

    def readiness(self, env: Env) -> Readiness:
        host = Host(env)
        if (path := self.locator.find(host).path) is None:
            return self.program.missing()
        try:
            route, finding = self.route(env), self.locator.examine(host, 2 * DEADLINE_S)
        except (BadConfig, OSError) as error:
            return self.program.unexamined(path, error)
        if finding.diagnostic:
            return unusable(Readiness(installed=True, path=str(path)), finding.diagnostic)
        found = self.program.examine(path, Reply(0, finding.version or ""), Reply(0))
        if found.remedy:
            return found
        found = described(found, route.payer, route.to, route.model, (*_SWITCHED_OFF, *self.switched_off), self.notices)
        refusal = route.refusal
        if obstacle := sandbox.obstacle(env):
            refusal = f"{self.program.name} cannot be held to an access mode by its own settings. {obstacle}"
        modes = {"read-only": Mode(refusal=refusal, switched_off=("edits",)), "workspace-write": Mode(refusal=refusal)}
        return found.model_copy(update={"authenticated": False if route.payer.missing else None, "modes": modes})

    def command(self, job: Job, scratch: Path, foreign: frozenset[str]) -> Command:
        route, program = self.route(job.env), Path(job.readiness.path or self.program.command)
        invocation = self.invocation(job, self._with_model(route, job.model), scratch)
        env = for_run(job, standalone(job.env), foreign - route.variables)
        env |= {"PATH": Host(job.env).path_for(program), "TMPDIR": str(temporary_folder(scratch))}
        env = {name: value for name, value in {**env, **invocation.variables}.items() if value is not None}
        worktree = [job.writable] if job.writable else []
        confinement = sandbox.Confinement(
            writable=[scratch, *worktree, *map(Path.resolve, filter(os.path.exists, invocation.logins))],
            read_only=[*invocation.frozen, *(folder / ".git" for folder in worktree)],
            hidden=[*job.hidden, *invocation.hidden, *_others_logins(job.env)],
            network=True,
        )
        argv = sandbox.confine([str(program), *invocation.arguments], confinement, scratch, job.env)
        return Command(argv, env, invocation.stdin, invocation.converses)

    def _with_model(self, route: Route, model: str | None) -> Route:
        if not model:
            return route
        if not model.startswith(route.prefix):
            if "/" in model:
                raise BadInput(
                    f"{self.program.name} was confirmed for its provider {route.provider}, and {model} names another;"
                    f" give --model as {route.prefix}NAME, or change its default model."
                )
            model = route.prefix + model
        return replace(route, model=model)


def _others_logins(env: Env) -> list[Path]:
    """Hermes and OpenClaw borrow these. That would change who pays, and renewing one here would end the login."""
    return [claude_settings.config_dir(env) / ".credentials.json", codex_home(env) / "auth.json"]


def assistant(executor_id: str, name: str, startup_s: float) -> Profile:
    """A general assistant that has no shell in a run, and says nothing until it has finished."""
    return Profile(
        id=executor_id,
        name=name,
        fit={
            "general": 0.75,
            "research": 0.7,
            "writing": 0.7,
            "planning": 0.65,
            "analysis": 0.65,
            "review": 0.6,
            "coding": 0.55,
            "ops": 0.45,
        },
        access=frozenset({"read-only", "workspace-write"}),
        startup_s=startup_s,
        streams=False,
    )


def project_instructions(name: str, root: Path, cwd: Path, env: Env) -> list[Path]:
    paths = (folder / name for folder in folders_down_to(cwd.resolve(), root.resolve()))
    return [path for path in paths if is_shareable(path, env, root)]


def write_settings(path: Path, settings: Table) -> Path:
    """JSON, which is YAML too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings, ensure_ascii=False, default=str), encoding="utf-8", errors="replace")
    return path


def link(target: Path, folder: Path) -> None:
    """Let a tool whose state is in `folder` find one of the user's own files."""
    folder.mkdir(parents=True, exist_ok=True)
    if os.path.exists(target):
        (folder / target.name).symlink_to(target)


def picked(table: Table, *keys: str) -> Table:
    return {key: table[key] for key in keys if key in table}


def merged(below: Table, above: Table) -> Table:
    nested = (key for key in above if isinstance(above[key], dict) and isinstance(below.get(key), dict))
    return below | above | {key: merged(below[key], above[key]) for key in nested}
