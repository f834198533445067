"""Names a repository the same on every machine, by its git remote."""

import os
import re
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from waggle.git import checked_git, git

MAX_HOPS = 2
_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?(?P<host>\[[^\]]+\]|[^/:]+)(?::\d*)?/(?P<path>[^?#]+)", re.I)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>\[[^\]]+\]|[^/:]+):(?!//)(?P<path>.+)")


def repository_name(url: str) -> str | None:
    """`host/path`, whichever protocol, port and login the URL has. None for a folder on this machine."""
    found = _URL.match(url) or _SCP.match(url)
    path = unquote(found["path"]).lower().strip("/").removesuffix(".git") if found else ""
    if not found or not path or not path.isprintable():
        return None
    return f"{found['host'].lower().removeprefix('www.').removeprefix('ssh.')}/{path}"


def remotes(root: Path, hops: int = MAX_HOPS) -> dict[str, str]:
    """The repositories that the one at `root` fetches from, by remote. A clone of a clone has that one's too."""
    try:
        config = _config_file(root, (root / ".git").stat().st_ino)
        urls = _read(root, config.stat().st_mtime_ns)
    except OSError:
        return {}
    found = {}
    for remote, url in urls.items():
        if name := repository_name(url):
            found[remote] = name
        elif hops:
            theirs = remotes(root / url.removeprefix("file://").removesuffix("/.git"), hops - 1)
            found |= {f"{remote}/{further}": name for further, name in theirs.items()}
    return found


@lru_cache(maxsize=4096)
def _config_file(root: Path, _inode: int) -> Path:
    return root / os.fsdecode(git(root, "rev-parse", "--git-common-dir") or b".git").rstrip("\n") / "config"


@lru_cache(maxsize=4096)
def _read(root: Path, _changed_ns: int) -> dict[str, str]:
    return dict(re.findall(r"^(.+?)\t(.+) \(fetch\)", os.fsdecode(checked_git(root, "remote", "--verbose")), re.M))
