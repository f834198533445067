"""What runs record and what routing makes of it, through the front door."""

import json
import sqlite3
from contextlib import closing

import pytest

from support.chat_model import ChatModel
from support.outcomes import add_past, rated
from support.scene import start
from support.writing import act
from waggle.runs.outcomes import EVERYWHERE, Outcomes
from waggle.store import Store
from waggle.store.schema import APPLICATION_ID, MIGRATIONS

TASK = "fix the billing export"
RIVAL = "persona:coder"


@pytest.fixture
def rival(waggle):
    with ChatModel() as model:
        waggle.configure(model.table())
        yield model


def run(waggle, **fields):
    return waggle.wait_for(start(waggle, TASK, **fields))


def write(waggle, claude, script="echo x >> a.txt", **fields):
    act(claude, script)
    return run(waggle, access="workspace-write", **fields)


def go_on(waggle, earlier, **follow_up):
    proposal = waggle.post(f"/api/runs/{earlier['id']}/continuation", **follow_up)
    return waggle.wait_for(waggle.confirm(proposal, allowWrite=True)["run"])


def do(waggle, action, run, **body):
    waggle.post(f"/api/runs/{run['id']}/{action}", **body)
    return run


def label(waggle, run):
    found = waggle.api.get(f"/api/runs/{run['id']}").json()["run"]["label"]
    return found and (found["good"], found["source"])


def test_labels_follow_what_the_user_does_and_an_older_store_gets_the_same(waggle, claude):
    waggle.commit("Start")
    unjudged = waggle.wait_for(waggle.confirm(waggle.propose(TASK))["run"])
    first = write(waggle, claude, verify="exit 1")
    second = do(waggle, "apply", go_on(waggle, first, message="fix the other export too"))
    discarded = do(waggle, "discard", write(waggle, claude, verify="true"))
    empty = do(waggle, "discard", write(waggle, claude, "true"))
    mistyped = write(waggle, claude, verify="no-such-verifier")
    before_limit = write(waggle, claude)
    claude.behave("hit_limit()")
    limited = do(waggle, "discard", go_on(waggle, before_limit))

    assert "does not count" in waggle("runs", "rate", limited["id"], "bad").stdout
    assert [label(waggle, each) for each in (unjudged, empty, mistyped, before_limit, limited)] == [None] * 5
    assert [label(waggle, each) for each in (first, second)] == [(False, "verifier"), (True, "changes")]
    assert label(waggle, do(waggle, "rating", discarded, rating="good")) == (True, "rating")
    assert waggle.json("runs", "rate", discarded["id"], "none")["label"] == {"good": False, "source": "changes"}
    listed = {each["id"]: each for each in waggle.api.get("/api/runs").json()["runs"]}
    assert [listed[each["id"]]["correction"] for each in (first, before_limit, second)] == ["follow_up", "retry", None]
    assert listed[first["id"]]["label"] == {"good": False, "source": "verifier"}
    (stats,) = waggle.json("stats")["stats"]
    assert [stats[name] for name in ("runs", "completed", "labelled", "corrected", "overridden")] == [8, 7, 3, 2, 0]
    assert stats["success"]["good"] == 1 and stats["latencyMs"]["median"] > 0

    # An older store did not note that a discarded worktree was empty.
    sql = "SELECT run_id, status, correction, good, ended_at / 1e6 FROM outcomes WHERE run_id != ? ORDER BY 1"
    live, migrated = Store(waggle.waggle_home / "waggle.db"), Store(as_before_outcomes(waggle))
    assert [tuple(row) for row in migrated.rows(sql, empty["id"])] == [
        (*row[:-1], pytest.approx(row[-1], abs=0.002)) for row in live.rows(sql, empty["id"])
    ]
    assert Outcomes(migrated).totals(EVERYWHERE)[0].runs == 8
    stored = json.loads(migrated.value("SELECT run FROM runs WHERE id = ?", unjudged["id"]))
    assert (stored["recommendedId"], stored["overridden"]) == ("claude-code", False)


def as_before_outcomes(waggle):
    path = waggle.root / "older.db"
    added = ("recommendedId", "overridden", "fate", "correction", "startedAt", "latencyMs", "label")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("".join(each.read_text() for each in MIGRATIONS[:11]))
        db.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 11")
        db.execute("ATTACH ? AS live", (str(waggle.waggle_home / "waggle.db"),))
        for table in ("proposals", "runs", "run_events", "worktrees"):
            columns = ", ".join(row[1] for row in db.execute(f"PRAGMA main.table_info({table})"))
            db.execute(f"INSERT INTO {table} SELECT {columns} FROM live.{table}")
        db.execute(f"UPDATE runs SET run = json_remove(run, {', '.join(repr(f'$.{name}') for name in added)})")
    return path


