"""Waggle cannot hurt your tools: installing hooks keeps what is yours, and uninstalling leaves no trace."""

import json
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pexpect
import pytest
import yaml

from support.configs import save, snapshot

SECRET = "hunter2-not-for-printing"
THEIRS = {"hooks": [{"type": "command", "command": "notify-send done"}]}
SAMPLES = {
    "claude-code": {
        ".claude/settings.json": json.dumps({"hooks": {"Stop": [THEIRS]}, "env": {"KEY": SECRET}}, indent="\t"),
    },
    "codex": {
        ".codex/hooks.json": json.dumps({"description": SECRET, "hooks": {"Stop": [THEIRS]}}),
        ".codex/config.toml": f'# mine\nmodel = "m"\n\n[mcp_servers.db]\nenv = {{ KEY = "{SECRET}" }}',
    },
    "cursor": {
        ".cursor/hooks.json": json.dumps({"version": 1, "hooks": {"sessionEnd": [{"command": SECRET}]}}, indent=4),
    },
    "hermes": {
        ".hermes/config.yaml": f"# mine\nmodel:\n  api_key: {SECRET}\nhooks: {{}}  # none\nhooks_auto_accept: false\n",
        ".hermes/shell-hooks-allowlist.json": '{"approvals": [{"event": "pre_llm_call", "command": "theirs"}]}\n',
    },
    "openclaw": {
        ".openclaw/openclaw.json": f"// mine\n{{plugins: {{\n  allow: ['a',],\n  key: '{SECRET}' // why\n}},}}\n",
    },
    "opencode": {".config/opencode/plugins/theirs.js": "export const Theirs = 1;\n"},
}
every_tool = pytest.mark.parametrize("tool", SAMPLES)
every_config = pytest.mark.parametrize("tool", [tool for tool in SAMPLES if tool != "opencode"])


def replace_everywhere(folder, old, new):
    for path in folder.rglob("*"):
        if path.is_file() and path.suffix in (".json", ".yaml", ".js"):
            # Each format has its own way to escape an accent.
            for spelling in {
                str(old),
                json.dumps(str(old))[1:-1],
                yaml.dump(str(old), default_style='"', width=999)[1:-2],
            }:
                path.write_bytes(path.read_bytes().replace(spelling.encode(), str(new).encode()))


def state(result):
    return result["configured"], result["trusted"]


@every_tool
def test_an_empty_home_is_empty_again(waggle, tool):
    assert not waggle.json("hooks", "verify", tool, expect=1)["configured"]

    installed = waggle.json("hooks", "install", tool, "--yes")
    once = snapshot(waggle)
    again = waggle.json("hooks", "install", tool)

    assert state(installed) == (True, True if tool in ("codex", "hermes") else None)
    assert (installed["changed"], again["changed"], snapshot(waggle)) == (True, False, once)
    assert waggle.json("hooks", "verify", tool)["problems"] == []
    waggle("hooks", "uninstall", tool, "--yes")
    assert snapshot(waggle) == {}
    assert list(waggle.waggle_home.glob("hooks/*")) == []
    assert not (waggle.waggle_home / "waggle.db").exists()


@every_config
def test_links_modes_and_windows_files_survive_and_secrets_stay_put(waggle, tool):
    save(waggle, SAMPLES[tool], newline="\r\n", start="\ufeff")
    config, target = waggle.home / next(iter(SAMPLES[tool])), waggle.home / "dotfile"
    config.rename(target)
    config.symlink_to(target)
    target.chmod(0o640)
    before = snapshot(waggle)

    said = waggle("hooks", "install", tool, "--yes").stderr

    (backup,) = config.parent.glob(f"{config.name}.*")
    assert config.is_symlink() and target.stat().st_mode == backup.stat().st_mode == 0o100640
    assert target.read_bytes().startswith(b"\xef\xbb\xbf") and target.read_bytes() != backup.read_bytes()
    assert target.read_bytes().count(b"\n") == target.read_bytes().count(b"\r\n")
    assert SECRET.encode() not in waggle.stored_bytes()
    said += waggle("hooks", "uninstall", tool, "--yes").stderr
    assert f"+++ {config}" in said and SECRET not in said
    assert snapshot(waggle) == before


@every_config
def test_later_edits_survive_a_repair_and_an_uninstall(waggle, tool):
    save(waggle, SAMPLES[tool])
    waggle("hooks", "install", tool, "--yes")
    for name in SAMPLES[tool]:
        (waggle.home / name).write_text((waggle.home / name).read_text().replace(SECRET, "changed"))

    waggle("hooks", "install", tool, "--yes")
    waggle("hooks", "uninstall", tool, "--yes")

    left = {str(path.relative_to(waggle.home)): content for path, (_, content) in snapshot(waggle).items() if content}
    assert left == {name: text.replace(SECRET, "changed").encode() for name, text in SAMPLES[tool].items()}


