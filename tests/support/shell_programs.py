"""What a scratch PATH needs before an agent can have a confined shell."""

import shutil

from support.components import require

_PROGRAMS = ("bwrap", "socat", "curl", "grep", "ls", "ln", "mkdir", "mv", "rm", "touch")


def add_shell_programs(bin_dir):
    for name in _PROGRAMS:
        require(program := shutil.which(name), f"{name} is not installed: install bubblewrap, socat and curl")
        if not (bin_dir / name).exists():
            (bin_dir / name).symlink_to(program)
