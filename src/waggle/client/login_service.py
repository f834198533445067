"""Has the system start the sidecar at login: a systemd user unit, or on macOS a launchd agent.

It only ever starts it. A sidecar that exits, for `waggle down` or to be replaced, is left alone.
"""

import contextlib
import os
import plistlib
import subprocess
import sys
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from waggle.errors import Conflict
from waggle.settings import STARTING_VARIABLES, Home, own_python, write_private

# The system sets these four itself. A run's keys come from the login shell when it starts.
CARRIED = [name for name in STARTING_VARIABLES if name not in ("HOME", "USER", "LOGNAME", "TMPDIR")]


def systemd_unit(argv: Sequence[str], variables: Mapping[str, str]) -> str:
    # Through a shell, because systemd refuses a program with a quote in its path. `:` keeps `$` as it is.
    command = " ".join(map(_quoted, ["-c", 'exec "$@"', "sh", *argv]))
    lines = [
        "# Written by `waggle service install`. `waggle service uninstall` removes it.",
        "[Unit]",
        "Description=Waggle sidecar",
        "",
        "[Service]",
        f"ExecStart=:/bin/sh {command}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()),
        "Restart=on-abnormal",
        "RestartSec=5",
        "# The sidecar ends its runs itself, and an app that it launched must outlive it.",
        "KillMode=process",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"


def launchd_agent(label: str, argv: Sequence[str], variables: Mapping[str, str]) -> str:
    agent = {
        "Label": label,
        "ProgramArguments": list(argv),
        "EnvironmentVariables": dict(variables),
        "RunAtLoad": True,
        "KeepAlive": {"Crashed": True},
        "AbandonProcessGroup": True,
    }
    return plistlib.dumps(agent).decode()


class LoginService:
    """One for each home."""

    def __init__(self, home: Home, env: Mapping[str, str], platform: str = sys.platform) -> None:
        self._home, self._env, self._is_launchd = home, env, platform == "darwin"
        user = Path(env.get("HOME") or Path.home())
        is_usual = home.path == (user / ".waggle").resolve()
        self._name = "waggle" if is_usual else f"waggle-{sha256(os.fsencode(home.path)).hexdigest()[:8]}"
        if self._is_launchd:
            self.path = user / f"Library/LaunchAgents/{self._name}.plist"
        else:
            bases = filter(Path.is_absolute, (Path(env.get("XDG_CONFIG_HOME", "")), user.absolute() / ".config"))
            paths = [base / f"systemd/user/{self._name}.service" for base in bases]
            noted = [home.login_service.readlink()] if os.path.islink(home.login_service) else []
            self.path = next(filter(os.path.exists, [*noted, *paths]), paths[0])

    @property
    def text(self) -> str:
        """What installing writes."""
        argv = [own_python(), "-P", "-m", "waggle", "serve", "--at-login"]
        carried = {name: self._env[name] for name in CARRIED if self._env.get(name)}
        variables = {"WAGGLE_HOME": str(self._home.path), **carried}
        return launchd_agent(self._name, argv, variables) if self._is_launchd else systemd_unit(argv, variables)

    @property
    def is_installed(self) -> bool:
        return "--at-login" in self._written

    @property
    def problem(self) -> str | None:
        program = own_python()
        spelling = plistlib.dumps(program).decode().splitlines()[-2] if self._is_launchd else _quoted(program)
        if self.is_installed and spelling not in self._written:
            return "It starts another installation of Waggle, or one that is gone; run `waggle service install`."
        return None

    def install(self) -> None:
        """launchd loads every file in its folder at login, and need not be told."""
        if os.path.lexists(self.path) and not self.is_installed:
            raise Conflict(f"{self.path} is not Waggle's; rename it and try again.")
        is_new = not self.is_installed
        self._home.take_into_use()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_private(self.path, self.text)
        self.path.chmod(0o644)  # systemd warns of any other mode.
        self._home.login_service.unlink(missing_ok=True)
        self._home.login_service.symlink_to(self.path)
        if not self._is_launchd and (refusal := self._systemctl("enable", self.path.name)):
            if is_new:
                self.remove()
            raise Conflict(
                f"systemd does not take the service ({refusal}); do without, as commands and hooks start the sidecar."
            )

    def remove(self) -> None:
        """The link goes by hand, so that this works where there is no session for `systemctl disable` to talk to."""
        if not self.is_installed:
            return
        link = self.path.parent / "default.target.wants" / self.path.name
        link.unlink(missing_ok=True)
        self.path.unlink()
        self._home.login_service.unlink(missing_ok=True)
        if not self._is_launchd:
            for folder in link.parents[:3]:
                with contextlib.suppress(OSError):  # Each goes only if it is empty.
                    folder.rmdir()
            self._systemctl("daemon-reload")

    @property
    def _written(self) -> str:
        try:
            return self.path.read_text(encoding="utf-8", errors="replace")
        except OSError:
            return ""

    def _systemctl(self, *args: str) -> str | None:
        """Why it failed, if it did."""
        try:
            done = subprocess.run(["systemctl", "--user", *args], env=self._env, capture_output=True, timeout=30)
        except FileNotFoundError:
            return "there is no systemctl"
        except subprocess.TimeoutExpired:
            return "it does not answer"
        return (" ".join(done.stderr.decode(errors="replace").split()) or "it fails") if done.returncode else None


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n", "\r": "\\r"}
    return '"' + word.translate(str.maketrans(escapes)) + '"'
