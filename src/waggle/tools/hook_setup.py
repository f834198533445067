"""How Waggle's hook gets into a tool's configuration, and whether it is there."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

import waggle
from waggle.errors import WaggleError
from waggle.executor import Env
from waggle.settings import Home, own_python
from waggle.tools.config_files import stamp
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.installation import Installation
from waggle.tools.tool import Tool

TIMEOUT_S = 3
"""The most that Codex allows at the end of a session. The hook gives up by itself long before."""
GUARD = "2>/dev/null || true"
"""Python exits 2 when its script is gone, and to these tools 2 means "block the prompt"."""


@dataclass(frozen=True)
class Hook:
    """A command that runs `hook.py`."""

    python: str
    script: str
    home: str
    tool_id: str
    flags: tuple[str, ...] = ()

    @classmethod
    def among(cls, words: Sequence[str]) -> Hook | None:
        """Ours is known by its shape, so that one from another venv or home is known too."""
        for start in range(len(words)):
            match words[start:]:
                case [python, "-I", "-S", script, home, tool_id, *_] if script.endswith("/waggle/hook.py"):
                    return cls(python, script, home, tool_id)
        return None

    @classmethod
    def of(cls, entry: object) -> Hook | None:
        """Ours, if that is what the `command` of this entry in a config file runs."""
        match entry:
            case {"command": str(command)}:
                try:
                    return cls.among(shlex.split(command))
                except ValueError:
                    return None
        return None

    @property
    def argv(self) -> list[str]:
        return [self.python, "-I", "-S", self.script, self.home, self.tool_id, *self.flags]

    @property
    def shell_command(self) -> str:
        return f"{shlex.join(self.argv)} {GUARD}"


@dataclass(frozen=True)
class Site:
    """What a setup works on."""

    hook: Hook
    env: Env
    files: Draft
    own_folder: Path
    """For files that Waggle keeps for the tool to load."""


@dataclass(frozen=True)
class Findings:
    hooks: list[Hook]
    complete: bool
    """Whether every entry that installing adds is there."""
    trusted: bool | None = None
    obstacles: list[str] = field(default_factory=list)
    """Settings that silently keep the hook from running, each as a sentence with its remedy."""
    current: bool = True
    """False if a plugin, which is a copy, is not what this version would write."""


class HookSetup(Protocol):
    """A tool's `hook_setup.py` exports one as `HOOK_SETUP`. It reads and edits only through `site.files`."""

    @property
    def tool_id(self) -> str:
        """The name that the hook reports under. Tools that share their files share it."""

    @property
    def flags(self) -> tuple[str, ...]: ...

    @property
    def moved_by(self) -> tuple[str, ...]:
        """The variables that put the tool's files elsewhere."""

    def add(self, site: Site, *, trust: bool) -> None:
        """Append what is missing and repair what is stale. With `trust`, approve those entries and no others."""

    def remove(self, site: Site) -> None: ...

    def inspect(self, site: Site) -> Findings: ...


@dataclass(frozen=True)
class HookState:
    configured: bool = False
    trusted: bool | None = None
    """None where the tool has no trust step."""
    last_seen_at: datetime | None = None
    record: Path | None = None
    stale: bool = False
    """Whether it runs a program that is gone, another installation's, or a plugin of another version."""
    other_homes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


def site_for(setup: HookSetup, home: Home, env: Env, files: Draft) -> Site:
    script = Path(waggle.__file__).with_name("hook.py")
    return Site(Hook(own_python(), str(script), str(home.path), setup.tool_id, setup.flags), env, files, home.hooks)


def hook_state(tool: Tool, home: Home, env: Env) -> HookState:
    """Never raises, and starts no process."""
    setup = tool.hook_setup
    if setup is None:
        return HookState()
    site = site_for(setup, home, env, Draft())
    try:
        found = setup.inspect(site)
    except (WaggleError, OSError, ValueError) as error:
        found = Findings([], complete=False, obstacles=[str(error)])

    repair = f"run `waggle hooks install {tool.id}`"
    programs = dict.fromkeys(path for hook in found.hooks for path in (hook.python, hook.script))
    gone = [f"The hook runs {path}, which is gone; {repair}." for path in programs if not os.path.isfile(path)]
    homes = dict.fromkeys(hook.home for hook in found.hooks if hook.home != str(home.path))
    astray = [f"The hook reports to the Waggle in {other}; to move it here, {repair}." for other in homes]
    outdated = [] if gone or astray else [f"{cause}; {repair}." for cause in _differences(found, site.hook)]
    seen = stamp(home.hook_seen(setup.tool_id))
    record = Installation(home, setup.tool_id, "hooks").record
    return HookState(
        configured=found.complete and not astray,
        trusted=found.trusted,
        last_seen_at=datetime.fromtimestamp(seen[2] / 1e9, UTC) if seen else None,
        record=record if stamp(record) else None,
        stale=bool(gone or outdated),
        other_homes=tuple(homes),
        problems=(*found.obstacles, *gone, *astray, *outdated),
    )


def _differences(found: Findings, ours: Hook) -> list[str]:
    if others := [hook.script for hook in found.hooks if not os.path.samefile(hook.script, ours.script)]:
        return [f"The hook runs {others[0]}, which belongs to another installation of Waggle"]
    return [] if found.current else ["The plugin was written by another version of Waggle"]
