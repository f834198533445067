"""An `opencode acp` run, with a configuration, a database and a cache made for it."""

import secrets
from pathlib import Path

from waggle.executor import Job
from waggle.tools import acp
from waggle.tools.enclosure import Invocation, link, write_settings
from waggle.tools.opencode.route import folder, logins
from waggle.tools.providers import Route

DATABASE = "opencode.db"
_SWITCHES = ("AUTOUPDATE", "CLAUDE_CODE", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "MODELS_FETCH", "PROJECT_CONFIG")
PROJECT_SETTINGS = (".opencode", "opencode.json", "opencode.jsonc")
# 1.19.5 loads the plugins that these hold or name in spite of `--pure` and OPENCODE_DISABLE_PROJECT_CONFIG.
_PROJECT_CODE = (*PROJECT_SETTINGS[1:], *(f".opencode/{name}" for name in ("plugin", "plugins", *PROJECT_SETTINGS[1:])))
_CARRIED = ("OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT", "OPENCODE_MODELS_PATH")


def invocation(job: Job, route: Route, scratch: Path) -> Invocation:
    # The last rule that matches wins. Edits are asked for so that each path is checked with its links resolved.
    permission = {"*": "deny"} | dict.fromkeys(("glob", "grep", "list", "todowrite"), "allow")
    secret_files = {"*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow"}
    restrictions = {
        "$schema": "https://opencode.ai/config.json",  # Else opencode rewrites the file to add it.
        "model": route.model,
        "small_model": route.model,
        "enabled_providers": [route.provider],
        "permission": permission | {"read": secret_files, "edit": "ask" if job.writable else "deny"},
        "agent": {"title": {"disable": True}},
        "experimental": {"continue_loop_on_deny": True},
        "share": "disabled",
        **dict.fromkeys(("snapshot", "formatter", "lsp"), False),
    }
    write_settings(scratch / "config/opencode/opencode.json", route.settings | restrictions)
    (scratch / "config/opencode/.gitignore").touch()
    for path in logins(job.env):
        link(path, scratch / "data/opencode")
    for name in ("models.json", "bin", "packages"):
        link(folder(job.env, "CACHE") / name, scratch / "cache/opencode")

    kept = {*_CARRIED, *route.variables}
    variables: dict[str, str | None] = {
        name: None for name in job.env if name.startswith("OPENCODE_") and name not in kept
    }
    variables |= {f"XDG_{kind.upper()}_HOME": str(scratch / kind) for kind in ("config", "data", "state", "cache")}
    variables |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in _SWITCHES}
    variables |= {
        "OPENCODE_DB": str(scratch / DATABASE),
        "OPENCODE_TEST_HOME": str(scratch),  # Nothing else keeps it from running the tools in `~/.opencode`.
        "OPENCODE_SERVER_PASSWORD": secrets.token_hex(),  # It also listens on loopback, where it offers a shell.
    }
    arguments = ["acp", "--pure", "--hostname=127.0.0.1", f"--cwd={job.cwd}"]
    return Invocation(
        arguments,
        variables,
        acp.opening(),
        converses=True,
        logins=logins(job.env),
        frozen=[scratch / "config"],  # It installs packages into a config folder that it can write to.
        hidden=[above / name for above in (job.cwd, *job.cwd.parents) for name in _PROJECT_CODE],
    )
