"""Installs a vendor's pinned CLI for a scratch user and points it at a `ModelServer`.

Each function returns the variables to add to an environment whose `HOME` is `home` and whose `PATH` has `bin_dir`.
"""

import json

import pytest

from support.components import ROOT, vendor_cli
from support.model_server import MODEL

ANTHROPIC_KEY = "sk-ant-dummy-anthropic"
OPENAI_KEY = "sk-dummy-openai"


def install_claude_code(home, bin_dir, server):
    _link("claude", bin_dir)
    scratch = home / ".cache/claude-tmp"
    for folder in (home / ".claude", scratch):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return {
        "ANTHROPIC_API_KEY": ANTHROPIC_KEY,
        "ANTHROPIC_BASE_URL": server.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": str(scratch),
        "XDG_RUNTIME_DIR": str(scratch),
    }


def install_codex(home, bin_dir, server):
    """The config has no table headers, so a test can append both keys and tables to it."""
    _link("codex", bin_dir)
    (home / ".codex").mkdir(parents=True, exist_ok=True)
    (home / ".codex/config.toml").write_text(
        f'openai_base_url = "{server.url}/v1"\n'
        f'chatgpt_base_url = "{server.url}/backend-api/"\n'
        "check_for_update_on_startup = false\n"
        "analytics.enabled = false\n"
        "feedback.enabled = false\n"
    )
    # 0.182.0 fetches feature flags whatever its config says, and with no DNS that delays its exit by 5 s.
    return {"CODEX_API_KEY": OPENAI_KEY, "HTTPS_PROXY": server.url, "NO_PROXY": "127.0.0.1,localhost"}


def install_hermes(home, bin_dir, server):
    _link("hermes", bin_dir)
    _write(
        home / ".hermes/config.yaml",
        "model:\n"
        "  provider: custom\n"
        f"  default: {MODEL}\n"
        f"  base_url: {server.url}/v1\n"
        "  api_key: dummy\n"
        "  context_length: 128000\n"
        "security:\n"
        "  tirith_enabled: false\n"
        "  allow_lazy_installs: false\n",
    )
    return {"HERMES_DISABLE_LAZY_INSTALLS": "1"}


def install_openclaw(home, bin_dir, server):
    _link("openclaw", bin_dir)
    provider = {"baseUrl": f"{server.url}/v1", "apiKey": "dummy", "api": "openai-completions"}
    model = {"id": MODEL, "name": MODEL, "contextWindow": 128_000, "maxTokens": 4096}
    config = {
        "update": {"checkOnStart": False},
        "plugins": {"slots": {"memory": "none"}},
        "models": {"catalogRefresh": {"enabled": False}, "providers": {"scripted": provider | {"models": [model]}}},
        "agents": {"defaults": {"model": {"primary": f"scripted/{MODEL}"}}},
    }
    _write(home / ".openclaw/openclaw.json", json.dumps(config, indent=2))
    (scratch := home / ".cache/openclaw-tmp").mkdir(mode=0o700, parents=True, exist_ok=True)
    (compiled := ROOT / "openclaw-compiled").mkdir(exist_ok=True)  # Each home would compile all of OpenClaw again.
    (scratch / "node-compile-cache").symlink_to(compiled)
    return {"TMPDIR": str(scratch), "DO_NOT_TRACK": "1", "OPENCLAW_NO_AUTO_UPDATE": "1"}


def install_opencode(home, bin_dir, server):
    _link("opencode", bin_dir)
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{server.url}/v1", "apiKey": "dummy"},
        "models": {MODEL: {"limit": {"context": 128_000, "output": 4096}}},
    }
    config = {
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": ["scripted"],
        "model": f"scripted/{MODEL}",
        "provider": {"scripted": provider},
        "agent": {"title": {"disable": True}},  # Its request would take a step of the script.
    }
    folder, packages = home / ".config/opencode", ROOT / "opencode-config"
    _write(folder / "opencode.json", json.dumps(config, indent=2))
    (folder / "node_modules").symlink_to(packages / "node_modules")
    for name in ("package.json", "package-lock.json"):
        _write(folder / name, (packages / name).read_text())
    return {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1"}


INSTALLERS = {"claude-code": install_claude_code, "codex": install_codex}
"""By executor id."""
TOOL_INSTALLERS = INSTALLERS | {"hermes": install_hermes, "openclaw": install_openclaw, "opencode": install_opencode}
"""By tool id: all that can run here, executors or not."""
SLOW_TOOLS_ON_REQUEST = [
    pytest.param(tool_id, marks=[pytest.mark.exhaustive] if tool_id not in INSTALLERS else [])
    for tool_id in TOOL_INSTALLERS
]
"""For a test that takes Hermes, OpenClaw and opencode up to half a minute, as they are slow to start."""


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _link(cli, bin_dir):
    bin_dir.mkdir(parents=True, exist_ok=True)
    for name, program in vendor_cli(cli).items():
        if not (bin_dir / name).exists():
            (bin_dir / name).symlink_to(program)
