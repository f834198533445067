"""Whose environment and folder a client works with: this process's, or those of a command that it runs for another."""

import os
from collections.abc import Mapping
from contextvars import ContextVar
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from waggle.client.launcher import Sidecar
from waggle.settings import Home


class Guest(NamedTuple):
    home: Home
    sidecar: Sidecar
    env: Mapping[str, str]
    folder: Path
    parent_pid: int
    stdout: StringIO
    stderr: StringIO


guest: ContextVar[Guest | None] = ContextVar("guest", default=None)


def variables() -> Mapping[str, str]:
    return visitor.env if (visitor := guest.get()) else os.environ
