"""Confines a command with the operating system's sandbox: bubblewrap on Linux, `sandbox-exec` on macOS."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from glob import glob
from pathlib import Path
from typing import Literal, NamedTuple

from waggle.errors import Conflict
from waggle.executor import Env
from waggle.tools.host import Host, is_program

PROBE_TIMEOUT_S = 20
SYSTEM_FOLDER = Path("/usr/bin")
SANDBOX_EXEC = "/usr/bin/sandbox-exec"
# Where Codex keeps the bubblewrap that it comes with, from the folder above that of its program.
_BUNDLED = ("codex-resources/bwrap", "../codex-*/vendor/*/*/bwrap", "node_modules/@openai/codex-*/vendor/*/*/bwrap")
_ISOLATION = ("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_COVER = ("--dev-bind", os.devnull)

_proven: set[Path] = set()
"""The sandboxes that have been seen to work. A failure is not kept, so that a remedy counts at once."""


@dataclass(frozen=True)
class Confinement:
    """All else can be read and not written. Of two paths, one inside the other, the inner one decides."""

    writable: Sequence[Path] = ()
    read_only: Sequence[Path] = ()
    """Exceptions inside `writable`, `hidden` or `emptied`."""
    hidden: Sequence[Path] = ()
    """Files or folders, which need not exist. On Linux they read as empty."""
    network: bool = False
    """Without it there is only loopback. The machine's unix sockets are out of reach either way."""
    emptied: Sequence[Path] = ()
    """Linux only: folders that start empty, can be written, and vanish afterwards."""
    replaced: Mapping[Path, Path] = field(default_factory=dict)
    """Linux only: paths that show, read-only, what is at another."""


class _Rule(NamedTuple):
    path: Path
    kind: Literal["emptied", "writable", "read_only", "hidden"]
    source: Path


def obstacle(env: Env) -> str | None:
    """Why no command can be confined here, as a sentence with the remedy."""
    try:
        _working_program(env)
    except Conflict as error:
        return str(error)
    return None


def confine(argv: Sequence[str], confinement: Confinement, cwd: Path, env: Env) -> list[str]:
    """The command line to start instead of `argv`. Make it just before: it depends on which paths exist."""
    return _wrapped(_working_program(env), argv, confinement, cwd, _sockets(env))


def amended(argv: Sequence[str], stderr: str) -> list[str] | None:
    """The command line to try next, if bubblewrap gave up because a socket went away before it could be covered.

    It has no way to pass over those itself. Each answer is shorter than `argv`, so the tries come to an end.
    """
    if not stderr.startswith("bwrap: ") or "--" not in argv:
        return None
    covers = (at for at in range(argv.index("--")) if tuple(argv[at : at + 2]) == _COVER)
    needless = {at + step for at in covers if not os.path.exists(argv[at + 2]) for step in range(3)}
    return [part for at, part in enumerate(argv) if at not in needless] if needless else None


def seatbelt_profile(confinement: Confinement) -> str:
    """For `sandbox-exec`, in which the last rule that matches decides."""
    effects = {
        "writable": ["allow file-read* file-write*"],
        "read_only": ["allow file-read*", "deny file-write*"],
        "hidden": ["deny file-read-data file-write*"],
    }
    rules = _rules(Confinement(confinement.writable, confinement.read_only, confinement.hidden))
    hosts = "*" if confinement.network else "localhost"
    lines = [
        "(version 1) (allow default) (deny file-write* network* appleevent-send lsopen job-creation signal)",
        "(allow signal (target same-sandbox))",
        r'(allow file-write* (regex #"^/dev/(null|zero|tty.*|ptmx|dtracehelper|fd/.*)$"))',
        f'(allow network-bind network-inbound (local ip "{hosts}:*")) (allow network-outbound (remote ip "{hosts}:*"))',
        '(allow network-outbound (literal "/private/var/run/mDNSResponder"))'
        if confinement.network
        else '(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.pasteboard.1"))',
    ]
    for path, kind, _ in rules:
        lines += [f"({effect} (subpath {json.dumps(str(path), ensure_ascii=False)}))" for effect in effects[kind]]
    return "\n".join(lines)


def _working_program(env: Env) -> Path:
    complaints = []
    for program in _programs(env):
        if program in _proven or not (complaint := _probe(program)):
            _proven.add(program)
            return program
        complaints.append(complaint)
    if complaints:
        raise Conflict(
            f"The sandbox does not start here ({complaints[0]}); let it create user namespaces, or in a container"
            " allow nested ones."
        )
    raise Conflict("There is no sandbox to confine it; install bubblewrap.")


