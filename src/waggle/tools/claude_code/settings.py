"""The settings that `--restricted` drops and a run still needs: the model, the billing route and the refusals."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from waggle.executor import Env
from waggle.tools.config_files import BadConfig, Table, read_table, stamp, subtable
from waggle.tools.environment import digest, home, standalone
from waggle.tools.paths import pattern_for

MANAGED_DIR = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")

_PROJECT_FILES = ("settings.json", "settings.local.json")

_HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_CARRIED: dict[str, type] = {
    **dict.fromkeys(_HELPERS, str),
    "model": str,
    "modelOverrides": dict,
    "effortLevel": str,
    "alwaysThinkingEnabled": bool,
    "language": str,
    # Left out, it would revert to its default, and the run could delete transcripts that the user meant to keep.
    "cleanupPeriodDays": int,
}
_ASKABLE = ("Bash", "Edit", "Write", "NotebookEdit", "WebFetch")


@dataclass(frozen=True)
class Rules:
    deny: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()

    def __add__(self, other: Rules) -> Rules:
        return Rules(self.deny + other.deny, self.ask + other.ask)


@dataclass(frozen=True)
class Settings:
    carried: Table
    """For `--settings`."""
    rules: Rules
    env: dict[str, str]
    """To start the tool with. The `env` block travels here, so that its keys are not copied to disk."""
    effective_env: dict[str, str]
    """What the tool sees once it has applied the files that `--restricted` leaves in force."""
    loosened_by: Path | None
    """A managed file, which outranks the run's own settings, that would let commands out of the sandbox."""

    @property
    def helpers(self) -> str:
        """The commands that fetch credentials."""
        return " ".join(self.carried.get(key, "") for key in _HELPERS)


def config_dir(env: Env) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or home(env) / ".claude")


def state_path(env: Env) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or home(env)) / ".claude.json"


def load(env: Env, managed_dir: Path) -> Settings:
    path = config_dir(env) / "settings.json"
    user = read_table(path, json.loads)
    # Claude Code silently ignores a whole file over one value of the wrong type.
    for key, kind in (_CARRIED | {"env": dict, "permissions": dict}).items():
        if key in user and type(user[key]) is not kind:
            raise BadConfig(path, f"`{key}` has the wrong type")
    carried = {key: user[key] for key in _CARRIED if key in user}

    block, state_block = _env_block(user), _env_block(_state(env))
    # The user's settings outrank the state file, which outranks the environment.
    if contested := {name: value for name, value in block.items() if state_block.get(name, value) != value}:
        carried["env"] = contested
    managed = _managed_files(managed_dir)
    effective = _applied({**env, **state_block, **block}, managed)
    loosened_by = next((file for file in managed if _loosens_sandbox(read_table(file, json.loads))), None)
    return Settings(carried, _rules(user, path.parent), standalone({**env, **block}), effective, loosened_by)


def session_env(env: Env, project: Path | None, managed_dir: Path) -> dict[str, str]:
    """`env` under the settings of an ordinary session, which unlike a run obeys its project's."""
    own = [project / ".claude" / name for name in _PROJECT_FILES] if project else []
    return _applied(env, [config_dir(env) / "settings.json", *own, *_managed_files(managed_dir)])


def project_rules(folder: Path, base: Path) -> Rules:
    """A repository may tighten what the agent can do. Nothing else of its settings is used."""
    found = Rules()
    for name in _PROJECT_FILES:
        with contextlib.suppress(BadConfig):  # The bare tool ignores it too.
            found += _rules(read_table(folder / ".claude" / name, json.loads), base)
    # In one list with the user's rules, a negation would make an exception to theirs.
    return Rules(*(tuple(rule for rule in rules if "(!" not in rule) for rules in (found.deny, found.ask)))


def fingerprint(env: Env, managed_dir: Path) -> Hashable:
    files = [config_dir(env) / "settings.json", config_dir(env) / ".credentials.json", *_managed_files(managed_dir)]
    state = _state(env)
    return tuple(map(stamp, files)), digest(_env_block(state), ""), state.get("logins", ())


def _state(env: Env) -> Table:
    """The parts of `.claude.json` that bear on billing. Every run rewrites the rest."""
    try:
        return read_table(state_path(env), _parse_state)
    except BadConfig:
        return {}


def _parse_state(text: str) -> Table:
    match json.loads(text):
        case dict(state):
            # A login kept in the macOS keychain shows nowhere else.
            return {
                "env": state.get("env"),
                "logins": tuple(key for key in ("oauthAccount", "primaryApiKey") if key in state),
            }
    return {}


def _managed_files(managed_dir: Path) -> list[Path]:
    try:
        extras = sorted(name for name in os.listdir(managed_dir / "managed-settings.d") if name.endswith(".json"))
    except OSError:
        extras = []
    return [managed_dir / "managed-settings.json", *(managed_dir / "managed-settings.d" / name for name in extras)]


def _applied(env: Env, files: list[Path]) -> dict[str, str]:
    """Each file outranks the one before."""
    applied = dict(env)
    for path in files:
        applied |= _env_block(read_table(path, json.loads))
    return applied


def _env_block(settings: Table) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in subtable(settings, "env").items()
        # The folder was chosen before its settings were read.
        if name not in ("HOME", "CLAUDE_CONFIG_DIR")
    }


def _loosens_sandbox(managed: Table) -> bool:
    sandbox, files = subtable(managed, "sandbox"), subtable(managed, "sandbox", "filesystem")
    openings = (sandbox.get("allowUnsandboxedCommands"), sandbox.get("excludedCommands"), files.get("disabled"))
    return any(openings) or bool(files.get("allowWrite")) or False in map(sandbox.get, ("enabled", "failIfUnavailable"))


def _rules(settings: Table, base: Path) -> Rules:
    """`/path` in a rule starts at `base`. A rule that asks before reading refuses, as commands and git cannot ask."""

    def listed(key: str) -> list[str]:
        rules = subtable(settings, "permissions").get(key)
        return [_anchored(rule, base) for rule in rules if isinstance(rule, str)] if isinstance(rules, list) else []

    ask = [rule for rule in listed("ask") if rule.startswith(_ASKABLE)]
    return Rules((*listed("deny"), *(rule for rule in listed("ask") if rule not in ask)), tuple(ask))


def _anchored(rule: str, base: Path) -> str:
    return re.sub(r"^(Read|Edit|Write)\(/(?!/)", lambda found: f"{found[1]}(/{pattern_for(base)}/", rule)
