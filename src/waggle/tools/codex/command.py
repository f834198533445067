"""The command line of a `codex exec` run."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from waggle.executor import Env, Job
from waggle.tools.agent_shell import cache_variables, others_keys, working_folders
from waggle.tools.codex import route
from waggle.tools.codex.config import codex_home
from waggle.tools.codex.program import PROGRAM
from waggle.tools.config_files import Table, subtable, text_at
from waggle.tools.credentials import keyless
from waggle.tools.environment import for_run, standalone, temporary_folder
from waggle.tools.headless import Command
from waggle.tools.paths import pattern_for
from waggle.wire import new_id

SWITCHED_OFF = (
    "network access for commands",
    "hooks and notifications",
    "your MCP servers",
    "plugins, apps and subagents",
    "allow rules",
    "project settings",
    "Codex's own memories",
)
_WITH_KEYS = ("auth.json", ".credentials.json", ".env", "config.toml", "shell_snapshots")
_FEATURES_OFF = (
    # Each of these acts outside the sandbox.
    "hooks",
    "plugins",
    "apps",
    "browser_use",
    "computer_use",
    "image_generation",
    "skill_mcp_dependency_install",
    # Sends text that was not disclosed, and calls the model in the background.
    "memories",
    # Saves the environment, API key included, where a command could read it.
    "shell_snapshot",
    # Waits for ever for an unreachable server.
    "unbounded_connection_retries",
)


def environment(env: Env) -> dict[str, str]:
    # The endpoint that was disclosed comes from the config alone.
    return {name: value for name, value in standalone(env).items() if name != "OPENAI_BASE_URL"}


def restrictions(config: Table) -> list[str]:
    """The flags that switch off whatever the user's config would run outside the sandbox."""
    servers = {name: {"enabled": False} for name in subtable(config, "mcp_servers")}
    return _overrides(
        {f"features.{feature}": False for feature in _FEATURES_OFF}
        | {"mcp_servers": servers, "notify": [], "agents.enabled": False, "approval_policy": "never"}
    )


def sandbox(config: Table, hidden: Iterable[Path], writable: Sequence[Path] = ()) -> tuple[str, list[str]]:
    """The name of a permission profile that cannot see `hidden` and writes only in `writable`, and its flags.

    `--sandbox` would displace the profile, and reads the whole disk.
    """
    # A profile of the same name in the user's config would be merged into ours.
    name = f"waggle-{new_id()}"
    entries = _users_denials(config) | {_entry(path.resolve()): "deny" for path in hidden}
    profile: Table = {"extends": ":read-only", "filesystem": entries}
    if writable:
        # As roots, because an entry with a bracket in it is taken for a glob. Codex guards `.git` in each root.
        profile["workspace_roots"] = {str(path.resolve()): True for path in writable}
        entries[":workspace_roots"] = {".": "write"} | subtable(entries, ":workspace_roots")
    return name, _overrides({"default_permissions": name, f"permissions.{name}": profile})


def build(job: Job, config: Table, scratch: Path, foreign: frozenset[str]) -> Command:
    own = codex_home(job.env)
    env = for_run(job, environment(job.env), foreign - route.variables(config), [own])
    hidden, writable = [*job.hidden, *filter(os.path.exists, (own / name for name in _WITH_KEYS))], []
    variables = {"WAGGLE_RUN_ID": job.run_id}
    # Trust is looked up for each folder on the way down, under either spelling of its path.
    folders = [folder for cwd in (job.cwd, job.cwd.resolve()) for folder in (cwd, *cwd.parents)]
    overrides: Table = {
        "projects": {str(folder): {"trust_level": "untrusted"} for folder in folders},
        "shell_environment_policy.inherit": "core",
    }
    if job.writable:
        temporary = temporary_folder(scratch)
        hidden += others_keys(job, own, scratch)
        writable = [*working_folders(job), temporary]
        variables |= keyless(environment(job.env)) | cache_variables(temporary) | {"TMPDIR": str(temporary)}
        # A login shell would replace the PATH on which the user's test tools are.
        overrides["allow_login_shell"] = False
    overrides["shell_environment_policy.set"] = variables

    _, confinement = sandbox(config, hidden, writable)
    argv = [job.readiness.path or PROGRAM.command, "exec", "--json", "--ignore-rules", "--skip-git-repo-check"]
    argv += [*restrictions(config), *confinement, *_overrides(overrides)]
    if job.model:
        argv.append(f"--model={job.model}")
    if job.session_id:
        argv += ["resume", "--", job.session_id]
    return Command([*argv, "-"], env, job.message.encode(errors="replace"))


def _entry(path: Path) -> str:
    """Codex takes a path with `*`, `?` or a bracket for a glob, which would match nothing and hide nothing."""
    return f"{pattern_for(path)}/**" if set(str(path)) & set("*?[]") else str(path)


def _users_denials(config: Table) -> Table:
    """What the user's own permission profile, and those that it extends, keep from being read."""
    denied: Table = {}
    profiles, name = dict(subtable(config, "permissions")), text_at(config, "default_permissions")
    while name and isinstance(profile := profiles.pop(name, None), dict):
        denied = _denials(subtable(profile, "filesystem")) | denied
        name = text_at(profile, "extends")
    # A profile that denies the whole disk goes on to allow parts of it, which are not carried over.
    return {path: access for path, access in denied.items() if path not in (":root", "/")}


def _denials(entries: Table) -> Table:
    nested = {path: inner for path in entries if (inner := _denials(subtable(entries, path)))}
    return nested | {path: "deny" for path, access in entries.items() if access in ("deny", "none")}


def _overrides(values: Table) -> list[str]:
    return [part for key, value in values.items() for part in ("-c", f"{key}={_toml(value)}")]


def _toml(value: object) -> str:
    """Names go inside inline tables, because `-c` splits its key at every dot, quoted or not."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