@every_tool
def test_uninstalling_needs_neither_record_nor_backup(waggle, tool):
    save(waggle, {name: text.replace("hooks: {}  # none\n", "") for name, text in SAMPLES[tool].items()})
    before = snapshot(waggle)
    waggle("hooks", "install", tool, "--yes")
    shutil.rmtree(waggle.waggle_home)
    for backup in waggle.home.rglob("*.bak"):
        backup.unlink()

    waggle("hooks", "uninstall", tool, "--yes")

    assert snapshot(waggle) == before


def test_empty_files_come_back_empty_without_the_record(waggle):
    save(waggle, dict.fromkeys(SAMPLES["codex"], ""))
    before = snapshot(waggle)
    waggle("hooks", "install", "codex", "--yes")
    shutil.rmtree(waggle.waggle_home)

    waggle("hooks", "uninstall", "codex", "--yes")

    assert snapshot(waggle) == before


@every_tool
def test_a_moved_venv_is_noticed_and_repaired_in_place(waggle, tool):
    save(waggle, SAMPLES[tool])
    waggle("hooks", "install", tool, "--yes")
    installed = snapshot(waggle)
    replace_everywhere(waggle.home, Path(sys.executable).parent, "/gone/bin")

    assert "which is gone" in waggle.refusal("hooks", "verify", tool)
    waggle("hooks", "install", tool, "--yes")

    assert snapshot(waggle) == installed
    waggle("hooks", "verify", tool)


