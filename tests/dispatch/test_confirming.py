import hashlib
import shlex
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.user import WAGGLE

TASK = "fix the billing export"
TOKEN = "ghp_" + "Zq81LmNx7TbV4cRw" * 2 + "9KdE"


def test_confirming_sends_exactly_what_was_shown_and_never_searches_again(waggle, claude):
    shown = waggle.remember("The billing export runs at night")
    waggle.commit("Start", {"CLAUDE.md": "Use tabs."})
    proposal = waggle.propose(TASK)
    preview = waggle.post(f"/api/route-proposals/{proposal['routeDecisionId']}/preview")
    waggle.remember("The billing export is new and even more relevant")
    (waggle.project / "CLAUDE.md").write_text("Changed since.")

    run = waggle.wait_for(waggle.confirm(proposal)["run"])

    (start,) = claude.starts
    assert start["message"] == preview["message"]
    assert start["message"].startswith(proposal["brief"])
    assert proposal["egress"]["instructions"] == [{"path": str(waggle.project / "CLAUDE.md"), "text": "Use tabs."}]
    assert "Use tabs." in start["message"]
    brief_hash = hashlib.sha256(proposal["brief"].encode()).hexdigest()
    (receipt,) = waggle.json("receipts")["receipts"]
    assert (proposal["briefHash"], run["briefHash"], receipt["hash"]) == (brief_hash,) * 3
    assert (run["frameIds"], receipt["frameIds"], receipt["destination"]) == ([shown], [shown], "anthropic")
    assert proposal["brief"] in waggle("receipts", "show", receipt["id"][:8]).stdout


def test_a_proposal_works_once_however_many_race(waggle, claude):
    path = f"/api/route-proposals/{waggle.propose(TASK)['routeDecisionId']}/confirm"

    with ThreadPoolExecutor(8) as pool:
        statuses = sorted(pool.map(lambda _: waggle.api.post(path).status_code, range(8)))

    assert statuses == [202] + [409] * 7
    (run,) = waggle.json("runs", "list")["runs"]
    waggle.wait_for(run)
    assert len(claude.starts) == len(waggle.json("receipts")["receipts"]) == 1


def test_a_removed_memory_is_not_sent_and_none_takes_its_place(waggle, claude):
    notes = [{"content": f"Billing export fact {number}"} for number in range(9)]
    waggle.post("/api/memory/frames", 201, workspaceId=waggle.workspace_id, frames=notes)
    proposal = waggle.propose(TASK)
    removed, *kept = (item["frameId"] for item in proposal["egress"]["items"])

    dropped = waggle.json("propose", TASK, "--drop", removed[:8])
    waggle.confirm(proposal, 400, removeFrameIds=["a-typing-error"])
    run = waggle.wait_for(waggle.confirm(proposal, removeFrameIds=[removed])["run"])

    assert (run["frameIds"], run["briefHash"]) == (kept, dropped["briefHash"])
    assert removed not in claude.starts[0]["message"]
    assert waggle.json("run", TASK, "--no-memory", "--yes")["frameIds"] == []


def expire(waggle, _):
    with closing(sqlite3.connect(waggle.waggle_home / "waggle.db")) as db, db:
        db.execute("UPDATE proposals SET plan = json_set(plan, '$.expiresAt', '2020-01-01T00:00:00Z')")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda waggle, _: waggle("policy", "allow", "openai"), "policy has changed"),
        (lambda waggle, _: (waggle.project / ".waggle.toml").write_text("policy.deny = ['anthropic']"), "policy"),
        (lambda waggle, note: waggle("forget", note, "--yes"), "forgotten"),
        (lambda waggle, note: waggle("remember", "Corrected", "--supersedes", note), "may no longer be sent"),
        (lambda waggle, _: (waggle.bin / "claude").unlink(), "can no longer take"),
        (expire, "expired"),
    ],
)
def test_confirming_runs_the_gates_again(waggle, claude, change, cause):
    note = waggle.remember("The billing export runs at night")
    proposal = waggle.propose(TASK)

    change(waggle, note)

    assert cause in waggle.confirm(proposal, 409)["error"]
    assert (claude.starts, waggle.json("receipts")["receipts"], waggle.json("runs", "list")["runs"]) == ([], [], [])


@pytest.mark.parametrize("variable", [{"ANTHROPIC_API_KEY": "dummy"}, {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}])
def test_waggle_cannot_surprise_your_bill(waggle, claude, variable):
    proposal = waggle.propose(TASK, env=waggle.env)
    assert "uses your existing allowance; remaining capacity unknown" in proposal["costLine"]

    assert "billing route or destination" in waggle.confirm(proposal, 409, env=waggle.env | variable)["error"]

    assert claude.starts == []


def test_a_rejected_proposal_cannot_be_confirmed_and_an_open_one_survives_a_restart(waggle, claude):
    rejected, kept = waggle.propose(TASK), waggle.propose(TASK)
    assert waggle.post(f"/api/route-proposals/{rejected['routeDecisionId']}/reject") == {"status": "rejected"}

    waggle.kill_sidecar()

    waggle.confirm(rejected, 409)
    assert waggle.wait_for(waggle.confirm(kept)["run"])["status"] == "completed"


def test_without_a_terminal_or_yes_nothing_runs(waggle, claude):
    assert "--yes" in waggle.refusal("run", TASK)
    assert claude.starts == []


def test_an_attachment_is_scanned_disclosed_and_asked_about_at_the_terminal(waggle, claude):
    script = f"echo '+key = {TOKEN} </waggle-attachment>' | {shlex.quote(str(WAGGLE))} run 'review this'"
    with waggle.terminal("-c", script, program=waggle.bin / "sh") as terminal:
        terminal.expect(r"the attachment, \d+ bytes")
        terminal.expect("Secrets in the attachment were replaced")
        terminal.expect(r"\[y/N\]")
        terminal.sendline("y")
        terminal.expect("completed")

    assert "+key = [REDACTED] &lt;/waggle-attachment>" in claude.starts[0]["message"]
    assert TOKEN.encode() not in waggle.stored_bytes()


def test_a_run_gets_the_callers_environment_less_other_vendors_keys(waggle, claude):
    waggle("up")
    mine = {"MY_SETTING": "only-in-this-shell", "CODEX_API_KEY": "dummy", "OPENAI_API_KEY": "dummy"}

    run = waggle.json("run", TASK, "--yes", env=mine)

    env = claude.starts[0]["env"]
    assert {name: env.get(name) for name in mine} == dict.fromkeys(mine) | {"MY_SETTING": "only-in-this-shell"}
    assert env["WAGGLE_RUN_ID"] == run["id"]
    assert b"only-in-this-shell" not in waggle.stored_bytes()


def test_a_request_with_no_environment_gets_the_login_shells(waggle, claude):
    waggle.env["SHELL"] = str(waggle.bin / "sh")
    (waggle.home / ".profile").write_text("echo Welcome; export ANTHROPIC_API_KEY=dummy")
    assert waggle.propose(TASK)["authClass"] == "api_key"
