"""Installs a vendor's pinned CLI for a scratch user and points it at a `ModelServer`.

Each function returns the variables to add to an environment whose `HOME` is `home` and whose `PATH` has `bin_dir`.
"""

from support.components import vendor_cli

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
    return {"CODEX_API_KEY": OPENAI_KEY}


INSTALLERS = {"claude-code": install_claude_code, "codex": install_codex}
"""By executor id."""


def _link(cli, bin_dir):
    bin_dir.mkdir(parents=True, exist_ok=True)
    for name, program in vendor_cli(cli).items():
        if not (bin_dir / name).exists():
            (bin_dir / name).symlink_to(program)
