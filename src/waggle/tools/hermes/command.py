"""A `hermes --oneshot` run, in a Hermes home made for it."""

import os
import shlex
import shutil
from pathlib import Path

from waggle.errors import TooLarge
from waggle.executor import Job
from waggle.tools.enclosure import Invocation, link, merged, write_settings
from waggle.tools.hermes.config import ROUTE_VARIABLES
from waggle.tools.hermes.route import LOGINS, profile_home
from waggle.tools.providers import Route

USAGE_FILE = "usage.json"
MAX_PROMPT_BYTES = 131_000  # Linux takes 128 KiB in one argument.
_RESTRICTIONS = {
    "compression": {"enabled": False},  # Its summariser falls back to any provider that has a key.
    "lsp": {"enabled": False},
    "security": {"tirith_enabled": False, "allow_lazy_installs": False},
}
# After an edit Hermes checks the file with one of these, which would run programs that the agent can rewrite.
_LINTERS = ("go", "node", "npx", "rustfmt")


def invocation(job: Job, route: Route, scratch: Path) -> Invocation:
    prompt = job.message.replace("\0", "\ufffd").encode(errors="replace")
    if len(prompt) > MAX_PROMPT_BYTES:
        raise TooLarge(
            f"Hermes takes its prompt as an argument of at most {MAX_PROMPT_BYTES:,} bytes, and this one has"
            f" {len(prompt):,}; attach less, or choose another executor."
        )
    own, home = profile_home(job.env), scratch / "home"
    root = own.parent.parent if own.parent.name == "profiles" else own
    logins = [own / name if (own / name).exists() else root / name for name in LOGINS] + [root / "shared"]
    for path in (*logins, *(own / name for name in (".env", ".op.env", "SOUL.md", "memories"))):
        link(path, home)
    terminal = {"terminal": {"shell_init_files": [str(_without_linters(scratch))]}}
    write_settings(home / "config.yaml", merged(route.settings, _RESTRICTIONS | terminal))

    pinned = {name: job.env.get(name, "") for name in ROUTE_VARIABLES} | {
        "HERMES_HOME": str(home),
        "HERMES_SAFE_MODE": "1",
        "HERMES_DISABLE_LAZY_INSTALLS": "1",
        "HERMES_WRITE_SAFE_ROOT": str(job.writable or f"{os.devnull}/none"),
        "TERMINAL_ENV": "local",
        "TERMINAL_CWD": str(job.cwd),
    }
    # Given a model alone, Hermes would look for a provider that serves it.
    arguments = [f"--provider={route.provider}", f"--model={route.model}", "--toolsets=file"]
    arguments += [f"--usage-file={scratch / USAGE_FILE}", f"--oneshot={os.fsdecode(prompt)}"]
    return Invocation(arguments, pinned | {"HERMES_MANAGED_DIR": str(_managed(scratch, pinned))}, logins=logins)


def _managed(scratch: Path, variables: dict[str, str]) -> Path:
    """The user's `.env` beats the environment, and only the `.env` of this folder beats that."""
    (folder := scratch / "managed").mkdir()
    quoted = {name: value.replace("\\", "\\\\").replace("'", "\\'") for name, value in variables.items()}
    (folder / ".env").write_bytes(os.fsencode("".join(f"{name}='{value}'\n" for name, value in quoted.items())))
    return folder


def _without_linters(scratch: Path) -> Path:
    """A start-up file for the shell through which Hermes's file tools work."""
    (folder := scratch / "bin").mkdir()
    for name in _LINTERS:
        (folder / name).symlink_to(shutil.which("true", path=os.defpath) or "/bin/true")
    (script := scratch / "shell.sh").write_text(f'export PATH={shlex.quote(str(folder))}:"$PATH"\n')
    return script
