"""Run states are true, and no process outlives its run."""

import json
import signal

import pytest

from support.user import eventually, is_alive

TASK = "fix the billing export"
TOKEN = "ghp_" + "Zq81LmNx7TbV4cRw" * 2 + "9KdE"
SPAWN = """
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
orphan = subprocess.check_output(["sh", "-c", "sleep 600 >/dev/null & echo $!"], start_new_session=True)
note("pids", [os.getpid(), child.pid, int(orphan)])
say("Working.")
"""
STUBBORN = SPAWN + "time.sleep(600)"


def start_stubborn(waggle, claude, *options):
    claude.behave(STUBBORN)
    command = waggle.start("run", TASK, "--yes", "--json", *options)
    return command, eventually(lambda: claude.noted("pids"))


@pytest.mark.parametrize(
    ("end", "status"),
    [
        (lambda waggle, command: waggle("runs", "cancel"), "cancelled"),
        (lambda waggle, command: command.send_signal(signal.SIGINT), "cancelled"),
        (lambda waggle, command: waggle("down"), "interrupted"),
    ],
)
def test_ending_a_run_ends_its_whole_tree(waggle, claude, end, status):
    command, pids = start_stubborn(waggle, claude)

    end(waggle, command)

    run = json.loads(command.communicate()[0])
    assert (command.returncode, run["status"], run["result"], run["noteId"]) == (1, status, None, None)
    assert not any(map(is_alive, pids))


def test_a_time_out_ends_the_whole_tree(waggle, claude):
    command, pids = start_stubborn(waggle, claude, "--timeout", 3)
    run = json.loads(command.communicate()[0])
    assert (run["status"], run["failure"]["kind"]) == ("failed", "timeout")
    assert not any(map(is_alive, pids))


def test_a_run_does_not_outlive_a_killed_sidecar(waggle, claude):
    command, pids = start_stubborn(waggle, claude)

    waggle.kill_sidecar()

    assert "The sidecar stopped" in command.communicate()[1]
    eventually(lambda: not any(map(is_alive, pids)))
    assert waggle.json("runs", "show")["status"] == "interrupted"
    assert len(claude.starts) == 1


def test_what_a_finished_tool_leaves_behind_is_ended(waggle, claude):
    claude.behave(SPAWN + "finish()")
    assert waggle.json("run", TASK, "--yes")["status"] == "completed"
    assert not any(map(is_alive, claude.noted("pids")))
    assert "already ended" in waggle.refusal("runs", "cancel")


@pytest.mark.parametrize(
    ("behaviour", "kind"),
    [
        ("say('All done, everything works!')", "bad_output"),
        ("print('Success')", "bad_output"),
        ("finish(); sys.exit(3)", "crashed"),
        ("os.kill(os.getpid(), 9)", "crashed"),
        ("while True: sys.stdout.write('x' * 2**20)", "bad_output"),
    ],
)
def test_exit_0_is_not_success_and_unknown_output_fails_closed(waggle, claude, behaviour, kind):
    claude.behave(behaviour)
    run = waggle.json("run", TASK, "--yes", expect=1)
    assert (run["status"], run["failure"]["kind"], run["result"], run["noteId"]) == ("failed", kind, None, None)


def test_an_answer_that_talks_of_errors_is_still_an_answer(waggle, claude):
    claude.behave("finish('API Error: 429 rate limit; 401 Unauthorized')")
    assert waggle.json("run", TASK, "--yes")["status"] == "completed"


def test_huge_lines_arrive_whole_and_the_log_stays_bounded(waggle, claude):
    claude.behave("""
        sys.stderr.write("noise " * 2**20)
        for _ in range(600):
            say("chatter " * 2500)
        finish("word " * 1_000_000)
    """)

    answer = waggle("run", TASK, "--yes").stdout

    assert answer.strip() == ("word " * 1_000_000).strip()
    events = waggle.json("runs", "logs")["events"]
    assert "log is full" in events[-1]["text"]
    assert sum(len(event.get("text", "")) for event in events) < 4_100_000


def test_secrets_in_output_are_never_stored(waggle, claude):
    claude.behave(f"say('found {TOKEN}'); finish('use {TOKEN}')")
    assert waggle("run", f"{TASK} with {TOKEN}", "--yes").stdout == "use [REDACTED]\n"
    claude.behave(f"sys.exit('died holding {TOKEN}')")
    waggle("run", TASK, "--yes", expect=1)

    assert TOKEN not in claude.starts[0]["message"]
    assert TOKEN[4:].encode() not in waggle.stored_bytes()


def test_the_result_becomes_a_note_and_the_brief_does_not(waggle, claude):
    waggle.remember("The billing export uses zeppelins")
    claude.behave("finish('It rounds twice. ' + message.split('## Memory evidence')[1].split('# Task')[0])")

    run = waggle.json("run", TASK, "--yes")

    (note,) = waggle.json("recall", "rounds twice")["results"]
    assert "zeppelins" in run["result"]
    assert (note["id"], note["kind"], note["content"]) == (
        run["noteId"],
        "result",
        f"Task: {TASK}\nResult: It rounds twice.",
    )


def test_a_detached_run_can_be_followed_and_resumed_from_an_event(waggle, claude):
    claude.behave("say('one'); say('two'); finish('three')")
    run = waggle.json("run", TASK, "--yes", "--detach")

    followed = waggle("runs", "logs", "--follow", run["id"][:6]).stdout
    resumed = waggle.api.get(f"/api/runs/{run['id']}/events", headers={"Last-Event-ID": "2"}).text

    assert followed.splitlines()[:4] == ["Started with stand-in.", "one", "two", "three"]
    names = [line for line in resumed.splitlines() if line.startswith(("id:", "event:"))]
    assert names == ["event: connected", "id: 3", "event: progress", "id: 4", "event: progress", "event: end"]


def test_a_newer_version_runs_with_a_notice_and_an_older_one_does_not(waggle, claude):
    claude.install("9.0.0")
    assert "9.0.0" in " ".join(waggle.json("propose", TASK)["notices"])
    assert waggle.json("run", TASK, "--yes")["toolVersion"] == "9.0.0"

    claude.install("1.0.0")
    assert "1.0.0" in waggle.json("propose", TASK)["rejected"][0]["reason"]
