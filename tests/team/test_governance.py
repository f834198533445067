"""Joining and leaving, and the team's policy, budgets and audit log, as sidecars keep them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.hooked import HookedSession
from support.proxy import tls_proxy
from support.teams import REPOSITORY
from support.user import eventually

pytestmark = pytest.mark.real
NAMED = {"WAGGLE_WORKSPACE_ID": "work"}
RUN = ("run", "Explain the walrus module", "--executor", "claude-code", "--yes")


@pytest.fixture
def proxy(hubs, tmp_path):
    with tls_proxy(hubs, tmp_path) as started:
        yield started


def test_joining_needs_tls_and_a_revoked_machine_is_shut_out(crowd, hubs, proxy):
    (url, certificate), (ana,) = proxy, crowd.team(hubs, "ana")
    ben, code = crowd.person("ben"), ana.invite("Ben")
    for plain in ("http://hub.invalid", "http://127.0.0.1.invalid:80", "HTTP://localhost.invalid"):
        assert "Plain HTTP" in ben.refusal("team", "join", plain, code, "--yes")
    assert "--ca-file" in ben.refusal("team", "join", url, code, "--yes")
    assert "pass --yes" in ben.refusal("team", "join", url, code, "--ca-file", certificate)
    ben.join(url, code, "--ca-file", certificate)
    assert (ben.waggle_home / "team-token").stat().st_mode & 0o777 == 0o600
    ana.share("The walrus is grey")
    ben.share("The heron is tall")
    ana.set_policy('[[rules]]\ndeny = ["openai"]')
    eventually(lambda: ben.found("walrus") and ben.json("policy", "show")["team"]["denied"])

    ana("team", "revoke", ben.json("team")["standing"]["machineId"])
    ana.share("The narwhal is secret")

    eventually(lambda: "does not know this machine" in (ben.json("team")["problem"] or ""))
    assert (ben.found("narwhal"), ben.json("policy", "show")["team"]["denied"]) == ([], ["openai"])
    ben.join(hubs[1].url, ana.invite("ben"))
    eventually(lambda: ben.team_notes() == ["The heron is tall", "The narwhal is secret", "The walrus is grey"])

    ben("team", "leave", "--yes")
    assert (ben.recall("walrus heron"), ben.json("policy", "show")["team"]["denied"]) == (["The heron is tall"], [])
    assert b"walrus" not in ben.stored_bytes()
    assert [len(each["machines"]) for each in ana.json("team", "members")["members"]] == [1, 0]

    ben.join(hubs[0].url, ana.invite("ben"))
    eventually(lambda: len(ben.team_notes()) == 3)
    (original,) = ben.found("heron")
    assert ben.json("notes")["notes"].count(original) == 1 and original["source"] == "user"
    assert "last machine of any admin" in ana.refusal("team", "leave", "--yes")
    ben("purge", "--yes")
    ben("team", "unshare", eventually(lambda: ben.found("heron"))[0]["id"])
    eventually(lambda: not ana.found("heron"))
    assert ben.recall("heron") == ["The heron is tall"]


def test_the_teams_policy_only_takes_away_and_receipts_make_one_audit_log(crowd, hubs):
    ana, ben = crowd.team(hubs, "ana", "ben")
    for member in (ana, ben):
        member.remember("The walrus module is confidential", "--sensitivity", "confidential", "--kind", "constraint")
        member("policy", "allow", "anthropic")
    (ana.root / "typo.toml").write_text('[[rules]]\nmembers = ["bne"]\ndeny = ["openai"]')
    assert "bne is not among" in ana.refusal("team", "policy", ana.root / "typo.toml")
    assert "Only an admin" in ben.refusal("team", "policy", ana.root / "typo.toml")

    ana.set_policy('\ufeff[[Rules]]\r\n\tRoles = ["member"]  # not admins\r\nconfidential = []\r\n')
    eventually(lambda: ben.json("policy", "show")["team"]["confidential"] == [])
    ana(*RUN), ben(*RUN)
    assert ["is confidential" in each.claude.starts[0]["message"] for each in (ana, ben)] == [True, False]
    ben(*RUN, cwd=ben.repository("hobby"))

    ana.set_policy("[[rules]]\nexcerpts = false")
    (session := HookedSession(ana, "codex")).prompt("Rename marker-said to something better")
    handoff = ("handoff", "--session", session.fields["session_id"], "--to", "claude-code", "--yes")
    assert "The team's policy holds such text back" in ana.refusal(*handoff)

    printed = ana.set_policy(f'[[rules]]\nmembers = ["ben"]\nrepositories = ["{REPOSITORY}"]\nonly = ["openai"]').stdout
    assert ana.set_policy(printed).stdout == printed
    eventually(lambda: ben.json("policy", "show")["team"]["only"] == ["openai"])
    ben.git("clone", "-q", ben.project, ben.root / "second")
    ben.remember("Named elsewhere first", cwd=ben.root / "hobby", env=NAMED)
    for elsewhere in ({"cwd": ben.root / "second"}, {"env": NAMED}):
        assert "The team's policy denies anthropic" in ben(*RUN, expect=1, **elsewhere).stderr
    ben.git("remote", "remove", "origin")
    ben("purge", "--yes")
    ben.remember("Always feed the walrus", "--kind", "constraint")
    assert "The team's policy denies anthropic" in ben(*RUN, expect=1).stderr
    assert not HookedSession(ben).start()

    ben("team", "sync")
    lines = ana("team", "audit").stdout.splitlines(keepends=True)
    receipts = [record for line in lines[:-1] if (record := json.loads(line)["record"])["type"] == "receipt"]
    assert sorted((each["member"], each["hash"], each["link"]) for each in receipts) == [
        (name, receipt["hash"], receipt["link"])
        for name, member in (("ana", ana), ("ben", ben))
        for receipt in member.json("receipts")["receipts"]
    ]
    assert "walrus" not in "".join(lines)
    assert ana.json("team", "audit", "verify", "-", stdin="".join(lines))["count"] == len(lines) - 1
    forgeries = {
        "has been changed": [line.replace('"anthropic"', '"local"') for line in lines],
        "one before it removed": lines[:2] + lines[3:],
        "cut short": lines[:-1],
        "not the next record": lines[:-2] + lines[-1:],
    }
    for problem, forged in forgeries.items():
        assert problem in ana("team", "audit", "verify", "-", stdin="".join(forged), expect=1).stdout
    assert (
        "rewritten" in ana("team", "audit", "verify", "-", "--through", "0" * 64, stdin="".join(lines), expect=1).stdout
    )


def test_budgets_are_reserved_before_a_run_and_settled_after(crowd, hubs):
    ana, ben = crowd.team(hubs, "ana", "ben")
    ana("team", "budget", "set", "--usd", "3")
    eventually(lambda: ben.json("team")["standing"]["budgeted"])
    for member in (ana, ben):
        member.claude.behave("""
            await_file("go")
            usage = {"claude-sonnet-4-5": dict(inputTokens=10000, outputTokens=1000)}
            emit(type="assistant", message=dict(model="claude-sonnet-4-5", content=[]))
            emit(type="result", subtype="success", is_error=False, terminal_reason="completed", result="Done.",
                 num_turns=1, modelUsage=usage, usage=dict(input_tokens=10000, output_tokens=1000))
        """)
    asks = [(each, each.propose("Explain it", preferredExecutorId="claude-code")) for each in (ana, ben) * 4]

    def confirm(ask):
        return ask[0].api.post(f"/api/route-proposals/{ask[1]['routeDecisionId']}/confirm")

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(confirm, asks))
    assert sorted(each.status_code for each in answers) == [202] * 3 + [409] * 5
    assert "The team's budget of 3.00 USD has no room" in ben.refusal(*RUN)
    ben("run", "What is the start?", "--executor", "memory", "--yes")

    for member in (ana, ben):
        (member.root / "go").touch()

    def spent():
        account = ana.json("team", "budget")["accounts"][0]
        return round(account["spentUsd"], 3), account["spentRuns"]

    eventually(lambda: spent() == (3 * 0.045, 3))
    assert len(ana.claude.starts) + len(ben.claude.starts) == 3
    ana("team", "budget", "set", "--each", "--runs", "0")
    ana("team", "budget", "set", "--member", "ana", "--usd", "9")
    assert "ben's budget of 0 runs is used up" in ben.refusal(*RUN)
    ana(*RUN)
