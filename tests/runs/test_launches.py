import contextlib
import json
import os
import signal
import sqlite3
import subprocess

import psutil
import pytest

from support.programs import script
from support.user import eventually, is_alive
from waggle.runs.launches import KEPT, Launches
from waggle.store import Store

STAY = "exec sleep 600"


class Desk:
    """A user whose tools write down how they were started."""

    def __init__(self, waggle):
        self.waggle = waggle
        self.notes = waggle.root / "notes"
        self.notes.mkdir()

    def install(self, command, then=STAY, first=":"):
        note = f'printf "%s\\n" "$(pwd)" "${{WAGGLE_WORKSPACE_ID-none}}" "$@" > {self.notes}/$$'
        return script(self.waggle.bin / command, f"{first}\n{note}\n{then}")

    def launch(self, tool="claude-code", **fields):
        result = self.waggle.post("/api/tools/launch", 202, id=tool, **fields)
        self.started_with(result["pid"])
        return result

    def started_with(self, pid):
        note = self.notes / str(pid)
        return eventually(lambda: note.exists() and note.read_text()).splitlines()

    def running(self):
        return [process["pid"] for process in self.waggle.json("tools", "processes")["processes"]]

    def kill(self, pid, expect=200):
        return self.waggle.post("/api/tools/kill", expect, pid=pid)["reason"]


@pytest.fixture
def desk(waggle):
    desk = Desk(waggle)
    yield desk
    for note in desk.notes.iterdir():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(int(note.name))
            if process.environ().get("HOME") == str(waggle.home):
                process.kill()


@pytest.fixture
def stranger():
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


def test_a_launch_outlives_the_sidecar_and_can_be_stopped_by_the_next(waggle, desk):
    program, args = desk.install("claude"), ["--resume", "it's $HOME; ls"]

    result = desk.launch(installedPath=str(program), workspaceId=waggle.workspace_id, args=args)

    pid = result["pid"]
    assert result["executed"] == {"binary": str(program), "args": args, "cwd": str(waggle.project)}
    assert desk.started_with(pid) == [str(waggle.project), waggle.workspace_id, *args]
    waggle.kill_sidecar()
    listed = waggle.api.get("/api/tools/processes").json()
    del listed["processes"][0]["startedAt"]
    assert listed == {
        "processes": [{"pid": pid, "toolId": "claude-code", "workspaceId": waggle.workspace_id}],
        "total": 1,
    }
    assert waggle.json("tools", "kill", pid) == {"ok": True, "pid": pid, "reason": "sigterm-ok"}
    assert not is_alive(pid) and desk.running() == []


def test_the_command_to_paste_does_the_same(waggle, desk):
    desk.install("claude", then="echo $$")
    result = desk.launch(workspaceId="named by $me", args=["two words", "'; ls #"])

    pasted = subprocess.check_output(["sh", "-c", result["command"]], env=waggle.env)

    expected = [str(waggle.home), "named by $me", "two words", "'; ls #"]
    assert desk.started_with(int(pasted)) == desk.started_with(result["pid"]) == expected


def test_the_sidecars_own_workspace_is_not_passed_on(waggle, desk):
    waggle.env["WAGGLE_WORKSPACE_ID"] = "another"
    desk.install("claude")
    assert desk.started_with(desk.launch(cwd=str(waggle.root))["pid"]) == [str(waggle.root), "none"]


def test_only_the_detected_program_is_launched(waggle, desk, stranger):
    program, other = desk.install("claude"), desk.install("other")
    script(waggle.bin / "hermes", interpreter="/deleted/python")
    refused = [
        ({"installedPath": str(other)}, "leave installedPath out"),
        ({"installedPath": ""}, "leave installedPath out"),
        ({"cliPath": str(program)}, "cliPath"),
        ({"id": "other"}, "no tool 'other'"),
        ({"id": "codex"}, "not installed"),
        ({"id": "hermes"}, "cannot be started"),
        ({"cwd": "project"}, "not a folder"),
        ({"args": ["a\0b"]}, "args"),
        ({"callerPid": stranger.pid}, "not `waggle launch`"),
    ]
    for fields, cause in refused:
        assert cause in waggle.post("/api/tools/launch", 400, **{"id": "claude-code"} | fields)["error"]
    assert desk.running() == [] and not any(desk.notes.iterdir())


