import json
import plistlib

import pytest

from support.components import vendor_cli
from support.programs import login_shell, script
from support.user import eventually, is_alive
from waggle.tools import find_tool
from waggle.tools.host import Host

SEVEN = ["claude-code", "claude-desktop", "cursor", "codex", "codex-desktop", "hermes", "openclaw"]
NODE = "/usr/bin/env node"


def by_id(result):
    return {tool["id"]: tool for tool in result["tools"] + result["moreTools"]}


def outcome(tool):
    return tool["state"], tool["installed"], tool["version"]


def test_the_seven_come_in_order_and_the_rest_apart(waggle):
    claude = script(waggle.bin / "claude", "echo '2.1.358 (Claude Code)'")
    script(waggle.bin / "hermes", "echo 'Hermes Agent v0.19.0 (2026.7.20)'; echo 'Python: 3.11.2'")

    result = waggle.api.get("/api/tools/detect").json()

    assert [tool["id"] for tool in result["tools"]] == SEVEN
    assert [tool["id"] for tool in result["moreTools"]] == ["opencode"]
    expected = {
        "displayName": "Claude Code",
        "state": "ready",
        "installed": True,
        "installedPath": str(claude),
        "version": "2.1.358",
        "hooksInstalled": False,
        "hooksLastSeenAt": None,
    }
    assert result["tools"][0].items() >= expected.items() and "diagnostic" not in result["tools"][0]
    assert by_id(result)["hermes"]["version"] == "0.19.0"
    assert waggle.json("tools")["tools"] == result["tools"]
    assert f"2.1.358  {claude}" in waggle("tools").stdout


def test_missing_and_broken_are_told_apart(waggle):
    script(waggle.bin / "claude", "echo 'Error: Cannot find module cli.js' >&2; exit 1")
    script(waggle.bin / "codex", interpreter=NODE)
    (waggle.bin / "hermes").symlink_to(waggle.root / "deleted-venv/hermes")
    script(waggle.bin / "opencode", r"printf '\377\376 nothing useful'")

    tools = by_id(waggle.json("tools"))

    assert outcome(tools["openclaw"]) == ("missing", False, None)
    assert outcome(tools["hermes"]) == ("broken", False, None) and "dead link" in tools["hermes"]["diagnostic"]
    for name, cause in {"claude-code": "Cannot find module", "codex": "node", "opencode": "no version"}.items():
        assert outcome(tools[name]) == ("broken", True, None) and cause in tools[name]["diagnostic"]


def test_a_hanging_shell_and_hanging_tools_hide_nothing_and_are_all_ended(waggle):
    pids = waggle.root / "pids"
    hang = f"trap '' TERM; sleep 600 & echo $$ $! >> {pids}; wait"
    login_shell(waggle, hang)
    script(waggle.bin / "claude", hang)
    script(waggle.home / ".local/bin/hermes", hang)
    script(waggle.bin / "openclaw", "exec cat /dev/zero")
    script(waggle.bin / "codex", f"sleep 600 & echo $$ $! >> {pids}; echo codex-cli 0.177.4")

    tools = by_id(waggle.json("tools"))

    assert outcome(tools["codex"]) == ("ready", True, "0.177.4")
    for name in ("claude-code", "hermes", "openclaw"):
        assert outcome(tools[name]) == ("hanging", True, None) and "did not answer" in tools[name]["diagnostic"]
    started = list(map(int, pids.read_text().split()))
    assert len(started) == 8
    eventually(lambda: not any(map(is_alive, started)))


def test_the_callers_path_comes_first_then_the_login_shells_then_the_usual_folders(waggle):
    callers, logins = waggle.root / "callers", waggle.root / "logins"
    login_shell(waggle, f"echo Welcome; PATH={logins}:$PATH")
    waggle("up", "--no-open")
    for path in (callers / "codex", logins / "codex", logins / "hermes", waggle.home / ".local/bin/hermes"):
        script(path, "echo 1.0.0")
    local = script(waggle.home / ".claude/local/claude", "echo 1.0.0")
    script(waggle.project / "openclaw", "echo 1.0.0")

    tools = by_id(waggle.json("tools", env={"PATH": f".:{callers}:{waggle.bin}"}))

    found = [tools[name]["installedPath"] for name in ("codex", "hermes", "claude-code", "openclaw")]
    assert found == [str(callers / "codex"), str(logins / "hermes"), str(local), None]


def test_a_tool_is_run_with_its_own_node(waggle):
    login_shell(waggle, f"PATH={waggle.root}/logins:$PATH")
    script(waggle.root / "logins/node", "echo 18.0.0")
    script(waggle.bin / "codex", interpreter=NODE)
    for version in ("9.1.0", "22.3.0"):
        folder = waggle.home / f".nvm/versions/node/v{version}/bin"
        script(folder / "node", f"echo {version}")
        script(folder / "openclaw", interpreter=NODE)

    tools = by_id(waggle.json("tools"))

    assert (tools["codex"]["version"], tools["openclaw"]["version"]) == ("18.0.0", "22.3.0")


@pytest.mark.real
def test_real_tools_are_detected_and_leave_no_trace(waggle):
    names = {
        "claude-code": "claude",
        "codex": "codex",
        "hermes": "hermes",
        "openclaw": "openclaw",
        "opencode": "opencode",
    }
    for command in names.values():
        for name, program in vendor_cli(command).items():
            (waggle.bin / name).unlink(missing_ok=True)
            (waggle.bin / name).symlink_to(program)

    def detected():
        tools = by_id(waggle.json("tools"))
        return all(tools[name]["state"] != "hanging" for name in names) and tools  # as a cold start can be

    tools = eventually(detected)

    assert [tools[name].get("diagnostic") or tools[name]["state"] for name in names] == ["ready"] * 5
    assert list(waggle.home.iterdir()) == [waggle.waggle_home]


