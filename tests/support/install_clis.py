"""Installs the pinned CLIs of the vendors, each in a folder of its own."""

import shutil
import subprocess
import sys

from support.components import ROOT


def install_claude_code_and_codex():
    _once(_npm_install, "clis", "@anthropic-ai/claude-code@2.1.361", "@openai/codex@0.182.0")


def install_hermes():
    _once(_pip_install, "hermes", "hermes-agent[acp,mcp]==0.19.0")


def install_openclaw():
    _once(_npm_install, "openclaw", "openclaw@2026.9.6")


def install_opencode():
    _once(_npm_install, "opencode", "opencode-ai@1.19.6")
    # With any plugin present, opencode installs this into its config folder, and offline waits for it without end.
    _once(_npm_install, "opencode-config", "@opencode-ai/plugin@1.19.6")


def _once(install, name, *pins):
    folder = ROOT / name
    stamp, wanted = folder / "pins.txt", "\n".join(pins)
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {' and '.join(pins)} into {folder} (once)...", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        install(folder, pins)
        stamp.write_text(wanted)


def _npm_install(folder, pins):
    if not shutil.which("npm"):
        raise OSError("npm is not on PATH")
    command = ["npm", "install", "--prefix", folder, "--save-exact", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run([*command, "--no-update-notifier", *pins], check=True)


def _pip_install(folder, pins):
    """With a Python that Hermes accepts, which ours is not. uv finds one, or else downloads it."""
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--no-project", "--clear", "--python", ">=3.11,<3.14", folder], check=True)
    subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", folder, *pins], check=True)


STEPS = (install_claude_code_and_codex, install_hermes, install_openclaw, install_opencode)
