"""Runs in which the stand-in writes, by way of a shell script."""

from pathlib import Path

SYSTEM_PATH = "/usr/bin:/bin"
IDENTITY = {f"GIT_{who}_{what}": "agent@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def act(claude, script):
    """The stand-in has no sandbox, so the script may do worse than a real agent could."""
    env = {"PATH": SYSTEM_PATH, **IDENTITY}
    claude.behave(f"subprocess.run(['sh', '-ec', {script!r}], env=os.environ | {env!r}, check=True)\nfinish()")


def write(waggle, claude, script, *options, **more):
    act(claude, script)
    return waggle.json("run", "fix the billing export", "--write", "--yes", *options, **more)


def worktree(claude):
    return Path(claude.starts[-1]["cwd"])


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())


def contents(folder):
    """Every file outside `.git`, with its permissions."""
    paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {
        str(path.relative_to(folder)): (
            str(path.readlink()) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode & 0o700)
        )
        for path in paths
        if path.is_symlink() or path.is_file()
    }
