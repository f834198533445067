"""`waggle uninstall` leaves the machine as it would have been, and loses no work."""

import json
import shutil
import signal
import subprocess

import psutil
import pytest

from support.configs import save, snapshot
from support.hooked import HookedSession
from support.teams import Member
from support.user import eventually, is_alive
from support.writing import act, contents, put, worktree, write
from waggle.settings import Home
from waggle.tools import load_tools
from waggle.tools.hook_commands import HookCommands
from waggle.tools.mcp_commands import McpCommands

CONFIGS = {
    ".claude/settings.json": '{\n\t"permissions": { },\n\t"hooks": { }\n}',
    ".codex/config.toml": '# mine\nmodel = "m"\n',
    ".hermes/config.yaml": "hooks: {}  # none\n",
    ".openclaw/openclaw.json": "// mine\n{plugins: { },}\n",
    "work/.claude.json": '{"mcpServers": {}}',
    ".local/share/theirs": "",
    ".local/bin/theirs": "",
}
EDITS = r"""
printf 'one\r\nTWO\r\n' > crlf.txt; rm gone.txt; ln -s crlf.txt link
printf '\0\1\377' > 'new é.bin'; chmod +x 'new é.bin'
git add -A; git commit -qm mine; echo later > untracked.txt
mkdir -p build; echo made > build/out.txt; echo edited >> .env
"""


def install_everywhere(waggle, **variables):
    home, env = Home(waggle.waggle_home), waggle.env | variables
    for number, tool in enumerate(load_tools().values()):
        hooks = tool.hook_setup and (lambda tool=tool: HookCommands(tool.id, home, env).run("install", trust=True))
        mcp = tool.mcp_setup and (lambda tool=tool: McpCommands(tool.id, home, env, waggle.project).run("install"))
        assert all(install().ok for install in ((hooks, mcp), (mcp, hooks))[number % 2] if install)


def install_skill(waggle, name):
    content = {"name": name, "content": "Bisect it.", "workspaceId": waggle.workspace_id}
    waggle.post("/api/waggle-dance/signal", 201, type="broadcast", subtype="skill_share", content=content)
    skills = waggle.api.get(f"/api/workspaces/{waggle.workspace_id}/skills").json()["skills"]
    path = f"/api/skills/{next(each['id'] for each in skills if each['name'] == name)}"
    waggle.post(f"{path}/approve")
    body = {"workspaceId": waggle.workspace_id, "env": waggle.env}
    waggle.api.put(f"{path}/tools/claude-code", json=body).raise_for_status()
    return waggle.home / f".claude/skills/{name}/SKILL.md"


def processes_of(waggle):
    found = psutil.process_iter(["environ", "cmdline"])
    return [each.info["cmdline"] for each in found if (each.info["environ"] or {}).get("HOME") == str(waggle.home)]


def statuses(report):
    return {(step["kind"], step["status"]) for step in report["steps"]}


def test_everything_goes_and_no_work_is_lost(waggle, claude):
    save(waggle, CONFIGS, newline="\r\n")
    waggle.commit("Start", {"crlf.txt": "one\r\ntwo\r\n", "gone.txt": "x", ".gitignore": "build\n.env\nvendor\n"})
    put(waggle.project, {".env": "A=1\n", "vendor/same.js": "1", "uncommitted.txt": "mine"})
    waggle.git("worktree", "add", "-q", waggle.root / "theirs")
    before, git_before = snapshot(waggle), [waggle.git("worktree", "list"), waggle.git("for-each-ref")]
    install_everywhere(waggle)
    install_everywhere(waggle, CLAUDE_CONFIG_DIR=f"{waggle.home}/work", OPENCLAW_HOME=f"{waggle.home}/work")
    (waggle.home / ".local/bin/waggle").symlink_to(waggle.root / "deleted clone/.venv/bin/waggle")
    waggle.post("/api/memory/frames", 201, workspaceId=waggle.workspace_id, frames=[{"content": "Keep the zebra"}])
    install_skill(waggle, "trace-a-bug")
    waggle.api.patch(f"/api/workspaces/{waggle.workspace_id}/setup", json={"copies": [".env", "vendor"]})
    act(claude, EDITS + "sleep 600 & touch .git-done; wait")
    run = waggle.json("run", "fix the billing export", "--write", "--yes", "--detach")
    eventually(lambda: claude.starts and (worktree(claude) / ".git-done").exists())
    work, installed = contents(worktree(claude)), snapshot(waggle)

    assert "An agent cannot" in waggle.refusal("uninstall", "--yes", env={"CLAUDECODE": "1"})
    unasked = waggle("uninstall", expect=1).stderr
    assert all(text in unasked for text in ("interrupts 1 run", "Claude Code", "trace-a-bug", "pass --yes"))
    assert snapshot(waggle) == installed
    report = waggle.json("uninstall", "--yes", "--patches", waggle.root / "saved")

    assert statuses(report) == {(kind, "done") for kind in ("sidecar", "hooks", "mcp", "skill", "worktree", "link")}
    assert snapshot(waggle) == before
    assert processes_of(waggle) == []
    assert [waggle.git("worktree", "list"), waggle.git("for-each-ref")] == git_before
    (waggle.project / ".env").unlink()
    waggle.git("apply", *report["patches"])
    assert contents(waggle.project) == work
    assert waggle.json("uninstall", "--yes")["steps"] == []

    HookedSession(waggle).prompt("A session that was open still has its hooks.")
    assert (processes_of(waggle), list(waggle.waggle_home.glob("spool/*"))) == ([], [])
    assert waggle.recall("zebra") == ["Keep the zebra"]
    assert f"saved in {waggle.root / 'saved'}" in waggle.refusal("runs", "apply", run["id"], "--yes")
    assert waggle.json("skills")["skills"][0]["installed"] == {}


