"""What the commands of a writing run get and are kept from, in whichever tool's own sandbox they run."""

import os
from pathlib import Path

from waggle.executor import Job
from waggle.tools.credentials import credential_paths
from waggle.tools.environment import search_path
from waggle.tools.paths import folders_down_to


def working_folders(job: Job) -> list[Path]:
    """From the writable folder down to the current one: where the tool itself looks for a repository."""
    return folders_down_to(job.cwd.resolve(), job.writable.resolve()) if job.writable else []


def cache_variables(temporary: Path) -> dict[str, str]:
    """The usual caches are read-only, and Python's byte code would end up in the diff."""
    caches = {"npm_config_cache": "npm", "UV_CACHE_DIR": "uv", "GOCACHE": "go"}
    return {name: str(temporary / folder) for name, folder in caches.items()} | {"PYTHONDONTWRITEBYTECODE": "1"}


def others_keys(job: Job, *needed: Path) -> list[Path]:
    """The credential files and folders that exist, less any that holds something `needed` or a folder on PATH."""
    programs = map(Path, search_path(job.env).split(os.pathsep))
    wanted = [form for path in (*needed, job.cwd, *programs) for form in (path, path.resolve())]
    found = {path.resolve() for path in credential_paths(job.env) if os.path.isfile(path) or os.path.isdir(path)}
    found = {path for path in found if not any(each.is_relative_to(path) for each in wanted)}
    return sorted(path for path in found if found.isdisjoint(path.parents))
