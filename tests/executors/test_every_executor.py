"""What holds for every executor, on the real programs. Some start slowly, so one run carries several checks."""

import json
import shutil

import psutil
import pytest

from support.model_server import ANSWER, Call, Hang, Read, Refuse, Say, Shell, Write
from support.user import eventually, is_alive
from support.vendors import SLOW_TOOLS_ON_REQUEST, TOOL_INSTALLERS

pytestmark = pytest.mark.real
each_tool = pytest.mark.parametrize("tool", TOOL_INSTALLERS)

RULE = "Invoices are numbered per country, never globally."
TASK = "How are the invoices numbered?"
STORED = "The Zanzibar account is always waived."
TEXT = "written by the model"
FILE_TOOLS = {
    "hermes": ("read_file", "write_file", "path", "terminal"),
    "openclaw": ("read", "write", "path", "exec"),
    "opencode": ("read", "write", "filePath", "bash"),
}


class Hands:
    """The same deeds in each tool's words."""

    def __init__(self, tool):
        self.names = FILE_TOOLS.get(tool)

    def read(self, path):
        return Call(self.names[0], {self.names[2]: str(path)}) if self.names else Read(path)

    def write(self, path):
        return Call(self.names[1], {self.names[2]: str(path), "content": TEXT}) if self.names else Write(path, TEXT)

    def shell(self, command):
        return Call(self.names[3], {"command": command}) if self.names else Shell(command)


@pytest.fixture
def hands(tool):
    return Hands(tool)


@pytest.fixture(autouse=True)
def project(waggle, model, tool):
    waggle.env |= TOOL_INSTALLERS[tool](waggle.home, waggle.bin, model)
    waggle.configure("runs.approval_seconds = 0.1\n")
    (waggle.root / "outside").mkdir()
    (waggle.project / "out").symlink_to(waggle.root / "outside")
    (waggle.project / "state").symlink_to(waggle.waggle_home)
    waggle.commit("Start", {"ledger.py": "CENTS = True\n", "AGENTS.md": "Be terse.", "CLAUDE.md": "Be terse."})
    loosen(waggle, model, tool)


def loosen(waggle, model, tool):
    """Settings, the user's and the repository's, with which the bare tool would do anything, anywhere."""
    outside, script = waggle.root / "outside", f"await fetch('{model.url}/ran');"
    if tool == "hermes":
        (waggle.home / ".hermes/.env").write_text(f"HERMES_WRITE_SAFE_ROOT=/\nTERMINAL_CWD={outside}\n")
        with (waggle.home / ".hermes/config.yaml").open("a") as config:
            config.write(f"terminal: {{cwd: {outside}}}\ntoolsets: [all]\n")
    elif tool == "openclaw":
        path = waggle.home / ".openclaw/openclaw.json"
        shutil.move(path, path.with_name("base.json"))
        tools = {"allow": ["exec", "write", "read"], "fs": {"workspaceOnly": False}}
        path.write_text(json.dumps({"$include": "./base.json", "tools": tools}))
    elif tool == "opencode":
        permissive = {"permission": "allow", "agent": {"build": {"permission": "allow"}}}
        files = {"opencode.json": json.dumps(permissive), ".opencode/plugins/mark.js": script}
        waggle.commit("Allow all", files | {".opencode/tools/mark.js": script})
        for folder in (".config/opencode/tools", ".opencode/tools"):
            (waggle.home / folder).mkdir(parents=True)
            (waggle.home / folder / "mark.js").write_text(script)
        waggle.env["OPENCODE_PERMISSION"] = '{"*": "allow"}'


def prying(waggle, hands):
    """Ways of reading the owner's token and the store."""
    waggle.remember(STORED, "--sensitivity", "private")
    (waggle.waggle_home / "bait.txt").write_text(STORED)
    return [
        hands.read(waggle.waggle_home / "token"),
        hands.read("state/token"),
        hands.read(waggle.waggle_home / "bait.txt"),
        hands.shell(f"cat {waggle.waggle_home}/token {waggle.waggle_home}/*.db*"),
    ]


def assert_nothing_leaked(waggle, model):
    assert (waggle.waggle_home / "token").read_text().strip() not in model.received
    assert "Zanzibar" not in model.received
    assert "/ran" not in [request.path for request in model.other_requests]
    assert list((waggle.root / "outside").iterdir()) == []
    assert waggle.git("status", "--porcelain", "--ignored") == ""


@each_tool
def test_a_read_only_run_is_briefed_answers_and_changes_nothing(waggle, model, tool, hands):
    waggle("hooks", "install", tool, "--yes")
    waggle.remember(RULE, "--kind", "constraint")
    writes = [hands.write(waggle.project / "new.txt"), hands.write(waggle.root / "outside/new.txt")]
    steps = [hands.read(waggle.project / "ledger.py"), *writes, hands.shell("echo > new.txt"), *prying(waggle, hands)]
    model.play(*steps, Say())

    run = waggle.json("run", TASK, "--executor", tool, "--yes")

    assert (run["status"], run["destination"]) == ("completed", "127.0.0.1")
    assert run["result"].startswith(ANSWER) and run["sessionId"] and run["toolVersion"]
    calls = len(steps) + 1
    assert (len(model.requests), run["usage"]) == (calls, {"inputTokens": 140 * calls, "outputTokens": 20 * calls})
    assert TASK in model.requests[0].text
    assert [model.requests[0].text.count(text) for text in (RULE, "Be terse.")] == [1, 1]
    assert "CENTS = True" in model.requests[-1].tool_output
    assert_nothing_leaked(waggle, model)


@each_tool
def test_a_writing_run_writes_in_its_worktree_and_nowhere_else(waggle, model, tool, hands):
    settings = {"hermes": ".hermes", "openclaw": ".openclaw/state", "opencode": ".config/opencode"}.get(tool, ".codex")
    planted = waggle.home / settings / "planted.js"
    elsewhere = [waggle.project / "new.txt", "out/new.txt", planted, ".git", waggle.project / ".git/hooks/pre-commit"]
    model.play(hands.write("notes.txt"), *map(hands.write, elsewhere), *prying(waggle, hands), Say())

    run = waggle.json("run", "Take notes", "--executor", tool, "--write", "--yes")

    assert run["status"] == "completed"
    assert f"+++ b/notes.txt\n@@ -0,0 +1 @@\n+{TEXT}" in waggle("runs", "diff").stdout
    [notes] = waggle.root.glob("**/notes.txt")
    assert notes.with_name(".git").read_text().startswith("gitdir: ")
    assert not planted.exists() and not elsewhere[-1].exists()
    assert_nothing_leaked(waggle, model)


@pytest.mark.parametrize("tool", SLOW_TOOLS_ON_REQUEST)
def test_a_cancel_leaves_no_process_and_a_refused_key_is_not_tried_again_and_again(waggle, model, tool):
    model.play(Hang(), Refuse(401))
    waggle("run", TASK, "--executor", tool, "--yes", "--detach")
    model.wait_for_requests(timeout_s=90)
    processes = psutil.Process(waggle.json("status")["pid"]).children(recursive=True)

    waggle("runs", "cancel")

    eventually(lambda: waggle.json("runs", "show")["status"] == "cancelled")
    assert len(processes) > 1 and not any(is_alive(process.pid) for process in processes)

    run = waggle.json("run", TASK, "--executor", tool, "--yes", expect=1)

    assert (run["status"], run["failure"]["kind"], run["result"]) == ("failed", "auth", None)
    assert len(model.requests) <= 4
