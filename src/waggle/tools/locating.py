"""Where a tool's program is, and whether it works. A CLI is asked for its version; a desktop app is never run."""

import json
import plistlib
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol
from xml.parsers.expat import ExpatError

from waggle.tools.config_files import BadConfig, Table, read_table, text_at
from waggle.tools.environment import standalone
from waggle.tools.host import Host, is_program
from waggle.tools.probing import ask_once, broken, hanging

State = Literal["ready", "missing", "broken", "hanging"]


@dataclass(frozen=True)
class Finding:
    state: State
    path: Path | None = None
    """The program, if there is one that can be run."""
    needs_terminal: bool = False
    version: str | None = None
    diagnostic: str | None = None


MISSING = Finding("missing")


class Locator(Protocol):
    def find(self, host: Host) -> Finding:
        """As much as files tell. It starts no process."""

    def examine(self, host: Host, timeout_s: float) -> Finding:
        """All there is to know. It makes no network call and leaves nothing behind."""


@dataclass(frozen=True)
class Cli:
    command: str
    install: str
    """The shell command that installs it."""
    folders: tuple[str, ...] = ()
    """Where its own installer puts it, as globs for `Host.existing`."""
    state_variables: tuple[str, ...] = ()
    """Those that name folders in which even `--version` writes. They are pointed at a temporary one."""
    quiet: Mapping[str, str] = field(default_factory=dict)
    """Variables that keep `--version` off the network."""

    def find(self, host: Host) -> Finding:
        folders = [*host.folders, *host.existing(*self.folders)]
        if path := host.which(self.command, folders):
            return Finding("ready", path, needs_terminal=True)
        if remnant := next(host.named(self.command, folders), None):
            problem = f"{remnant} is a dead link or is not executable; reinstall it with `{self.install}`."
            return Finding("broken", diagnostic=problem)
        return MISSING

    def examine(self, host: Host, timeout_s: float) -> Finding:
        found = self.find(host)
        if (path := found.path) is None:
            return found
        with tempfile.TemporaryDirectory(prefix="waggle-probe-", ignore_cleanup_errors=True) as scratch:
            env = standalone(host.env) | dict.fromkeys(self._redirected(path), scratch) | dict(self.quiet)
            env |= {"PATH": host.path_for(path), "TMPDIR": scratch}
            reply = ask_once([str(path), "--version"], env, Path(scratch), timeout_s)
        if reply.exit_code is None:
            return Finding("hanging", path, needs_terminal=True, diagnostic=hanging(path, timeout_s, self.install))
        if reply.version is None:
            return Finding("broken", path, needs_terminal=True, diagnostic=broken(path, reply, self.install))
        return Finding("ready", path, needs_terminal=True, version=reply.version)

    def _redirected(self, path: Path) -> list[str]:
        # A version manager's shim finds the real program through the XDG folders.
        return [name for name in self.state_variables if not (name.startswith("XDG_") and path.parent.name == "shims")]


@dataclass(frozen=True)
class DesktopApp:
    bundles: tuple[str, ...]
    """Its names in a macOS Applications folder."""
    windows: tuple[str, ...]
    """Its program, as globs for `Host.existing`. So is `linux`."""
    linux: tuple[str, ...]
    launcher: str
    """Its command on a Linux PATH."""
    version_file: str | None = None
    """On Linux and Windows, a JSON file with a `version`, relative to the program's folder."""
    bundle_id: str | None = None
    """For an app whose name others use too. On Linux it must then have its `version_file`."""

    def find(self, host: Host) -> Finding:
        search = {"darwin": self._on_macos, "win32": self._on_windows}.get(host.platform, self._on_linux)
        findings = list(search(host))
        return next((found for found in findings if found.path), findings[0] if findings else MISSING)

    def examine(self, host: Host, timeout_s: float) -> Finding:
        return self.find(host)

    def _on_macos(self, host: Host) -> Iterator[Finding]:
        for bundle in host.existing(*(f"{top}/Applications/{name}" for name in self.bundles for top in ("", "~"))):
            info = _property_list(bundle / "Contents/Info.plist")
            if self.bundle_id in (None, info.get("CFBundleIdentifier")):
                program = bundle / "Contents/MacOS" / (text_at(info, "CFBundleExecutable") or bundle.stem)
                yield _app(program, text_at(info, "CFBundleShortVersionString"))

    def _on_windows(self, host: Host) -> Iterator[Finding]:
        for program in host.existing(*self.windows):
            yield _app(program, self._version_in(program.parent) or _version_in_name(program))

    def _on_linux(self, host: Host) -> Iterator[Finding]:
        for program in (*host.named(self.launcher, host.folders), *host.existing(*self.linux)):
            target = program.resolve()
            if version := self._version_in(target.parent):
                yield _app(program, version)
            elif version := self._version_in(target.parent.parent):
                # `bin/NAME` is a script that starts `NAME` and exits, which would leave no process to track.
                app = target.parent.parent / target.name
                yield _app(app if is_program(app) else program, version)
            elif not self.bundle_id:
                yield _app(program, _version_in_name(target))

    def _version_in(self, folder: Path) -> str | None:
        try:
            return text_at(read_table(folder / self.version_file, json.loads), "version") if self.version_file else None
        except BadConfig:
            return None


@dataclass(frozen=True)
class Either:
    """A tool that comes in two forms."""

    preferred: Locator
    fallback: Locator

    def find(self, host: Host) -> Finding:
        return self._installed(host).find(host)

    def examine(self, host: Host, timeout_s: float) -> Finding:
        return self._installed(host).examine(host, timeout_s)

    def _installed(self, host: Host) -> Locator:
        return self.fallback if self.preferred.find(host) == MISSING else self.preferred


def _app(program: Path, version: str | None) -> Finding:
    if is_program(program):
        return Finding("ready", program, version=version)
    return Finding("broken", diagnostic=f"{program} is gone or is not executable; reinstall the app.")


def _property_list(path: Path) -> Table:
    try:
        content = plistlib.loads(path.read_bytes())
    except OSError, ValueError, ExpatError:
        return {}
    return content if isinstance(content, dict) else {}


def _version_in_name(program: Path) -> str | None:
    """As in `Cursor-3.24.1-x86_64.AppImage`, or in the folder of a Windows package."""
    found = re.search(r"(?:[-_]([\d.]+)_[^/]+/app/[^/]+|-(\d+(?:\.\d+)+)[^/]*\.AppImage)$", program.as_posix())
    return found[1] or found[2] if found else None