class Machine:
    """Another platform's file system, under a scratch root."""

    def __init__(self, root, platform):
        self.root = root
        folders = {"HOME": "me", "PATH": "usr/bin", "LOCALAPPDATA": "Local", "APPDATA": "Roaming", "PROGRAMFILES": "PF"}
        self.env = {name: str(root / folder) for name, folder in folders.items()}
        self.platform = platform

    def add(self, program, files=None):
        for name, content in (files or {}).items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content)
        return script(self.root / program, f": > {self.root}/ran")

    def add_bundle(self, bundle, executable, identifier, version="1.2.3"):
        info = {
            "CFBundleExecutable": executable,
            "CFBundleIdentifier": identifier,
            "CFBundleShortVersionString": version,
        }
        files = {f"{bundle}/Contents/Info.plist": plistlib.dumps(info, fmt=plistlib.FMT_BINARY)}
        return self.add(f"{bundle}/Contents/MacOS/{executable}", files)

    @property
    def host(self):
        return Host(self.env, platform=self.platform, root=self.root)

    def app(self, tool):
        found = find_tool(tool).locator.examine(self.host, timeout_s=60)
        assert not (self.root / "ran").exists() and not found.needs_terminal
        return found.state, found.path, found.version


def version_file(version):
    return b"\xef\xbb\xbf" + json.dumps({"version": version}).encode()


def test_macos_apps_are_read_from_their_bundles(tmp_path):
    mac = Machine(tmp_path, "darwin")
    cursor = mac.add_bundle("me/Applications/Cursor.app", "Cursor", "com.todesktop.cursor", "3.24.1")
    claude = mac.add(
        "Applications/Claude.app/Contents/MacOS/Claude", {"Applications/Claude.app/Contents/Info.plist": b"<?xml"}
    )

    assert mac.app("cursor") == ("ready", cursor, "3.24.1")
    assert mac.app("claude-desktop") == ("ready", claude, None)
    claude.unlink()
    assert mac.app("claude-desktop") == ("broken", None, None)


def test_the_chat_only_app_is_not_codex_desktop(tmp_path):
    mac, linux = Machine(tmp_path / "mac", "darwin"), Machine(tmp_path / "linux", "linux")
    mac.add_bundle("Applications/ChatGPT.app", "ChatGPT", "com.openai.chat")
    linux.add("usr/bin/chatgpt")
    assert mac.app("codex-desktop") == linux.app("codex-desktop") == ("missing", None, None)

    on_mac = mac.add_bundle("Applications/ChatGPT.app", "ChatGPT", "com.openai.codex", "26.915.1")
    metadata = {"usr/lib/chatgpt/resources/linux-package-metadata.json": version_file("26.915.2")}
    on_linux = linux.add("usr/lib/chatgpt/ChatGPT", metadata)
    assert mac.app("codex-desktop") == ("ready", on_mac, "26.915.1")
    assert linux.app("codex-desktop") == ("ready", on_linux, "26.915.2")


def test_windows_paths(tmp_path):
    pc = Machine(tmp_path, "win32")
    product = {"Local/Programs/cursor/resources/app/product.json": version_file("3.24.1")}
    cursor = pc.add("Local/Programs/cursor/Cursor.exe", product)
    claude = pc.add("Local/AnthropicClaude/Claude.exe")
    pc.add("PF/WindowsApps/OpenAI.Codex_26.99.1.0_x64__abc/app/ChatGPT.exe")
    codex = pc.add("PF/WindowsApps/OpenAI.Codex_26.915.1.0_x64__abc/app/ChatGPT.exe")
    pc.add("Roaming/npm/codex")
    shim = pc.add("Roaming/npm/codex.cmd")

    assert pc.app("cursor") == ("ready", cursor, "3.24.1")
    assert pc.app("claude-desktop") == ("ready", claude, None)
    assert pc.app("codex-desktop") == ("ready", codex, "26.915.1.0")
    assert find_tool("codex").locator.find(pc.host).path == shim


def test_cursor_on_linux_is_the_editor_itself_or_else_its_terminal_agent(tmp_path):
    linux = Machine(tmp_path, "linux")
    script(tmp_path / "me/.local/bin/cursor-agent", "echo 2026.10.01-abc123")
    agent = find_tool("cursor").locator.examine(linux.host, timeout_s=60)
    assert (agent.version, agent.needs_terminal) == ("2026.10.01", True)

    image = linux.add("me/Applications/Cursor-3.20.5-x86_64.AppImage")
    assert linux.app("cursor") == ("ready", image, "3.20.5")

    editor = linux.add(
        "usr/share/cursor/cursor", {"usr/share/cursor/resources/app/product.json": version_file("3.24.1")}
    )
    (tmp_path / "usr/bin").mkdir()
    (tmp_path / "usr/bin/cursor").symlink_to(linux.add("usr/share/cursor/bin/cursor"))
    assert linux.app("cursor") == ("ready", editor, "3.24.1")


@pytest.mark.parametrize("variable", ["CURSOR_AGENT", "HERMES_SESSION_ID", "OPENCLAW_SHELL", "OPENCODE"])
def test_an_agents_shell_cannot_launch(waggle, variable):
    script(waggle.bin / "claude")
    assert "An agent cannot do this" in waggle.refusal("launch", "claude-code", env={variable: "1"})