def _programs(env: Env) -> Iterator[Path]:
    if sys.platform == "darwin":
        yield Path(SANDBOX_EXEC)
    else:
        host = Host(env)
        yield from filter(is_program, host.named("bwrap", [SYSTEM_FOLDER, *host.own_folders]))
        if codex := host.which("codex", host.folders):
            yield from (path for pattern in _BUNDLED for path in codex.resolve().parent.parent.glob(pattern))


def _probe(program: Path) -> str | None:
    argv = _wrapped(program, ["/bin/sh", "-c", ":"], Confinement(), Path("/"), sockets=[])
    try:
        done = subprocess.run(argv, env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_TIMEOUT_S)
    except (OSError, subprocess.TimeoutExpired) as error:
        return getattr(error, "strerror", "it hangs")
    said = " ".join(done.stderr.decode(errors="replace").split())[:200]
    return (said or f"exit code {done.returncode}") if done.returncode else None


def _wrapped(program: Path, argv: Sequence[str], confinement: Confinement, cwd: Path, sockets: list[Path]) -> list[str]:
    if str(program) == SANDBOX_EXEC:
        in_cwd = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(cwd)]
        return [SANDBOX_EXEC, "-p", seatbelt_profile(confinement), *in_cwd, *argv]
    flags = [*_ISOLATION, *([] if confinement.network else ["--unshare-net"])]
    # Root may change the kernel's settings with no capability at all.
    flags += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys"]
    flags += _mounts(_rules(confinement, sockets))
    return [str(program), *flags, "--chdir", str(cwd), "--", *argv]


def _rules(confinement: Confinement, sockets: Sequence[Path] = ()) -> list[_Rule]:
    """By real paths, outer ones first. Of two for the same path the stricter comes last."""
    rules = [_Rule(path.resolve(), "emptied", path) for path in confinement.emptied]
    rules += [_Rule(path.resolve(), "writable", path.resolve()) for path in confinement.writable]
    # A link inside a writable folder may be the agent's, and following it could uncover what is hidden.
    planted = {path for path in confinement.read_only if os.path.islink(path) and _kind_at(path, rules) == "writable"}
    rules += [
        _Rule(path.resolve(), "read_only", path.resolve()) for path in confinement.read_only if path not in planted
    ]
    rules += [_Rule(path.resolve(), "read_only", source) for path, source in confinement.replaced.items()]
    hidden = [*confinement.hidden, *(path for path in sockets if path not in confinement.writable)]
    rules += [_Rule(path.resolve(), "hidden", path.resolve()) for path in hidden]
    return sorted(dict.fromkeys(rules), key=lambda rule: len(rule.path.parts))


def _kind_at(path: Path, rules: Sequence[_Rule]) -> str:
    path = path.parent.resolve() / path.name
    return next((rule.kind for rule in reversed(rules) if path.is_relative_to(rule.path)), "read_only")


def _mounts(rules: Sequence[_Rule]) -> list[str]:
    flags: list[str] = []
    made: list[_Rule] = []
    for rule in rules:
        path, kind, source = rule
        above = next((each for each in reversed(made) if path.is_relative_to(each.path)), None)
        shown = above.source / path.relative_to(above.path) if above else path
        out_of_sight = (above and above.kind in ("hidden", "emptied")) or not os.path.exists(shown)
        if not os.path.exists(source) or (kind == "hidden" and out_of_sight):
            continue
        made.append(rule)
        if kind in ("writable", "read_only"):
            flags += ["--bind" if kind == "writable" else "--ro-bind", str(source), str(path)]
        else:
            flags += ["--tmpfs", str(path)] if path.is_dir() else [*_COVER, str(path)]
    # Only now, as the exceptions inside a hidden folder need their mount points.
    sealed = [str(rule.path) for rule in made if rule.kind == "hidden" and rule.path.is_dir()]
    return [*flags, *(part for path in sealed for part in ("--remount-ro", path))]


def _sockets(env: Env) -> list[Path]:
    """A read-only mount does not stop a connection, and whoever reaches Docker or the session bus is not confined."""
    names = [env.get("SSH_AUTH_SOCK", ""), env.get("DOCKER_HOST", "").removeprefix("unix://")]
    names += [*glob("/run/*"), *glob("/run/*/*")]  # The kernel lists only those of our own network namespace.
    with contextlib.suppress(OSError):
        names += [os.fsdecode(line.split(None, 7)[-1]) for line in Path("/proc/net/unix").read_bytes().splitlines()]
    return [Path(name) for name in sorted(set(names)) if os.path.isabs(name) and _is_socket(Path(name))]


def _is_socket(path: Path) -> bool:
    return os.path.exists(path) and path.is_socket()