def test_the_thirtieth_label_changes_the_advice_and_the_card_says_why(waggle, claude, rival):
    first = run(waggle)
    add_past(waggle, first, rated("claude-code", 20, 20) + rated(RIVAL, 27, 2))
    add_past(waggle, first, rated(RIVAL, 0, 50, category="review"))
    proposal = waggle.propose(TASK)
    assert proposal["selected"]["id"] == "claude-code"

    tried = waggle.wait_for(waggle.confirm(proposal, executorId=RIVAL)["run"])
    assert (tried["recommendedId"], tried["overridden"], first["overridden"]) == ("claude-code", True, False)
    assert waggle.propose(TASK)["selected"]["id"] == "claude-code"
    do(waggle, "rating", tried, rating="good")

    card = waggle("propose", TASK).stdout
    assert "Results put it ahead of Claude Code for coding work. Verified results: Coder persona 28 of 30 good" in card
    assert "fit moved from 0.7 to 0.9" in card
    why = waggle("runs", "why", tried["id"]).stdout
    assert f"Ran on     {RIVAL}\nDecided    Claude Code" in why
    assert all(text in why for text in ("27 of 29 good, too few", "give the same decision", "Today      Coder persona"))
    assert [row.split()[:3] for row in waggle("stats").stdout.splitlines()[1:4]] == [
        ["coding", "claude-code", "41"],
        ["coding", RIVAL, "30"],
        ["review", RIVAL, "50"],
    ]
    do(waggle, "rating", tried, rating=None)
    assert waggle.propose(TASK)["selected"]["id"] == "claude-code"


def test_a_decision_outlives_forgetting_and_keeps_its_own_rules(waggle, claude):
    note = waggle.remember("The billing export rounds like a walrus", "--kind", "constraint")
    done = run(waggle)
    assert done["frameIds"] == [note]
    waggle.api.delete(f"/api/memory/frames/{note}").raise_for_status()
    path, store = f"/api/runs/{done['id']}/why", Store(waggle.waggle_home / "waggle.db")

    why = waggle.api.get(path).json()

    assert why["reproduced"] and why["recomputed"] == why["decision"]
    assert "walrus" not in json.dumps(why) and "billing export" not in json.dumps(why)
    store.change("UPDATE decisions SET inputs = json_set(inputs, '$.rules.weights.taskFit', 0.1)")
    altered = waggle.api.get(path).json()
    assert not altered["reproduced"] and altered["today"] == why["decision"]
    assert "another decision" in waggle("runs", "why").stdout


def test_an_agent_gets_the_advice_without_the_evidence_and_a_purge_unlearns(waggle, claude, rival):
    headers = {"Authorization": f"Bearer {waggle('token', env={'CLAUDECODE': '1'}).stdout.strip()}"}

    def as_agent(path, **body):
        return waggle.api.post(path, headers=headers, json=body).json()

    first, secret = run(waggle), waggle.repository("secret")
    ask = {"workspaceId": waggle.workspace_id, "prompt": TASK}
    before, elsewhere = as_agent("/api/route-proposals", **ask), {"workspace_id": waggle.open_workspace(secret)}
    add_past(waggle, first, rated("claude-code", 20, 20, **elsewhere) + rated(RIVAL, 37, 3, **elsewhere))

    after = as_agent("/api/route-proposals", **ask)
    answer = as_agent(
        "/api/waggle-dance/signal", type="request", subtype="model_recommendation", content={"query": TASK}
    )

    assert after["selected"]["id"] == RIVAL and f"{RIVAL}: " in json.dumps(answer)
    assert {each["id"]: each for each in after["scores"]} == {each["id"]: each for each in before["scores"]}
    assert "of 40" not in json.dumps([after, answer])
    why = f"/api/route-proposals/{after['routeDecisionId']}/why"
    assert "37 of 40" in waggle.api.get(why).text
    assert [waggle.api.get(path, headers=headers).status_code for path in (why, "/api/stats")] == [403, 403]
    narrowed = [{}, {"workspaceId": waggle.workspace_id}, {"days": 10**12}]
    assert [len(waggle.api.get("/api/stats", params=each).json()["stats"]) for each in narrowed] == [2, 1, 2]
    assert waggle.api.get("/api/stats", params={"days": 0}).status_code == 400

    waggle("purge", "--yes", cwd=secret)
    assert waggle.propose(TASK)["selected"]["id"] == "claude-code"
    assert waggle.api.get(why).json()["reproduced"]
    waggle("purge", "--yes")
    assert (waggle.api.get(why).status_code, waggle.api.get("/api/stats").json()["stats"]) == (404, [])
