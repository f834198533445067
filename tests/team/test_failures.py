"""PostgreSQL, two hubs and three sidecars, each killed in turn: nothing is lost, and nothing runs twice."""

import json
import signal
import subprocess

import psycopg
import pytest

from support.postgres import Postgres, programs
from support.teams import Hub
from support.user import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(300)]
LEASE = ("--lease", "3")
RUN = ("run", "Explain it", "--executor", "claude-code", "--yes")


@pytest.fixture
def postgres(tmp_path):
    server = Postgres(tmp_path, "fsync=off")  # No process that is killed loses what the kernel has.
    yield server
    server.stop()


@pytest.fixture
def hubs(postgres, tmp_path):
    started = [Hub(postgres, tmp_path, *LEASE) for _ in range(2)]
    yield [hub.ready() for hub in started]
    for hub in started:
        hub.kill()


def queue(member, prompt):
    return member.post(f"/api/workspaces/{member.workspace_id}/team/tasks", 201, prompt=prompt)["id"]


def tasks_started(*members):
    return sorted(start["message"].rpartition("\n")[2] for member in members for start in member.claude.starts)


def test_each_part_is_killed_in_turn(crowd, hubs, postgres):
    ana, ben, cy = members = crowd.team(hubs, "ana", "ben", "cy")
    for runner in (ben, cy):
        runner("team", "runner", "on", "--yes")
    notes, signals, tasks = [], [], {}

    def work(occasion):
        for number, member in enumerate(members):
            notes.append(text := f"Note {number} from {occasion}")
            (frame,) = member.post(
                "/api/memory/frames", 201, workspaceId=member.workspace_id, frames=[{"content": text}]
            )["frames"]
            member.api.put(f"/api/team/notes/{frame['id']}").raise_for_status()
            signals.append(topic := f"Signal {number} from {occasion}")
            content = {"topic": topic, "workspaceId": member.workspace_id}
            member.post(
                "/api/waggle-dance/signal", 201, type="broadcast", subtype="discovery", teamId="team", content=content
            )
        tasks[occasion] = queue(ana, f"Explain {occasion}")

    def heard(member):
        listed = member.api.get("/api/waggle-dance/signals", params={"subtype": "discovery"}).json()["signals"]
        return sorted(each["content"]["topic"] for each in listed)

    def settle():
        for member in members:
            member.api.post("/api/team/sync")
        eventually(
            lambda: all(each.team_notes() == sorted(notes) and heard(each) == sorted(signals) for each in members)
        )
        for task_id in tasks.values():
            ana.await_task(task_id, "completed")

    for name, part in {"the first hub": hubs[0], "the second hub": hubs[1], "the database": postgres}.items():
        work(f"before killing {name}")
        part.kill()
        work(f"without {name}")
        part.start()
        for hub in hubs:
            hub.ready()
        settle()
    for number, member in enumerate(members):
        for hub in hubs:
            hub.process.send_signal(signal.SIGSTOP)  # What it sends now is stored, and it never learns that.
        member("team", "tell", topic := f"In flight from {number}")
        signals.append(topic)
        member.kill_sidecar()
        for hub in hubs:
            hub.process.send_signal(signal.SIGCONT)
        work(f"after killing sidecar {number}")
        settle()

    assert tasks_started(ben, cy) == sorted(f"Explain {occasion}" for occasion in tasks)
    eventually(lambda: ana.json("team", "budget")["accounts"][0]["spentRuns"] == len(tasks))
    settle()
    export = ana("team", "audit").stdout
    handed_in = [
        record["id"] for line in export.splitlines()[:-1] if (record := json.loads(line)["record"]).get("link")
    ]
    assert sorted(handed_in) == sorted(each["id"] for member in members for each in member.json("receipts")["receipts"])
    assert ana.json("team", "audit", "verify", "-", stdin=export)["gaps"] == []


