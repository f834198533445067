"""Waggle cannot hurt your tools: registering the server keeps what is yours, and removing it leaves no trace."""

import json
import sys
import tomllib

import pexpect
import pytest

from support.configs import save, snapshot
from support.mcp_client import mcp_session

SECRET = "hunter2-not-for-printing"
THEIRS = {"mcpServers": {"db": {"command": "db", "env": {"KEY": SECRET}}}}
DESKTOP = "Library/Application Support/Claude" if sys.platform == "darwin" else ".config/Claude"
SAMPLES = {
    "claude-code": {
        ".claude.json": json.dumps({"primaryApiKey": SECRET, "mcpServers": {}, "projects": {"/a": THEIRS}}, indent=2),
        ".claude/settings.json": '{\n\t"permissions": {"allow": []}\n}',
    },
    "claude-desktop": {f"{DESKTOP}/claude_desktop_config.json": json.dumps(THEIRS)},
    "cursor": {".cursor/mcp.json": "// mine\n" + json.dumps(THEIRS, indent=4)},
    "codex": {".codex/config.toml": f'# mine\nmodel = "m"\n\n[mcp_servers.db]\nenv = {{ KEY = "{SECRET}" }}'},
    "hermes": {".hermes/config.yaml": f"# mine\nmcp_servers:\nmodel:\n  api_key: {SECRET}\nhooks: {{}}  # none\n"},
    "openclaw": {".openclaw/openclaw.json": f"// mine\n{{\n  key: '{SECRET}', // why\n}}\n"},
    "opencode": {".config/opencode/opencode.jsonc": f'{{\n  // mine\n  "key": "{SECRET}"\n}}\n'},
}


def installed(waggle):
    found = waggle.json("tools")
    return [tool["id"] for tool in (*found["tools"], *found["moreTools"]) if tool["mcpInstalled"]]


def test_an_empty_home_is_empty_again(waggle):
    for tool in SAMPLES:
        assert waggle.json("mcp", "install", tool, "--yes")["changed"]
    once = snapshot(waggle)
    assert not any(waggle.json("mcp", "install", tool)["changed"] for tool in SAMPLES)
    assert snapshot(waggle) == once and not (waggle.waggle_home / "waggle.db").exists()
    assert set(installed(waggle)) == {*SAMPLES, "codex-desktop"}

    for tool in reversed(SAMPLES):
        waggle("mcp", "uninstall", tool, "--yes")

    assert (snapshot(waggle), installed(waggle)) == ({}, [])


@pytest.mark.parametrize("tool", SAMPLES)
def test_a_windows_file_comes_back_exactly_and_no_secret_is_shown(waggle, tool):
    save(waggle, SAMPLES[tool], newline="\r\n", start="\ufeff")
    before = snapshot(waggle)

    dry = waggle("mcp", "install", tool, "--dry-run").stdout
    assert "--yes" in waggle.refusal("mcp", "install", tool) and snapshot(waggle) == before
    said = waggle("mcp", "install", tool, "--yes").stderr + waggle("mcp", "uninstall", tool, "--yes").stderr

    assert str(waggle.waggle_home) in dry and SECRET not in dry + said
    assert snapshot(waggle) == before


@pytest.mark.parametrize("order", [("hooks", "mcp"), ("mcp", "hooks")], ids="-".join)
@pytest.mark.parametrize("empty", [False, True], ids=["theirs", "empty"])
def test_hooks_and_the_server_share_a_file_and_leave_in_either_order(waggle, order, empty):
    tools = ("claude-code", "codex", "hermes", "openclaw")
    for tool in () if empty else tools:
        save(waggle, SAMPLES[tool])
    before = snapshot(waggle)

    for action, features in (("install", order), ("uninstall", ("hooks", "mcp"))):
        for tool in tools:
            for feature in features:
                assert waggle.post(f"/api/tools/{feature}", id=tool, action=action, trust=True, env=waggle.env)[
                    "changed"
                ]

    assert snapshot(waggle) == before


def test_claude_codes_state_is_never_copied_and_may_change_while_the_user_is_asked(waggle):
    save(waggle, SAMPLES["claude-code"])
    path = waggle.home / ".claude.json"
    rewritten = {"numStartups": 2, **json.loads(path.read_text())}

    session = waggle.terminal("mcp", "install", "claude-code")
    session.expect_exact("Install the MCP server?")
    path.write_text(json.dumps(rewritten, indent=2))
    session.sendline("y")
    session.expect_exact("Registered")
    session.expect(pexpect.EOF)

    assert [each for each in waggle.home.rglob("*") if each.is_file() and SECRET.encode() in each.read_bytes()] == [
        path
    ]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"numStartups": 3}, indent=2))
    waggle("mcp", "uninstall", "claude-code", "--yes")
    assert path.read_text() == json.dumps(rewritten | {"numStartups": 3}, indent=2)


def test_a_stale_entry_is_repaired_and_works_with_no_path_in_a_project_with_modules_of_our_names(waggle):
    stale = '[mcp_servers.waggle]\ncommand = "/gone/waggle"\nargs = ["mcp"]\ntool_timeout_sec = 9\n'
    save(waggle, {".codex/config.toml": stale})
    (waggle.project / "click.py").write_text("raise SystemExit(1)")
    waggle.remember("Prices are in cents.")
    assert "/gone/waggle, which is gone" in waggle("tools", "--json").stdout

    waggle("mcp", "install", "codex-desktop", "--yes")

    entry = tomllib.loads((waggle.home / ".codex/config.toml").read_text())["mcp_servers"]["waggle"]
    env = {"HOME": str(waggle.root), "WAGGLE_HOME": "", "PYTHONPATH": str(waggle.project), **entry["env"]}
    with mcp_session(waggle, command=[entry["command"], *entry["args"]], env=env) as session:
        assert "cents" in session.call("recall", query="prices")
    assert entry["tool_timeout_sec"] == 9


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"mcpServers": {"waggle": {"command": "bees"}}}', "another MCP server called waggle"),
        ('{"mcpServers": []}', "`mcpServers` should be a table"),
        ('{"mcpServers": {', "correct that file"),
    ],
)
def test_a_file_that_cannot_take_the_entry_is_left_alone(waggle, text, problem):
    save(waggle, {".claude.json": text})
    before = snapshot(waggle)

    assert problem in waggle.refusal("mcp", "install", "claude-code", "--yes")
    assert snapshot(waggle) == before


def test_only_the_user_grants_a_project_and_the_home_folder_is_none(waggle):
    install = ("mcp", "install", "claude-desktop", "--yes")
    assert "An agent cannot" in waggle.refusal(*install, env={"CLAUDECODE": "1"})
    assert "No project is open" in waggle.json(*install, cwd=waggle.home)["problems"][0]

    request = {"id": "claude-desktop", "action": "install", "workspaceId": waggle.workspace_id}
    token = waggle("token", env={"CLAUDECODE": "1"}).stdout.strip()
    as_agent = waggle.api.post("/api/tools/mcp", json=request, headers={"Authorization": f"Bearer {token}"})

    assert as_agent.status_code == 403
    assert waggle.post("/api/tools/mcp", **request, env=waggle.env)["projects"] == [str(waggle.project)]
