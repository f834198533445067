import os

import psutil
import pytest

from support.chat_model import offered
from support.components import require
from support.mcp_client import mcp_session
from support.model_server import Call, Say
from support.user import eventually
from waggle.tools import sandbox

TOKEN = "ghp_" + "R8x2Kq9LmZ4vT7bNw1YcD5fHj3Ps6AeU0gVo"


def call(name, /, **arguments):
    return Call(name, arguments)


def decide(waggle, verdict):
    (approval,) = eventually(lambda: waggle.api.get("/api/approvals").json()["approvals"])
    waggle("approvals", verdict, approval["id"])
    return approval["text"]


def start(waggle, *options):
    return waggle.json("run", "Do it", "--executor", "persona:general-purpose", "--yes", "--detach", *options)


def test_reading_the_workspace(waggle, use):
    waggle.commit("Start", {"src/a.py": "one\r\nNeedle\r\nthree\r\n", ".gitignore": "built\n", "big": "word\n" * 9000})
    (waggle.project / "built").write_text("needle")
    (waggle.project / "src/a.py").write_text("one\nNeedle\nfour\n")

    read, listed, found, status, diff, log, big, wrong = use(
        call("read_file", path="src/a.py", start_line=2, max_lines=1),
        call("list_files", glob="**/*.py", path=None),
        call("search_files", text="needle"),
        call("git_status"),
        call("git_diff"),
        call("git_log"),
        call("read_file", path="big", max_lines=9000),
        call("read_file", file="src/a.py"),
    )

    assert read == "2\tNeedle\n[It has 3 lines; go on with start_line 3.]"
    assert (listed, found) == ("src/a.py", "src/a.py:2: Needle")
    assert " M src/a.py" in status and "+four" in diff and "Start" in log
    assert len(big) <= 24_000 and "go on with start_line" in big
    assert wrong.startswith("Error: ")


def test_file_tools_stay_inside_the_workspace(waggle, use):
    (outside := waggle.root / "outside").mkdir()
    (outside / "diary").write_text("my diary")
    (waggle.project / "link").symlink_to(outside / "diary")
    (waggle.project / "door").symlink_to(outside)
    (waggle.project / "loop").symlink_to("loop")
    os.mkfifo(waggle.project / "pipe")
    paths = [
        "../outside/diary",
        str(outside / "diary"),
        "link",
        "door/diary",
        "loop/../link",
        ".git/config",
        "pipe",
        "\0",
    ]

    *refused, found = use(
        *(call("read_file", path=path) for path in paths),
        call("list_files", path="door"),
        call("git_diff", revision=f"--output={outside}/made"),
        call("search_files", text="diary"),
    )

    assert all(text.startswith("Error: ") for text in refused), refused
    assert found == "No line matches." and not (outside / "made").exists()


def test_waggles_home_is_out_of_reach_even_inside_the_workspace(waggle, use):
    waggle.project = waggle.home
    (waggle.home / "notes.txt").write_text("base_url")

    read, found = use(call("read_file", path=".waggle/config.toml"), call("search_files", text="base_url"))

    assert "out of reach" in read and found == "notes.txt:1: base_url"


def test_the_model_never_sees_a_secret(waggle, model, use):
    waggle.commit("Oops", {"settings.py": f'github = "{TOKEN}"\n'})

    read, guessed, log = use(
        call("read_file", path="settings.py"), call("search_files", text=TOKEN[:6]), call("git_log", patch=True)
    )

    assert "[REDACTED]" in read and "[REDACTED]" in log and guessed == "No line matches."
    assert TOKEN not in model.received


def test_writing_needs_write_access_and_stays_in_the_worktree(waggle, model, use):
    (waggle.project / "door").symlink_to(waggle.root)
    waggle.commit("Start", {"a.txt": "one\r\ntwo\r\n", "key.py": f'github = "{TOKEN}"\n'})
    assert "You have no tool write_file" in use(call("write_file", path="b.txt", content="x"))[0]

    wrote, edited, *refused = use(
        call("write_file", path="new/b.txt", content="fresh"),
        call("edit_file", path="a.txt", old_text="one\ntwo", new_text="one\n2"),
        call("edit_file", path="a.txt", old_text="absent", new_text=""),
        call("write_file", path="key.py", content='github = "[REDACTED]"\n'),
        *(
            call("write_file", path=path, content="x")
            for path in (".git", "sub/.GIT/config", "door/escaped", str(waggle.project / "a.txt"))
        ),
        options=["--write"],
    )

    assert (wrote, edited) == ("Wrote new/b.txt.", "Edited a.txt.")
    assert all(text.startswith("Error: ") for text in refused), refused
    assert waggle.git("status", "--short") == "" and not (waggle.root / "escaped").exists()
    waggle("runs", "apply", "--yes")
    assert (waggle.project / "a.txt").read_bytes() == b"one\r\n2\r\n"
    assert (waggle.project / "new/b.txt").read_text() == "fresh"