def test_it_carries_on_past_failures_with_a_damaged_store_and_purges_only_its_own(waggle, claude):
    theirs = {"notes.txt": "a", "cache/theirs.bin": "b", "hooks/pre-push": "c", "personas/mine.md": "d"}
    waggle.commit("Start")
    write(waggle, claude, "echo kept > new.txt")
    lost = waggle.repository("lost")
    write(waggle, claude, "echo orphan > new.txt", cwd=lost)
    skill = install_skill(waggle, "trace-a-bug")
    install_everywhere(waggle)
    waggle.kill_sidecar(signal.SIGTERM)
    shutil.rmtree(lost)
    put(waggle.waggle_home, theirs)
    (waggle.waggle_home / "waggle.db").write_text("not a database " * 100)
    cursor = waggle.home / ".cursor/hooks.json"
    cursor.write_text(f"{(sound := cursor.read_text())} <<<<<<<")

    failed = waggle("uninstall", "--yes", "--purge", expect=1)

    assert all(name in failed.stderr for name in ("hooks from Cursor", str(skill.parent)))
    assert not (waggle.home / ".codex").exists()
    (patch,), (orphan,) = (list(waggle.home.glob(f"waggle-patches/{name}")) for name in ("*.patch", "lost-*/new.txt"))
    assert ("+kept" in patch.read_text(), orphan.read_text()) == (True, "orphan\n")
    cursor.write_text(sound)
    waggle("uninstall", "--yes", "--purge")
    assert not cursor.exists()
    assert contents(waggle.waggle_home).keys() == {*theirs, "paused"}


def test_an_open_tool_does_not_bring_a_purged_waggle_back(waggle):
    def call(relay):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        print(json.dumps(request), file=relay.stdin, flush=True)
        return relay.stdout.readline()

    with waggle.start("mcp", "--tool", "codex", stdin=subprocess.PIPE) as relay:
        assert "recall" in call(relay)
        assert statuses(waggle.json("uninstall", "--purge", "--dry-run")) == {
            ("sidecar", "planned"),
            ("memory", "planned"),
        }
        with waggle.terminal("uninstall", "--purge") as terminal:
            terminal.expect(r"(?s)Delete for good.*\[y/N\]")
            terminal.sendline("y")
            terminal.expect("To remove the program itself")
        assert "uninstalled" in call(relay)
        HookedSession(waggle).prompt("Hello")
        assert is_alive(relay.pid)
    assert list(waggle.home.iterdir()) == []


def test_a_folder_that_waggle_never_used_and_another_waggles_hooks_are_left_alone(waggle):
    install_everywhere(waggle)
    put(folder := waggle.home / "other", {"config.toml": "", "token": "theirs"})
    before = snapshot(waggle)

    report = waggle.json("uninstall", "--purge", "--yes", env={"WAGGLE_HOME": str(folder)})

    assert (report["steps"], snapshot(waggle)) == ([], before)
    assert all(str(waggle.waggle_home) in note for note in report["notes"]) and report["notes"]


@pytest.mark.real
def test_purging_leaves_the_team_even_with_the_sidecar_down(tmp_path, hubs):
    admin = hubs[0].client(hubs[0].found())
    code = admin.post("/invitations", json={"member": "ben"}).raise_for_status().json()["code"]
    ben = Member(tmp_path / "ben", "git@git.example.com:acme/api.git")
    try:
        ben.join(hubs[0].url, code)
        assert "laptop" in admin.get("/members").text
        ben.kill_sidecar(signal.SIGTERM)

        assert ("team", "done") in statuses(ben.json("uninstall", "--purge", "--yes"))

        assert "laptop" not in admin.get("/members").text
        assert (ben.waggle_home.exists(), processes_of(ben)) == (False, [])
    finally:
        ben.kill_sidecar()


def test_memory_is_not_purged_while_it_is_the_only_record_of_a_skill(waggle, claude):
    skill = install_skill(waggle, "trace-a-bug")
    skill.rename(aside := waggle.root / "SKILL.md")
    skill.mkdir()  # Even root cannot read this as a file.

    assert "only record" in waggle("uninstall", "--yes", "--purge", expect=1).stdout
    skill.rmdir()
    aside.rename(skill)
    waggle("uninstall", "--yes", "--purge")

    assert not skill.exists() and not (waggle.waggle_home / "waggle.db").exists()
