"""Fetches the real components, outside the source tree. What cannot be had is reported, and its tests skip."""

import os
import shutil
import subprocess
import sys

from support.components import MODEL_CACHE, ROOT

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


def download_models():
    os.environ["HF_HUB_CACHE"] = str(MODEL_CACHE)
    from waggle.config import Search
    from waggle.memory.embedder import Embedder

    Embedder(Search().model)


def compile_secret_rules():
    from waggle.scan.secrets import Redactor

    Redactor(ROOT / "rules").warm()


if __name__ == "__main__":
    for step in (install_clis, download_models, compile_secret_rules):
        try:
            step()
        except Exception as error:
            print(f"Could not {step.__name__.replace('_', ' ')}: {error}", file=sys.stderr)
