"""The shared queue."""

import pytest

from support.user import eventually

pytestmark = pytest.mark.real


def test_a_runner_answers_from_the_teams_notes_alone_on_the_authors_budget(crowd, hubs):
    ana, ben = crowd.team(hubs, "ana", "ben")
    ana.share("The walrus cache is flushed nightly", "--kind", "constraint")
    ben.remember("The walrus cache holds marker-unshared", "--kind", "constraint")
    ben.commit("Instruct", {"CLAUDE.md": "Be terse."})
    (ben.project / "CLAUDE.local.md").write_text("My sandbox is marker-local")
    eventually(ben.team_notes)
    ben.claude.behave('finish("Nightly; ask ada@example.com.")')
    writing = ana.json("team", "queue", "add", "Rewrite the cache", "--write")["id"]
    elsewhere = ana.json("team", "queue", "add", "Review the cache", "--executor", "codex")["id"]
    assert "pass --yes" in ben.refusal("team", "runner", "on")
    ben("team", "runner", "on", "--yes")

    answer = ana("team", "queue", "add", "When is the walrus cache flushed?", "--wait").stdout

    assert answer == "Nightly; ask [EMAIL].\n"
    (start,) = ben.claude.starts
    assert "flushed nightly" in start["message"] and "marker-" not in start["message"]
    assert "Be terse." in start["message"]
    assert [each["reviewed"] for each in ben.found("nightly", kind="result")] == [False]
    assert [ana.task(each)["status"] for each in (writing, elsewhere)] == ["queued", "queued"]
    assert [each["runId"] for each in ben.json("receipts", "--to", "team")["receipts"]] == [
        ben.json("runs", "show")["id"]
    ]
    assert [each["spentRuns"] for each in ana.json("team", "budget")["accounts"]] == [1, 1, 0]
    assert [each["result"] for each in ana.json("team", "ask", "nightly")["relatedTasks"]] == [answer.strip()]

    ben.claude.behave('open("cache.txt", "w").write("new"); finish()')
    ben("team", "runner", "on", "--write", "--yes")
    assert "Its changes wait on the runner" in ana.await_task(writing, "completed")["result"]
    assert not (ben.project / "cache.txt").exists() and "cache.txt" in ben("runs", "diff").stdout


def test_a_task_is_held_to_its_authors_limits_and_can_be_cancelled(crowd, hubs):
    ana, ben = crowd.team(hubs, "ana", "ben")
    ana.set_policy('[[rules]]\nmembers = ["ben"]\ndeny = ["anthropic"]')
    ana.claude.behave("await_file('never')")
    ana("team", "runner", "on", "--yes")

    task = ben.json("team", "queue", "add", "Explain the cache", "--wait", expect=1)
    assert (task["status"], ana.claude.starts) == ("failed", [])
    assert "The team's policy denies anthropic" in task["result"]

    ana.set_policy("")
    ben("team", "queue", "retry", task["id"][:8])
    eventually(lambda: ana.claude.starts)
    assert "this works on one that is interrupted" in ben.refusal("team", "queue", "retry", task["id"])
    ben("team", "queue", "cancel", task["id"])
    eventually(lambda: ana.json("runs", "show")["status"] == "cancelled")

    ben("team", "queue", "retry", task["id"])
    eventually(lambda: len(ana.claude.starts) == 2)
    waiting = ben.json("team", "queue", "add", "Explain the index")["id"]
    ana("auto", "stop")
    assert ben.await_task(task["id"], "cancelled")["result"] == "The run was cancelled."
    assert ben.task(waiting)["status"] == "queued"
    ana("auto", "start")
    ben.await_task(waiting, "running")
    ana("team", "role", "ben", "admin")
    ben("team", "remove", "ana", "--yes")
    eventually(lambda: ana.json("runs", "show")["status"] == "cancelled")


def test_a_subscription_runs_nobody_elses_tasks(crowd, hubs):
    (ana,) = crowd.team(hubs, "ana")
    ana("team", "runner", "on", "--yes")
    ana.kill_sidecar()
    del ana.env["ANTHROPIC_API_KEY"]

    assert "needs an API key or a local model" in ana.refusal("team", "runner", "on", "--yes")
    assert ana.api.get(f"/api/workspaces/{ana.workspace_id}/team/executors").json() == {"executors": {}}