def test_the_shell_is_confined_and_timed(waggle, model, use):
    require(not sandbox.obstacle(waggle.env), "there is no sandbox")
    waggle.configure(model.table(local=True) + "[agents]\nshell_seconds = 3")
    waggle.env["MY_SETTING"] = "of the user"

    variables, write, home, network, slow = use(
        call("shell", command="env"),
        call("shell", command="echo x > made"),
        call("shell", command=f"cat {waggle.waggle_home}/config.toml"),
        call("shell", command=f"bash -c 'echo > /dev/tcp/127.0.0.1/{model.server_port}'"),
        call("shell", command="sleep 600"),
        options=["--private"],
    )

    assert variables.endswith("[Exit code 0]") and "of the user" not in variables
    assert "Read-only" in write and "base_url" not in home and "refused" in network
    assert slow.endswith("[Ended after 3 s]")


def test_a_cancel_ends_the_shells_processes(waggle, model):
    require(not sandbox.obstacle(waggle.env), "there is no sandbox")
    model.play(call("shell", command="sleep 600"))
    start(waggle)
    sidecar = psutil.Process(waggle.json("status")["pid"])
    (sleeper,) = eventually(lambda: [each for each in sidecar.children(recursive=True) if _is_sleep(each)])

    waggle("runs", "cancel")

    assert not _is_sleep(sleeper)


def _is_sleep(process):
    try:
        return process.cmdline() == ["sleep", "600"]
    except psutil.Error:
        return False


@pytest.fixture
def no_sandbox(waggle):
    """As on a machine without bubblewrap, wherever this one has it."""
    (site := waggle.root / "site").mkdir()
    (site / "sitecustomize.py").write_text(
        "import sys\n"
        "def hook(event, args):\n"
        "    if event == 'subprocess.Popen' and str(args[0]).endswith('bwrap'):\n"
        "        raise PermissionError(13, 'Permission denied')\n"
        "sys.addaudithook(hook)\n"
    )
    waggle.env["PYTHONPATH"] = str(site)


def test_without_a_sandbox_each_command_needs_an_approval(waggle, no_sandbox, model):
    model.play(call("shell", command="echo x > denied"), call("shell", command="echo x > allowed"), Say())
    run = start(waggle)

    assert "no sandbox" in decide(waggle, "deny")
    assert "echo x > allowed" in decide(waggle, "allow")

    assert waggle.wait_for(run)["status"] == "completed"
    assert waggle.git("status", "--short") == "?? allowed"
    waggle.wait_for(start(waggle, "--private"))
    assert offered(model.requests[0]) - offered(model.requests[-1]) == {"shell", "fetch"}


def test_fetching_needs_leave_and_never_reaches_this_machine(waggle, model, elsewhere):
    by_name = f"http://localhost:{elsewhere.server_port}/"
    model.play(*(call("fetch", url=url) for url in (by_name, by_name, elsewhere.url, "file:///notes.txt")), Say())
    run = start(waggle)

    assert decide(waggle, "deny") == decide(waggle, "allow") == by_name
    waggle.wait_for(run)
    denied, named, numbered, file = model.requests[-1].tool_output.splitlines()
    assert "did not allow" in denied and "not a public" in named and "not a public" in numbered and "plain http" in file

    waggle.configure(model.table() + '[agents]\nfetch_allow = ["LocalHost"]')
    model.play(call("fetch", url=by_name), Say())
    waggle.wait_for(start(waggle))
    assert "not a public" in model.requests[-1].tool_output and not elsewhere.other_requests


def test_what_a_run_recalls_makes_it_and_all_it_leaves_as_sensitive(waggle, model, use):
    secret = waggle.remember("The merger partner is Osprey Ltd.", "--sensitivity", "private")

    recalled, _, _, fetched = use(
        call("recall", query="merger partner"),
        call("remember", text="Osprey signs in May."),
        call("search_files", text="Osprey"),
        call("fetch", url=model.url),
    )

    receipt = next(each for each in waggle.json("receipts")["receipts"] if each["path"] == "recall")
    assert "Osprey Ltd" in recalled and (receipt["frameIds"], receipt["runId"]) == ([secret], use.run["id"])
    assert "You have no tool fetch" in fetched
    assert waggle.found("Osprey signs", origin="agent", sensitivity="private", source="persona:general-purpose")
    assert waggle.found("scripted answer", kind="result", sensitivity="private")
    with mcp_session(waggle, "--tool", "codex") as session:
        assert "Osprey" not in session.call("signals")
    assert any("Osprey" in entry["content"] for entry in waggle.feed("tool:called"))


def test_recall_does_not_find_what_the_user_took_out(waggle, use):
    dropped = waggle.remember("The merger partner is Osprey Ltd.")
    waggle.remember("The merger closes in May.")

    (recalled,) = use(call("recall", query="merger partner"), options=["--drop", dropped])
    assert "closes in May" in recalled and "Osprey" not in recalled
    (recalled,) = use(call("recall", query="merger partner"), options=["--no-memory"])
    assert "without memory" in recalled


def test_recall_withholds_what_the_destination_may_not_have(waggle, model, use):
    waggle.configure(model.table())
    waggle.remember("The merger partner is Osprey Ltd.", "--sensitivity", "private")

    (recalled,) = use(call("recall", query="merger partner"))

    assert "withheld" in recalled and "Osprey" not in model.received
    assert use.run["sensitivity"] == "normal"
