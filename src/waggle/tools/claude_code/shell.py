"""The sandbox in which a writing run's commands are confined."""

import os
import re
import shutil
import sys
from pathlib import Path

from waggle.executor import Env, Job
from waggle.git import git
from waggle.tools import sandbox as system
from waggle.tools.claude_code.settings import config_dir, state_path
from waggle.tools.config_files import Table
from waggle.tools.environment import home, search_path
from waggle.tools.paths import real

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|^ANTHROPIC_", re.IGNORECASE)


def obstacle(env: Env) -> str | None:
    """Why Claude Code cannot confine a command here, as a sentence with the remedy."""
    needed = ("bwrap", "socat") if sys.platform == "linux" else ()
    if not all(shutil.which(name, path=search_path(env)) for name in needed):
        return "Its sandbox needs bubblewrap and socat; install both."
    return system.obstacle(env)


def sandbox(job: Job, env: Env, helpers: str) -> Table:
    """The `sandbox` setting."""
    secrets = [name for name in env if _SECRET_NAME.search(name)]
    common = git(job.cwd, "rev-parse", "--path-format=absolute", "--git-common-dir")
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "autoAllowBashIfSandboxed": True,
        "filesystem": {
            "denyRead": [str(real(p)) for p in job.hidden],
            "denyWrite": [os.fsdecode(common).rstrip("\n")] if common else [],
        },
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in secrets]},
    }
