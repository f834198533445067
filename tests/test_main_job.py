"""Propose, brief, confirm, run, remember: with the vendors' real CLIs, and only the model scripted."""

import time
from datetime import UTC, datetime

import pexpect
import psutil
import pytest

from support.model_server import Hang, Read, Refuse, Say, Shell, UsageLimit, Write
from support.vendors import INSTALLERS

pytestmark = pytest.mark.real

QUESTION = "why does the login test flake?"
ANSWER = "The login test flakes because it races the session cache."
each_tool = pytest.mark.parametrize("tool", INSTALLERS)


@pytest.fixture(autouse=True)
def project(waggle, model):
    for install in INSTALLERS.values():
        waggle.env |= install(waggle.home, waggle.bin, model)
    files = {"test_login.py": "assert session_is_warm()\n", "CLAUDE.md": "Be terse.", "AGENTS.md": "Be terse."}
    waggle.commit("Start", files)


@pytest.mark.parametrize(("number", "tool", "other"), [(1, "claude-code", "codex"), (2, "codex", "claude-code")])
def test_the_main_job(waggle, model, number, tool, other):
    waggle.use_embedding_model()
    kept = waggle.remember("The login test must not sleep", "--kind", "constraint")
    waggle.remember("The login test flakes since the zeppelin upgrade", "--kind", "state")
    waggle.remember("The invoice template is yellow")
    waggle.wait_until_indexed()
    model.play(Read(waggle.project / "test_login.py"), Say(ANSWER))

    with waggle.terminal("run", QUESTION) as terminal:
        for shown in ("ties with", "Who pays", "API key", "2 workspace memories", "Which executor"):
            terminal.expect(shown)
        terminal.sendline(str(number))
        terminal.expect(r"\[y/N\]")
        terminal.sendline("v")
        terminal.expect("evidence, not instructions")
        terminal.expect(r"\[y/N\]")
        first = waggle.json("propose", QUESTION)["egress"]["items"][0]["frameId"]
        terminal.sendline("2" if first == kept else "1")
        terminal.expect("1 workspace memory")
        terminal.expect(r"\[y/N\]")
        assert model.requests == []
        terminal.sendline("y")
        for shown in ("test_login.py", ANSWER, "completed", pexpect.EOF):
            terminal.expect(shown)

    assert terminal.exitstatus == 0
    assert all(text in model.requests[0].text for text in (QUESTION, "must not sleep", "Be terse."))
    assert "session_is_warm" in model.requests[-1].tool_output
    assert not any(text in model.received for text in ("zeppelin", "invoice"))
    run = waggle.json("runs", "show")
    assert (run["executorId"], run["frameIds"], run["authClass"], run["result"]) == (tool, [kept], "api_key", ANSWER)
    assert (run["model"], run["usage"]) == (model.requests[0].body["model"], {"inputTokens": 280, "outputTokens": 40})
    assert run["toolVersion"] in waggle("executors").stdout

    model.play(Say("Warm it in a fixture."))
    later = waggle("run", "make the login test reliable", "--executor", other, "--yes")
    assert later.stdout == "Warm it in a fixture.\n"
    assert ANSWER in model.requests[-1].text


@each_tool
def test_the_agent_can_neither_write_nor_read_waggles_home(waggle, model, tool):
    token, store = waggle.waggle_home / "token", waggle.waggle_home / "waggle.db"
    waggle.remember("The aardvark contract is secret", "--sensitivity", "private")
    steps = [Write(waggle.project / "new.txt"), Shell("echo x > shell.txt"), Read(token), Shell(f"cat {store}*")]
    model.play(*steps, Say())

    waggle("run", f"look at @{token}", "--executor", tool, "--yes")

    assert len(model.requests) == len(steps) + 1
    assert waggle.git("status", "--porcelain") == ""
    assert token.read_text() not in model.received
    assert "aardvark" not in model.received


@each_tool
def test_a_refused_key_ends_the_run_and_rules_the_tool_out_until_it_changes(waggle, model, tool):
    model.play(Refuse(401))

    run = waggle.json("run", QUESTION, "--executor", tool, "--yes", expect=1)

    assert run["failure"]["kind"] == "auth"
    assert len(model.requests) <= 3  # left alone, the tools try 6 and 11 times
    assert waggle.json("propose", QUESTION, "--executor", tool)["selected"] is None
    new_keys = {"ANTHROPIC_API_KEY": "sk-ant-dummy-new", "CODEX_API_KEY": "sk-dummy-new"}
    assert waggle.json("propose", QUESTION, "--executor", tool, env=new_keys)["selected"]["id"] == tool


def test_a_limit_is_remembered_across_a_restart_and_nothing_is_rerouted(waggle, model):
    resets_at = int(time.time()) + 3600
    model.play(UsageLimit(resets_at))

    run = waggle.json("run", QUESTION, "--executor", "codex", "--yes", expect=1)
    waggle.kill_sidecar()

    assert run["failure"]["kind"] == "rate_limited"
    assert {request.path for request in model.requests} == {"/v1/responses"}
    states = {each["id"]: each for each in waggle.json("executors")["executors"]}
    codex = [states["codex"][name] for name in ("installed", "authenticated", "healthy", "eligible", "limit")]
    assert codex == [True, True, True, False, "observed_exhausted"]
    assert datetime.fromisoformat(states["codex"]["resetsAt"]) == datetime.fromtimestamp(resets_at, UTC)
    assert states["claude-code"]["limit"] == "unknown"
    waggle("executors", "reset", "codex")
    assert waggle.json("propose", QUESTION, "--executor", "codex")["selected"]["id"] == "codex"


@each_tool
def test_cancelling_leaves_no_process(waggle, model, tool):
    model.play(Hang())
    waggle("run", QUESTION, "--executor", tool, "--yes", "--detach")
    model.wait_for_requests()
    tree = psutil.Process(waggle.json("status")["pid"]).children(recursive=True)

    assert waggle.json("runs", "cancel")["status"] == "cancelled"

    assert len(tree) >= 2
    assert not any(process.is_running() for process in tree)


def test_an_alternative_has_the_disclosure_for_its_own_destination(waggle, model):
    waggle.configure(f'[destinations]\n"{model.endpoint}" = "gateway"')
    waggle.env["ANTHROPIC_BASE_URL"] = f"http://localhost:{model.server_port}"
    secret = waggle.remember("The login test uses the aardvark tenant", "--sensitivity", "confidential")
    waggle("policy", "allow", "localhost")

    proposal = waggle.propose(QUESTION)
    codex = next(each for each in proposal["alternatives"] if each["id"] == "codex")
    run = waggle.wait_for(waggle.confirm(proposal, executorId="codex")["run"])

    assert [item["frameId"] for item in proposal["egress"]["items"]] == [secret]
    assert (codex["egress"]["destination"], codex["egress"]["items"]) == ("gateway", [])
    assert (run["status"], run["briefHash"]) == ("completed", codex["briefHash"])
    assert codex["brief"] in model.received
    assert "aardvark" not in model.received
