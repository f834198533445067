"""Stalls, the queue, limits and follow-ups."""

import pytest

from support.user import eventually

TASK = ("run", "fix the exporter", "--yes")
LIMITED_ONCE = "finish('Resumed.') if resumed else hit_limit(time.time() + {})"


def restrictions(start):
    return [each for each in start["argv"] if not each.startswith("--resume") and "waggle-run-" not in each]


def test_retries_are_not_progress(waggle, claude):
    waggle.configure("runs.stall_seconds = 2")
    claude.behave("""
        while True:
            emit(type="system", subtype="api_retry", attempt=1, error="server_error", error_status=500)
            time.sleep(0.2)
    """)
    assert waggle.json(*TASK, expect=1)["failure"]["kind"] == "stalled"
    assert "No progress for" in waggle("runs", "logs").stdout


def test_a_slow_run_that_makes_progress_is_not_a_stall(waggle, claude):
    waggle.configure("runs.stall_seconds = 3")
    claude.behave("""
        for _ in range(20):
            emit(type="stream_event", event=dict(type="content_block_delta", delta=dict(type="text_delta", text="a")))
            time.sleep(0.2)
        finish()
    """)
    assert waggle.json(*TASK)["status"] == "completed"


def test_a_tool_that_gives_its_result_and_hangs_keeps_the_result(waggle, claude):
    claude.behave("finish('It is done.'); time.sleep(600)")
    assert waggle(*TASK).stdout == "It is done.\n"


def test_runs_past_the_limit_wait_their_turn_in_order(waggle, claude):
    waggle.configure("runs.at_once = 2")
    claude.behave("await_file(message.split()[-1]); finish()")
    runs = [waggle.confirm(waggle.propose(f"fix number{number}"))["run"] for number in range(5)]

    def statuses():
        return [run["status"] for run in reversed(waggle.api.get("/api/runs").json()["runs"])]

    eventually(lambda: statuses() == ["running", "running", "queued", "queued", "queued"])
    waggle("runs", "cancel", runs[2]["id"])
    (waggle.root / "number0").touch()
    eventually(lambda: statuses() == ["completed", "running", "cancelled", "running", "queued"])
    waggle.kill_sidecar()
    assert statuses() == ["completed", "interrupted", "cancelled", "interrupted", "interrupted"]
    assert not any("number2" in start["message"] or "number4" in start["message"] for start in claude.starts)


def test_a_wait_survives_a_restart_and_resumes_the_same_session_once(waggle, claude):
    claude.behave(LIMITED_ONCE.format(6))
    assert "waggle runs wait" in waggle(*TASK, "--model", "small", expect=1).stderr
    limited = waggle.json("runs", "show")

    waiting = waggle.json("runs", "wait")
    assert "already going on" in waggle.refusal("runs", "wait", limited["id"])
    waggle.kill_sidecar()

    run = waggle.wait_for(waiting)
    assert (waiting["status"], waiting["resumesAt"]) == ("waiting_for_limit", limited["failure"]["resetsAt"])
    assert (run["status"], run["result"], run["sessionId"]) == ("completed", "Resumed.", limited["sessionId"])
    first, second = claude.starts
    assert restrictions(first) == restrictions(second)


def test_a_wait_stops_when_the_billing_route_has_changed(waggle, claude):
    claude.behave(LIMITED_ONCE.format(4))
    waggle(*TASK, expect=1)
    waiting = waggle.json("runs", "wait")
    waggle.kill_sidecar()
    waggle.env["ANTHROPIC_API_KEY"] = "dummy"

    run = waggle.wait_for(waiting)

    assert "billing route" in run["failure"]["message"]
    assert len(claude.starts) == 1


@pytest.mark.parametrize("ending", [("runs", "cancel"), ("runs", "resume", "LIMITED", "--yes")])
def test_a_wait_ends_when_it_is_cancelled_or_overtaken(waggle, claude, ending):
    claude.behave(LIMITED_ONCE.format(3600))
    limited = waggle.json(*TASK, expect=1)
    waiting = waggle.json("runs", "wait")
    waggle("executors", "reset", "claude-code")

    waggle(*(limited["id"] if word == "LIMITED" else word for word in ending))

    assert waggle.wait_for(waiting)["status"] == "cancelled"


def test_no_reset_time_is_invented(waggle, claude):
    claude.behave("hit_limit()")
    assert "gave no reset time" in waggle(*TASK, expect=1).stderr
    assert "no reset time" in waggle.refusal("runs", "wait")
    assert "hit its limit" in waggle.propose("fix the exporter")["rejected"][0]["reason"]


def test_a_follow_up_resumes_the_session_and_inherits_its_sensitivity(waggle, claude):
    waggle("policy", "allow", "anthropic")
    waggle.remember("The exporter serves Aardvark", "--sensitivity", "confidential")
    first = waggle.json(*TASK)

    second = waggle.json("runs", "resume", "and now the importer", "--yes")

    assert (second["continues"], second["sessionId"]) == (first["id"], first["sessionId"])
    assert second["sensitivity"] == "confidential"
    assert claude.starts[1]["message"].endswith("and now the importer")

    waggle("policy", "reset", "anthropic")
    third = waggle.json("runs", "resume", "once more", "--yes")
    assert third["sessionId"] != first["sessionId"]
    assert "Aardvark" not in claude.starts[2]["message"]


@pytest.mark.parametrize(("model", "basis"), [("claude-opus-4-1", "API-equivalent estimate"), ("home-made", "Unknown")])
def test_cost_is_a_labelled_estimate_or_unknown(waggle, claude, model, basis):
    claude.behave(f"""
        emit(type="assistant", message=dict(model={model!r}, content=[]))
        usage = dict(input_tokens=1000, output_tokens=100)
        emit(type="result", is_error=False, terminal_reason="completed", result="Done.", usage=usage)
    """)
    waggle(*TASK)
    eventually(lambda: basis in waggle.json("runs", "show")["cost"]["basis"])
    assert waggle.json("runs", "show")["cost"]["usd"] == (None if basis == "Unknown" else pytest.approx(0.0225))