@pytest.mark.parametrize("missing", [Path(sys.executable).parent, "/waggle/hook.py"])
def test_a_hook_left_behind_blocks_nothing_and_prints_nothing(waggle, missing):
    env = {"WAGGLE_HOME": str(waggle.home / "it's $a `home`")}
    for tool in ("claude-code", "hermes"):
        waggle("hooks", "install", tool, "--yes", env=env)
    replace_everywhere(waggle.home, missing, f"/gone{missing}")
    claude = json.loads((waggle.home / ".claude/settings.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    hermes = yaml.safe_load((waggle.home / ".hermes/config.yaml").read_text())["hooks"]["pre_tool_call"][0]["command"]

    assert shlex.split(claude)[4:7] == [env["WAGGLE_HOME"], "claude-code", "--transcript"]
    for argv in (["sh", "-c", claude], ["bash", "-c", claude], shlex.split(hermes)):
        ran = subprocess.run(argv, input=b"{}", capture_output=True, env=waggle.env)
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    ("tool", "name", "text"),
    [
        ("claude-code", ".claude/settings.json", f'{{"key": "{SECRET}",}}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": {}}}'),
        ("cursor", ".cursor/hooks.json", "[]"),
        ("codex", ".codex/config.toml", f"key = {SECRET}"),
        ("codex", ".codex/config.toml", "hooks = true"),
        ("hermes", ".hermes/config.yaml", f"key: {SECRET}: x"),
        ("hermes", ".hermes/shell-hooks-allowlist.json", '{"approvals": 1}'),
        ("openclaw", ".openclaw/openclaw.json", f"{{key: '{SECRET}', plugins: "),
        ("opencode", ".config/opencode/plugins/waggle.js", "export const Mine = 1;"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_nothing_changes(waggle, tool, name, text):
    save(waggle, {name: text})
    before = snapshot(waggle)

    refusal = waggle.refusal("hooks", "install", tool, "--yes")

    assert name in refusal and SECRET not in refusal
    assert snapshot(waggle) == before and not (waggle.waggle_home / "hooks").exists()


def test_nothing_changes_without_consent(waggle):
    assert f"+++ {waggle.home}/.codex/config.toml" in waggle("hooks", "install", "codex", "--dry-run").stdout
    assert "pass --yes" in waggle.refusal("hooks", "install", "codex")
    for answer in ("n", "y"):
        assert snapshot(waggle) == {}
        session = waggle.terminal("hooks", "install", "codex")
        for words in ("hook.py", "will be remembered", "other agents in the same project", "trust", "[y/N]"):
            session.expect_exact(words)
        session.sendline(answer)
        session.expect(pexpect.EOF)
    waggle("hooks", "verify", "codex")


def test_an_offer_asks_once_for_each_tool_that_lacks_hooks(waggle):
    tools = ["claude-desktop", "claude-code", "codex", "codex-desktop"]
    offer = f"from waggle.cli.hooks import offer_hooks; offer_hooks({tools}, yes=False)"
    silent = subprocess.run([sys.executable, "-c", offer], env=waggle.env, capture_output=True, start_new_session=True)
    assert (silent.returncode, silent.stderr, snapshot(waggle)) == (0, b"", {})

    session = waggle.terminal("-c", offer, program=sys.executable)
    for name, answer in (("Claude Code", "n"), ("Codex CLI", "y")):
        session.expect_exact(f"Install the hooks in {name}?")
        session.sendline(answer)
    session.expect(pexpect.EOF)

    assert [path.name for path in sorted(waggle.home.iterdir())] == [".codex", ".waggle"]
    again = waggle.terminal("-c", offer, program=sys.executable)
    assert again.expect([pexpect.EOF, "Install the hooks"]) == 0


@pytest.mark.parametrize(
    ("tool", "variable", "value", "written"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "", "settings.json"),
        ("codex", "CODEX_HOME", "", "hooks.json"),
        ("hermes", "HERMES_HOME", "", "config.yaml"),
        ("opencode", "XDG_CONFIG_HOME", "", "opencode/plugins/waggle.js"),
        ("openclaw", "OPENCLAW_HOME", "", ".openclaw/openclaw.json"),
        ("openclaw", "OPENCLAW_STATE_DIR", "", "openclaw.json"),
        ("openclaw", "OPENCLAW_CONFIG_PATH", "my.json", "my.json"),
    ],
)
def test_a_tool_is_found_where_its_variable_says(waggle, tool, variable, value, written):
    waggle("hooks", "install", tool, "--yes", env={variable: str(waggle.root / "other" / value)})

    assert (waggle.root / "other" / written).exists() and snapshot(waggle) == {}


@pytest.mark.parametrize(
    ("tool", "name", "text", "cause"),
    [
        ("claude-code", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("claude-code", ".claude/settings.json", '{"model": 5}', "`model` has the wrong type"),
        ("codex", ".codex/config.toml", "features.hooks = false", "`features`"),
        ("codex", ".codex/hooks.json", '{"version": 1}', "`version`"),
        ("openclaw", ".openclaw/openclaw.json", "{plugins: {enabled: false}}", "plugins.enabled"),
    ],
)
def test_a_setting_that_silences_hooks_is_named(waggle, tool, name, text, cause):
    save(waggle, {name: text})

    assert cause in waggle("hooks", "install", tool, "--yes").stderr.splitlines()[-1]
    assert cause in waggle.refusal("hooks", "verify", tool)


@pytest.mark.parametrize(("allowed", "then"), [([], []), (["a"], ["a", "waggle"])])
def test_openclaw_allows_no_fewer_plugins_than_before(waggle, allowed, then):
    save(waggle, {".openclaw/openclaw.json": json.dumps({"plugins": {"allow": allowed}})})

    waggle("hooks", "install", "openclaw", "--yes")

    assert json.loads((waggle.home / ".openclaw/openclaw.json").read_text())["plugins"]["allow"] == then


def test_codex_desktop_shares_the_install_and_its_firing(waggle):
    waggle("hooks", "install", "codex-desktop", "--yes")
    assert waggle.json("hooks", "verify", "codex")["lastSeenAt"] is None

    (waggle.waggle_home / "hooks/codex.seen").touch()

    assert waggle.json("hooks", "verify", "codex-desktop")["lastSeenAt"].endswith("Z")


def test_over_http_trust_must_be_asked_for(waggle):
    def call(action, expect=200, id="codex", **more):
        return waggle.post("/api/tools/hooks", expect, id=id, action=action, **more)

    assert "hook.py" in call("install", dryRun=True)["diff"] and snapshot(waggle) == {}
    assert state(call("install")) == (True, False)
    assert not (waggle.home / ".codex/config.toml").exists()
    assert (call("verify")["ok"], call("verify")["code"]) == (False, 1)
    assert state(call("install", trust=True)) == (True, True)
    assert len(tomllib.loads((waggle.home / ".codex/config.toml").read_text())["hooks"]["state"]) == 7
    assert call("uninstall").keys() >= {"ok", "action", "packageName", "stdout", "stderr", "code"}
    for bad in ({"id": "claude-desktop"}, {"id": "vim"}, {"cliPath": "/bin/sh"}, {"trust": "yes"}):
        call("install", 400, **bad)
    assert snapshot(waggle) == {}
