"""Confines a command with the operating system's sandbox."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from waggle.executor import Env
from waggle.tools.host import Host


@dataclass(frozen=True)
class Confinement:
    """All else can be read and not written."""

    writable: Sequence[Path] = ()
    read_only: Sequence[Path] = ()
    """Exceptions inside `writable`."""
    hidden: Sequence[Path] = ()
    network: bool = False


def obstacle(env: Env) -> str | None:
    """Why no command can be confined here, as a sentence with the remedy."""
    return None if _bwrap(env) else "There is no sandbox to confine it; install bubblewrap."


def confine(argv: Sequence[str], confinement: Confinement, cwd: Path, env: Env) -> list[str]:
    flags = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--die-with-parent"]
    flags += ["--cap-drop", "ALL", *([] if confinement.network else ["--unshare-net"])]
    flags += [part for path in confinement.writable for part in ("--bind", str(path), str(path))]
    flags += [part for path in confinement.read_only for part in ("--ro-bind-try", str(path), str(path))]
    flags += [part for path in confinement.hidden for part in ("--tmpfs", str(path))]
    return [str(_bwrap(env)), *flags, "--chdir", str(cwd), "--", *argv]


def _bwrap(env: Env) -> Path | None:
    host = Host(env)
    return host.which("bwrap", [*host.own_folders, Path("/usr/bin")])
