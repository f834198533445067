import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from support.user import eventually

EVERY_SECOND, YEARLY = "* * * * * *", "0 3 1 7 *"


@pytest.fixture(autouse=True)
def profile(waggle, puppet):
    """The key is in the login shell's profile and nowhere else."""
    waggle.env["SHELL"] = str(waggle.bin / "sh")
    path = waggle.home / ".profile"
    path.write_text("export ANTHROPIC_API_KEY=dummy\n")
    return path


def add(waggle, cron, *work):
    return waggle.json("schedule", "add", cron, *work, "--executor", "claude-code", "--yes")["id"]


def ticks(waggle, schedule_id, **having):
    found = waggle.api.get(f"/api/schedules/{schedule_id}").json()["schedule"]["ticks"]
    return [tick for tick in reversed(found) if having.items() <= tick.items()]


def test_a_schedule_is_confirmed_once_and_then_fires(waggle, puppet):
    added = waggle("schedule", "add", EVERY_SECOND, "answer:tick", "--executor", "claude-code", "--yes")
    schedule_id = added.stdout.strip()
    assert all(shown in added.stderr for shown in ("Claude Code", "anthropic", "your API key", "Every second"))

    first = eventually(lambda: ticks(waggle, schedule_id, status="completed")[1:])[0]

    assert waggle.json("workflow", "show", first["workflowId"])["result"] == "tick"
    assert waggle.json("schedule", "pause", schedule_id[:6])["nextTicks"] == []
    assert "paused" in waggle("schedule").stdout and "completed" in waggle("schedule", "show", schedule_id).stdout
    assert len(waggle.json("schedule", "resume", schedule_id)["nextTicks"]) == 5
    waggle("schedule", "remove", schedule_id)
    assert waggle.json("schedule") == {"schedules": []}


def test_what_cannot_be_scheduled(waggle, puppet, profile, flow):
    def refusal(cron, *more, **options):
        return waggle.refusal("schedule", "add", cron, "--executor", "claude-code", "--yes", *more, **options)

    assert "bad hour" in refusal("0 25 * * *", "review")
    assert "cron expression" in refusal("0 0 30 2 *", "review")
    assert "no time zone" in refusal(YEARLY, "review", "--tz", "../etc/passwd")
    assert "empty" in refusal(YEARLY, " ")
    assert "takes no verify" in refusal(YEARLY, "--workflow", flow(a="x"), "--verify", "true")
    assert "An agent cannot" in refusal(YEARLY, "review", env={"CLAUDECODE": "1"})
    waggle("schedule", "add", YEARLY, expect=2)
    profile.write_text("")
    assert "API key or a local model" in refusal(YEARLY, "review", env={"ANTHROPIC_API_KEY": "only-in-this-terminal"})
    assert waggle.json("schedule") == {"schedules": []}


def test_the_zone_decides_the_time(waggle):
    schedule = waggle.json("schedule", "add", YEARLY, "review it", "--tz", "asia/tokyo", "--yes")

    assert schedule["zone"] == "Asia/Tokyo" and schedule["nextTicks"][0].endswith("-06-30T18:00:00Z")
    assert "07-01 03:00:00 JST" in waggle("schedule").stdout


def test_a_tick_never_falls_back_on_the_subscription(waggle, puppet, profile):
    schedule_id = add(waggle, EVERY_SECOND, "answer:tick")
    profile.write_text("")

    eventually(lambda: [each for each in ticks(waggle, schedule_id, status="skipped") if "API key" in each["reason"]])

    assert waggle.feed("schedule:skipped")[0]["category"] == "alert"
    assert all("ANTHROPIC_API_KEY" in start["env"] for start in puppet.starts)


def test_the_feed_warns_before_a_tick_that_would_be_skipped(waggle, profile):
    soon = datetime.now(UTC) + timedelta(minutes=4)
    schedule_id = add(waggle, f"{soon.minute} {soon.hour} * * *", "answer:tick", "--tz", "UTC")
    waggle.kill_sidecar()
    profile.write_text("export ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL=http://127.0.0.1:9\n")

    warning = eventually(lambda: waggle.feed("schedule:unready"))[0]

    assert "destination of Claude Code has changed" in warning["content"] and ticks(waggle, schedule_id) == []
    assert "has changed" in waggle.refusal("schedule", "run", schedule_id)