def test_a_task_whose_runner_loses_the_hub_before_starting_it_still_runs(crowd, hubs, postgres):
    (ana,) = crowd.team(hubs, "ana")
    ana("team", "runner", "on", "--yes")

    with psycopg.connect(postgres.url) as in_the_way:
        in_the_way.execute("LOCK TABLE charges")
        task_id = queue(ana, "Explain the outage")
        cut_off = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE relation = 'charges'::regclass AND NOT granted"
        eventually(lambda: postgres.rows(cut_off))

    assert ana.await_task(task_id, "completed")["attempt"] == 1
    assert tasks_started(ana) == ["Explain the outage"]
    eventually(lambda: ana.json("team", "budget")["accounts"][0]["spentRuns"] == 1)


def test_a_dead_runners_task_is_interrupted_until_a_person_says_otherwise(crowd, hubs):
    ana, ben, cy = crowd.team(hubs, "ana", "ben", "cy")
    ben.claude.behave("await_file('never')")
    ben("team", "runner", "on", "--yes")
    doomed = queue(ana, "Explain the doomed")
    eventually(lambda: ben.claude.starts)
    cy("team", "runner", "on", "--yes")

    hubs[1].kill()  # It granted the lease, so the other hub has to notice its end.
    ben.kill_sidecar()

    ana.await_task(doomed, "interrupted")
    ana.await_task(queue(ana, "Explain the next"), "completed")
    hubs[1].start()
    ben.wait_for_hub()
    assert ana.await_task(doomed, "interrupted")["attempt"] == 1
    assert tasks_started(ben, cy) == ["Explain the doomed", "Explain the next"]

    ben("team", "runner", "off")
    ana("team", "queue", "retry", doomed)
    done = ana.await_task(doomed, "completed")
    assert (done["attempt"], done["runner"]) == (2, "cy on laptop")


def test_offline_the_policy_holds_and_a_restored_database_is_followed(crowd, hubs, postgres):
    ana, ben = crowd.team(hubs, "ana", "ben")
    ana.set_policy('[[rules]]\nmembers = ["ben"]\ndeny = ["anthropic"]')
    ana("team", "budget", "set", "--member", "ana", "--usd", "100")
    ana.share("Before the backup")
    outdated, stale = ana.share("marker-outdated"), queue(ana, "Explain the backup")
    backup = subprocess.check_output([programs() / "pg_dump", "--format=custom", postgres.url], env={})
    ana.share("After the backup")
    ana("forget", outdated, "--yes")
    eventually(lambda: ben.team_notes() == ["After the backup", "Before the backup"])

    for part in hubs:
        part.kill()
    ben.kill_sidecar()
    ana.wait_for_hub(connected=False)
    assert "The team's policy denies anthropic" in ben(*RUN, expect=1).stderr
    assert "needs room in the team's budget" in ana.refusal(*RUN)
    assert "--force" in ben.refusal("team", "leave", "--yes")
    regretted, tightened = ana.share("marker-regretted"), ana.share("marker-tightened")
    ana.json("notes", "correct", ana.share("marker-misspelt"), "After the restore")
    ana("forget", regretted, "--yes")
    ana("notes", "set", tightened, "--sensitivity", "private")

    ana("policy", "allow", "team")
    ana.share("marker-confidential", "--sensitivity", "confidential")
    ana("policy", "reset", "team")
    assert ana.json("team", "queue", "cancel", queue(ana, "Explain marker-cancelled"))["status"] == "cancelled"

    restore = [programs() / "pg_restore", "--clean", "--if-exists", "--dbname", postgres.url]
    subprocess.run(restore, input=backup, env={}, check=True)
    hubs[0].command("restored")
    for part in hubs:
        part.start()
    for part, member in zip(hubs, (ana, ben), strict=True):
        part.ready()
        member("team", "sync")

    eventually(lambda: ben.team_notes() == ["After the backup", "After the restore", "Before the backup"])
    assert "After the backup" in postgres.dump() and ben.await_task(stale, "interrupted")
    assert "marker-" not in postgres.dump() and b"marker-" not in ben.stored_bytes()
    assert ana.claude.starts == []
    assert ana.json("team", "budget")["accounts"][0]["spentRuns"] == 0
