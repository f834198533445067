"""Makes a worktree and removes it."""

import contextlib
import os
import shutil
import stat
import threading
from pathlib import Path

from waggle.executor import Control, Env, ToolCall, ToolResult
from waggle.git import checked_git, fields, git
from waggle.runs.shell import run_shell, shell
from waggle.runs.worktrees.bench import bench, tracked_in
from waggle.runs.worktrees.copying import Copier
from waggle.runs.worktrees.site import ORIGIN, SetupFailed, Site, moved_into
from waggle.tools.environment import standalone

# `git worktree add` reads the records of all other worktrees, and fails on one that is half written.
_RECORDS = threading.Lock()


def make(site: Site, env: Env, control: Control) -> None:
    """Unless `control.stop` is set on return, the worktree is whole."""
    remove(site)  # what an attempt that crashed may have left
    _make_room(site)
    start = _check_out(site)
    Copier(site, control).copy_all()
    if site.setup.command and not control.stop.is_set():
        _run_command(site.setup.command, site, env, control)
    if not control.stop.is_set():
        _mark_beginning(site, start)


def remove(site: Site) -> None:
    """Not `git worktree remove`, which believes the worktree's `.git`, nor `prune`, which takes the user's too."""
    assert site.path.parent.name == site.id, "only a worktree is ever removed"
    with _RECORDS:
        if record := git_record(site):
            shutil.rmtree(record)
    if site.repository and git(site.repository, "--git-dir=.", "rev-parse", "--verify", site.ref):
        checked_git(site.repository, "--git-dir=.", "update-ref", "-d", site.ref)
    _delete(site.path.parent)


def git_record(site: Site) -> Path | None:
    """The folder in which git keeps this worktree's HEAD and index."""
    for pointer in site.repository.glob("worktrees/*/gitdir") if site.repository else ():
        with contextlib.suppress(FileNotFoundError):
            if os.fsencode(f"/{site.id}/{site.path.name}/.git") in pointer.read_bytes():
                return pointer.parent
    return None


def restore_link(site: Site) -> None:
    """The next agent's tool runs git there, unconfined, so `.git` must not be what the last agent left."""
    link, record = site.path / ".git", git_record(site)
    content = b"gitdir: %s\n" % os.fsencode(record or os.devnull)
    if link.is_symlink() or not link.is_file() or link.read_bytes() != content:
        _delete(link)
        link.write_bytes(content)


def _make_room(site: Site) -> None:
    own, shared = site.path.parents[:2]
    shared.mkdir(mode=0o700, parents=True, exist_ok=True)
    shared.chmod(0o700)
    if shared.is_relative_to(site.checkout):  # a home that is itself a repository
        (shared / ".gitignore").write_text("/*\n")
    own.mkdir(mode=0o700)
    (own / ORIGIN).write_bytes(os.fsencode(site.checkout))


def _check_out(site: Site) -> str:
    """Fill the worktree with what the user sees, and return the commit that holds it."""
    head, head_tree = (git(site.checkout, "rev-parse", "HEAD", "HEAD^{tree}") or b"").decode().split() or (None, None)
    with bench(site.repository, site.checkout) as tools:
        tree = tools.record(also=tracked_in(site.checkout))
        start = head if head and tree == head_tree else tools.commit(tree, "The user's uncommitted changes", head)
    with _RECORDS:
        checked_git(site.checkout, "worktree", "add", "--detach", "--no-checkout", "--lock", str(site.path), start)
    with bench(site.repository, site.path) as tools:
        tools.git("read-tree", "--reset", "-u", tree)
        shutil.copy2(tools.index, site.index)
    if record := git_record(site):
        shutil.copy2(site.index, record / "index")
    return start


def _run_command(command: str, site: Site, env: Env, control: Control) -> None:
    control.emit(ToolCall(name="set-up", text=command))
    # Even a path that is not there yet: `pip install -e .` must never reach the user's own virtual environment.
    env = moved_into(site.path, site.checkout, standalone(env), only_existing=False) | {"PWD": str(site.path)}
    ending = run_shell(shell(command), site.path, env, control.stop)
    control.emit(ToolResult(ok=ending.exit_code == 0, text=ending.last_lines))
    if ending.exit_code != 0 and not control.stop.is_set():
        raise SetupFailed(
            f"The set-up command `{command}` failed with exit code {ending.exit_code}, so the agent was not started;"
            " `waggle runs logs` has its output, and `waggle setup` changes it."
        )


def _mark_beginning(site: Site, start: str) -> None:
    """The agent's changes are measured from here, so nothing that the set-up did is among them."""
    with bench(site.repository, site.path, site.index) as tools:
        beginning = tools.commit(tools.record(new_files=False), f"The beginning of worktree {site.id}", start)
        status = tools.git("status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching")
        shutil.copy2(tools.index, site.index)
    made = [entry[3:] for entry in fields(status) if entry.startswith(("??", "!!"))]
    site.leavings.write_bytes(b"".join(os.fsencode(name) + b"\0" for name in made))
    checked_git(site.checkout, "update-ref", site.ref, beginning)


def _delete(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(stat.S_IRWXU)
    for folder, names, _ in os.walk(path):  # Go's module cache, for one, makes its folders read-only.
        for inner in (Path(folder, name) for name in names):
            if not inner.is_symlink():
                inner.chmod(stat.S_IRWXU)
    shutil.rmtree(path)