def test_ticks_do_not_overlap_and_a_restart_is_recorded(waggle, puppet):
    schedule_id = add(waggle, EVERY_SECOND, "await:go answer:tick")
    eventually(lambda: puppet.starts and len(ticks(waggle, schedule_id, status="skipped")) >= 2)
    assert "running now" in waggle.refusal("schedule", "run", schedule_id)
    waggle("schedule", "pause", schedule_id)

    waggle.kill_sidecar()

    eventually(lambda: waggle.feed("schedule:interrupted"))
    assert ticks(waggle, schedule_id)[0]["status"] == "interrupted" and len(puppet.starts) == 1


def test_missed_ticks_are_recorded_and_skipped_or_caught_up_once(waggle, puppet):
    skipping, catching = add(waggle, YEARLY, "answer:skipping"), add(waggle, YEARLY, "answer:catching", "--catch-up")
    due = waggle.json("schedule", "show", skipping)["nextTicks"][0]
    waggle.kill_sidecar()
    with closing(sqlite3.connect(waggle.waggle_home / "waggle.db")) as db, db:  # The machine was off for two years.
        db.execute(
            "UPDATE schedules SET schedule = json_set(schedule, '$.nextAt', ?)", [f"{int(due[:4]) - 2}{due[4:]}"]
        )

    eventually(lambda: ticks(waggle, catching, status="completed", trigger="catch-up"))

    assert [(tick["status"], tick["count"]) for tick in ticks(waggle, skipping)] == [("missed", 2)]
    assert [tick["status"] for tick in ticks(waggle, catching)] == ["missed", "completed"]
    assert len(puppet.starts) == 1 and len(waggle.feed("schedule:missed")) == 2


def test_three_failures_in_a_row_pause_it_and_limits_do_not_count(waggle, puppet):
    schedule_id = add(waggle, YEARLY, "review it")

    def after(behaviour):
        puppet.behave(behaviour)
        waggle("schedule", "run", schedule_id, expect=int(behaviour != "finish()"))
        return waggle.api.get(f"/api/schedules/{schedule_id}").json()["schedule"]

    assert [after(each)["failures"] for each in ("sys.exit(3)", "finish()", "sys.exit(3)", "sys.exit(3)")] == [
        1,
        0,
        1,
        2,
    ]
    limited = after("hit_limit()")
    assert (limited["status"], limited["failures"], limited["ticks"][0]["status"]) == ("active", 2, "limited")
    waggle("executors", "reset", "claude-code")
    assert after("sys.exit(3)")["status"] == "paused"
    assert "3 times in a row" in waggle.feed("schedule:paused")[0]["content"]


def test_each_tick_of_a_writing_workflow_has_its_own_worktree(waggle, puppet, flow):
    path = flow(
        a={"task": "write:a.txt answer:ok", "access": "workspace-write"}, b={"task": "read:a.txt", "dependsOn": "a"}
    )
    schedule_id = add(waggle, YEARLY, "--workflow", path, "--write")
    path.unlink()

    for _ in range(2):
        assert "written" in waggle("schedule", "run", schedule_id).stdout

    assert len({start["cwd"] for start in puppet.starts}) == 2


def test_a_purge_leaves_nothing_behind(waggle, flow):
    waggle("schedule", "run", add(waggle, YEARLY, "answer:zeppelin"))
    waggle("workflow", "run", flow(a="answer:zeppelin"), "--dry-run")

    waggle("purge", "--yes")

    with closing(sqlite3.connect(waggle.waggle_home / "waggle.db")) as db:
        tables = ("charters", "workflows", "schedules", "ticks")
        assert [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables] == [[], [], [], []]
    assert b"zeppelin" not in waggle.stored_bytes()