def test_a_tool_that_ended_is_reaped_and_stays_known(desk):
    desk.install("claude", then="exit 3")
    pid = desk.launch()["pid"]

    eventually(lambda: not psutil.pid_exists(pid))

    assert desk.running() == []
    assert [desk.kill(pid), desk.kill(pid)] == ["already-dead"] * 2


@pytest.mark.parametrize(("first", "reason"), [(":", "sigterm-ok"), ("trap '' TERM", "sigkill-ok")])
def test_a_tool_is_stopped_with_its_children(desk, first, reason):
    desk.install("claude", first=first, then="sleep 600 & wait")
    pid = desk.launch()["pid"]
    (child,) = eventually(psutil.Process(pid).children)

    assert desk.kill(pid) == reason
    assert not is_alive(pid) and not is_alive(child.pid)


def test_waggle_never_signals_a_process_that_it_did_not_start(waggle, desk, stranger):
    assert desk.kill(stranger.pid, expect=404) == "not-tracked"
    assert "did not launch" in waggle.refusal("tools", "kill", stranger.pid)
    for body in ({}, {"pid": -1}, {"pid": 0}, {"pid": True}, {"pid": 2**70}):
        waggle.post("/api/tools/kill", 400, **body)

    desk.install("claude")
    desk.launch()
    waggle.kill_sidecar(signal.SIGTERM)
    with contextlib.closing(sqlite3.connect(waggle.waggle_home / "waggle.db")) as db, db:
        db.execute("UPDATE launches SET pid = ?", [stranger.pid])  # as if the pid had been given out again

    assert desk.running() == []
    assert desk.kill(stranger.pid) == "already-dead"
    assert stranger.poll() is None


def test_old_launches_are_forgotten_unless_they_still_run(tmp_path, stranger):
    launches, unused = Launches(Store(tmp_path / "store")), range(2**30, 2**30 + KEPT + 1)
    for pid in (stranger.pid, *unused):
        launches.track(pid, "codex", None)

    assert [process.pid for process in launches.running()] == [stranger.pid]
    assert [launches.kill(pid) for pid in unused[:2]] == ["not-tracked", "already-dead"]


def test_a_terminal_tool_takes_over_the_callers_terminal(waggle, desk):
    desk.install("codex", then='test -t 0 && test -t 1 && echo "Task?" && read task && exit $task')

    with waggle.terminal("launch", "codex", "exec", "--json", "--help") as terminal:
        terminal.expect_exact("Task?")
        assert desk.started_with(terminal.pid) == [str(waggle.project), waggle.workspace_id, "exec", "--json", "--help"]
        assert desk.running() == [terminal.pid]
        terminal.sendline("7")
        assert terminal.wait() == 7
    assert desk.running() == []


@pytest.mark.skipif(not psutil.LINUX, reason="elsewhere a desktop app is not looked for on PATH")
def test_a_desktop_app_is_detached_from_the_callers_terminal(waggle, desk):
    desk.install("claude-desktop")

    result = json.loads(waggle("launch", "--json", "claude-desktop", "--", "notes.md").stdout)

    assert (result["mode"], result["command"]) == ("detached", None)
    assert desk.started_with(result["pid"]) == [str(waggle.project), waggle.workspace_id, "notes.md"]
    assert os.getsid(result["pid"]) == result["pid"]


@pytest.mark.parametrize(("terminal", "mode"), [('shift $(($# - 1)); cd /; "$1" &', "window"), ("exit 1", "detached")])
def test_over_http_a_window_is_opened_if_one_can_be(waggle, desk, terminal, mode):
    waggle.env["DISPLAY"] = ":none"
    for name in ("gnome-terminal", "open"):
        script(waggle.bin / name, terminal)
    desk.install("claude")

    result = desk.launch(workspaceId=waggle.workspace_id, args=["a b"])

    assert result["mode"] == mode
    assert desk.started_with(result["pid"]) == [str(waggle.project), waggle.workspace_id, "a b"]
    assert desk.running() == [int(note.name) for note in desk.notes.iterdir()] == [result["pid"]]
    assert desk.kill(result["pid"]) == "sigterm-ok"
