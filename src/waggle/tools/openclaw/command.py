"""An `openclaw agent exec` run, with a configuration made for it."""

import os
from pathlib import Path

from waggle.errors import Conflict
from waggle.executor import Job
from waggle.tools.config_files import Table, subtable, text_at
from waggle.tools.enclosure import Invocation, merged, write_settings
from waggle.tools.environment import home
from waggle.tools.openclaw.route import state_dir
from waggle.tools.providers import Route

_READING, _EDITING = ["read", "ls"], ["write", "edit", "apply_patch"]
_NEVER = ["group:runtime", "group:openclaw", "group:plugins", "canvas"]
_NO_DEADLINE_S = 7 * 24 * 3600  # Waggle keeps the deadline. OpenClaw's own would be ten minutes.


def invocation(job: Job, route: Route, scratch: Path) -> Invocation:
    allowed, denied = (_READING + _EDITING, _NEVER) if job.writable else (_READING, _NEVER + _EDITING)
    # A built-in provider is a plugin of the same name. One that the user has defined in full needs none.
    is_defined = {"baseUrl", "api"} <= subtable(route.settings, "models", "providers", route.provider).keys()
    plugins = {"enabled": False} if is_defined else {"allow": [route.provider.removesuffix("-codex")]}
    restrictions: Table = {
        "tools": {"allow": allowed, "deny": denied, "fs": {"workspaceOnly": True}, "toolSearch": False},
        "plugins": plugins | {"slots": {"memory": "none"}},  # Its memory sends text elsewhere to be embedded.
        "update": {"checkOnStart": False},
        "models": {"catalogRefresh": {"enabled": False}},
        "logging": {"file": str(scratch / "openclaw.log")},
        "agents": {
            "defaults": {
                "model": route.model,
                "models": {route.model: {"agentRuntime": {"id": "openclaw"}}},
                "contextInjection": "never",
                "skills": [],
            }
        },
    }
    settings = write_settings(scratch / "openclaw.json", merged(route.settings, restrictions))
    arguments = ["agent", "exec", "--json", "--message-file=-", f"--cwd={job.cwd}", f"--config={settings}"]
    arguments += [f"--model={route.model}", "--code-mode=direct", f"--timeout={_NO_DEADLINE_S}"]
    moved = f"{route.provider.upper()}_BASE_URL"
    variables = {
        "OPENCLAW_CONFIG_PATH": str(settings),
        "OPENCLAW_NO_AUTO_UPDATE": "1",
        "OPENCLAW_LOAD_SHELL_ENV": "0",
        "OPENCLAW_NO_RESPAWN": "1",
        "NODE_DISABLE_COMPILE_CACHE": "1",  # It would be written, and deleted with the run.
        "XDG_CACHE_HOME": str(scratch / "cache"),
        moved: job.env.get(moved, ""),  # Else its `.env` could supply an address that was not disclosed.
    }
    return Invocation(arguments, variables, job.message.encode(errors="replace"), logins=_databases(job, route))


def _databases(job: Job, route: Route) -> list[Path]:
    """The folders of its logins, and of the locks that it shares with a Gateway. Its file tools reach none of them."""
    state = state_dir(job.env)
    [(agent_id, agent)] = subtable(route.settings, "agents", "entries").items()
    moved = text_at(agent, "agentDir")
    own = home(job.env) / moved.removeprefix("~/") if moved else state / "agents" / agent_id / "agent"
    locks = Path(f"/tmp/openclaw-state-locks-{os.getuid()}")  # Whatever TMPDIR says.
    for folder in (state / "state", locks):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if locks.is_symlink() or locks.stat().st_uid != os.getuid():
        raise Conflict(f"OpenClaw keeps its locks in {locks}, which is not a folder of yours; remove it.")
    return [state / "state", own, locks]
