"""The real things that tests run against. `scripts/test` installs them."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support.isolate import is_isolated

# Outside the source tree, /tmp and the home folder: the vendors' CLIs treat each of those specially.
ROOT = Path(os.environ.get("WAGGLE_TEST_DIR", f"/var/tmp/waggle-tests-{os.getuid()}"))
MODEL_CACHE = ROOT / "models"
# The head of a Python program. After `#!` a path cannot have a space in it, so a shell starts the interpreter.
RUN_BY_PYTHON = f"""#!/bin/sh\n'''exec' {shlex.quote(sys.executable)} -IS "$0" "$@"\n' '''"""


def require(present, reason):
    """A missing component is a skip for a user and a failure in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def vendor_cli(name):
    """The programs to put on a scratch PATH for the pinned CLI called `name`."""
    programs = {
        "hermes": {name: ROOT / "hermes/bin/hermes"},
        "openclaw": {name: _npm_program("openclaw", name), "node": shutil.which("node")},
        "opencode": {name: _npm_program("opencode", name)},
    }.get(name) or {name: _npm_program("clis", name), "node": shutil.which("node")}
    is_installed = all(program and Path(program).exists() for program in programs.values())
    require(is_installed, f"{name} is not installed: run scripts/test on a machine with Node.js and npm")
    require(is_isolated(), "vendor CLIs run only in a loopback-only network namespace: run scripts/test on Linux")
    return {name: Path(program) for name, program in programs.items()}


def _npm_program(folder, name):
    return ROOT / folder / "node_modules/.bin" / name
