from concurrent.futures import ThreadPoolExecutor

from support.user import eventually

IN_CLAUDE = {"CLAUDECODE": "1"}


def test_one_command_stops_it_all_but_what_a_person_confirmed(waggle, puppet, chores):
    chores.rule(maxDepth=10)
    confirmed = waggle.confirm(waggle.propose("Review the code await"))["run"]
    schedule_id = chores.schedule("Summarize the news await")
    chores.delegate("Review the code await")
    eventually(lambda: len(puppet.starts) == 3)

    def keep_asking(asker):
        tasks = (f"Review the code of part {asker}.{number} await" for number in range(1000))
        assert any("is stopped" in chores.delegate(task) for task in tasks)

    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_asking, asker) for asker in range(3)]
        eventually(lambda: chores.used()[0] > 3)
        cancelled = waggle.post("/api/auto/stop")["cancelledRunIds"]
        for asker in askers:
            asker.result()

    statuses = {run["id"]: run["status"] for run in chores.runs()}
    assert statuses == {confirmed["id"]: "running"} | dict.fromkeys(cancelled, "cancelled")
    assert len(chores.ticks(schedule_id, "cancelled")) == 1
    eventually(lambda: "is stopped" in (chores.ticks(schedule_id, "skipped") or [{"reason": ""}])[0]["reason"])
    assert "Start again" in waggle.api.get(f"/page/w/{waggle.workspace_id}/home").text
    assert "agent cannot" in waggle.refusal("auto", "start", env=IN_CLAUDE)

    (waggle.root / "go").touch()
    waggle("auto", "start")
    assert "has started" in chores.delegate("Review the code")
    assert "is stopped" in waggle("auto", "stop").stdout and "is stopped" in chores.delegate("Review the code")


def test_a_stop_needs_no_sidecar_and_lasts(waggle, puppet, chores):
    chores.rule()
    steps = '{"name": "n", "steps": [{"name": "a", "task": "Summarize the news await", "executor": "claude-code"}]}'
    proposal = waggle.post("/api/schedule-proposals", workspaceId=waggle.workspace_id, source=steps, cron="* * * * * *")
    assert "from a file" in waggle.post(f"/api/schedule-proposals/{proposal['id']}/auto")["reason"]
    schedule_id = waggle.post(f"/api/schedule-proposals/{proposal['id']}/confirm", 201)["schedule"]["id"]
    eventually(lambda: puppet.starts)
    waggle.kill_sidecar()

    waggle("auto", "stop")

    assert not (waggle.waggle_home / "sidecar.json").exists()
    assert "is stopped" in chores.delegate("Review the code")
    eventually(lambda: chores.ticks(schedule_id, "cancelled"))  # It would have been resumed.
    assert len(puppet.starts) == 1


def test_a_schedule_within_a_rule_needs_no_click_and_keeps_to_its_cap(waggle, puppet, chores):
    rule_id = chores.rule(dailyCap=2, delegations=False)
    added = waggle.json("schedule", "add", "0 3 1 7 *", "Review the code")
    assert added["ruleId"] == rule_id
    confirmed = chores.schedule("Review the code")

    eventually(lambda: [tick for tick in chores.ticks(confirmed, "skipped") if "daily cap" in tick["reason"]][1:])

    assert [run["startedBy"] for run in chores.runs()] == [{"kind": "auto", "id": rule_id}] * 2
    assert len(waggle.feed("schedule:skipped")) == 1 and "daily cap" in chores.offer("Review the code")["reason"]

    proposal = waggle.post(
        "/api/schedule-proposals", workspaceId=waggle.workspace_id, prompt="Review the code", cron="* * * * * *"
    )
    by_rule = waggle.post(f"/api/schedule-proposals/{proposal['id']}/auto")["schedule"]["id"]
    waggle.api.delete(f"/api/auto/rules/{rule_id}")

    eventually(lambda: [tick for tick in chores.ticks(by_rule, "skipped") if "is gone" in tick["reason"]])
    eventually(lambda: len(chores.ticks(confirmed, "completed")) > 2)
    assert chores.ticks(by_rule, "completed") == []
