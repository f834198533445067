"""Installs the pinned CLIs of the vendors."""

import shutil
import subprocess

from support.components import ROOT

CLIS = ("@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4")


def install_clis():
    folder = ROOT / "clis"
    stamp, wanted = folder / "pins.txt", "\n".join(CLIS)
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not shutil.which("npm"):
        raise OSError("npm is not on PATH")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error", *CLIS], check=True
    )
    stamp.write_text(wanted)


STEPS = (install_clis,)
