"""Installs the pinned CLIs of the vendors, each in a folder of its own."""

import os
import shutil
import subprocess
import sys

from support.components import ROOT


def install_claude_code_and_codex():
    _once(_npm_install, "clis", "@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4")


def install_hermes():
    _once(_pip_install, "hermes", "hermes-agent[acp,mcp]==0.19.0")


def install_openclaw():
    # OpenClaw refuses a Node before 24.16, even to be installed.
    _once(_npm_install, "node", "node@24.24.0")
    _once(_npm_install, "openclaw", "openclaw@2026.9.6", first_on_path=ROOT / "node/node_modules/.bin")


def install_opencode():
    _once(_npm_install, "opencode", "opencode-ai@1.19.5")
    # With any plugin present, opencode installs this into its config folder, and offline waits for it without end.
    _once(_npm_install, "opencode-config", "@opencode-ai/plugin@1.19.3")


def _once(install, name, *pins, **options):
    folder = ROOT / name
    stamp, wanted = folder / "pins.txt", "\n".join(pins)
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {' and '.join(pins)} into {folder} (once)...", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        install(folder, pins, **options)
        stamp.write_text(wanted)


def _npm_install(folder, pins, first_on_path=None):
    if not shutil.which("npm"):
        raise OSError("npm is not on PATH")
    env = first_on_path and os.environ | {"PATH": f"{first_on_path}{os.pathsep}{os.environ['PATH']}"}
    command = ["npm", "install", "--prefix", folder, "--save-exact", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run([*command, "--no-update-notifier", *pins], check=True, env=env)


def _pip_install(folder, pins):
    subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
    subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *pins], check=True)


STEPS = (install_claude_code_and_codex, install_hermes, install_openclaw, install_opencode)
