"""Workflows and schedules on personas and the vendors' real CLIs, with only the model scripted."""

from contextlib import ExitStack

import pytest

from support.chat_model import ChatModel, offered
from support.model_server import Call, Hang, ModelServer, Read, Say, Shell, Write
from support.user import eventually
from support.vendors import INSTALLERS


@pytest.fixture
def local(waggle):
    with ChatModel() as server:
        waggle.configure(server.table(local=True))
        waggle.commit("Start", {"README.md": "A to-do list.\n"})
        yield server


@pytest.fixture
def vendors(waggle, local):
    """A model for each real CLI."""
    with ExitStack() as stack:
        servers = {tool: stack.enter_context(ModelServer()) for tool in INSTALLERS}
        for tool, install in INSTALLERS.items():
            waggle.env |= install(waggle.home, waggle.bin, servers[tool])
        names = "".join(f'"{server.endpoint}" = "{tool}-vendor"\n' for tool, server in servers.items())
        waggle.configure(f"{local.table(local=True)}[destinations]\n{names}")
        yield servers


def test_a_persona_is_held_to_a_steps_tools_and_turns(waggle, local, flow):
    local.play(Call("read_file", {"path": "README.md"}))
    limited = {"task": "Look", "executor": None, "role": "Analyst", "tools": "read_file", "maxTurns": 2}

    (step,) = waggle.json("workflow", "run", flow(look=limited), "--yes", expect=1)["steps"]

    assert (step["executorId"], step["toolsUsed"]) == ("persona:analyst", ["read_file"]) and "2 turns" in step["error"]
    assert (offered(local.requests[0]), len(local.requests)) == ({"read_file"}, 2)
    waggle("runs", "resume", "--yes", expect=1)
    assert (offered(local.requests[2]), len(local.requests)) == ({"read_file"}, 4)


def test_what_a_private_memory_has_touched_stays_on_the_machine(waggle, local, claude, flow):
    waggle.remember("The zeppelin merger closes in May", "--sensitivity", "private", "--kind", "constraint")
    think = {"task": "Consider the zeppelin merger", "executor": "persona:coder"}
    refused = "What step think passes on may not go to anthropic. It is private"

    for steps in (
        {"think": think, "tell": {"task": "Sum up", "contextFrom": "think"}},
        {"think": think | {"access": "workspace-write"}, "tell": {"task": "Review", "dependsOn": "think"}},
    ):
        assert refused in waggle.refusal("workflow", "run", flow(**steps), "--yes", "--write")
    assert local.requests == []

    routed = flow("synthesize", think=think, tell={"task": "Fix the bug", "executor": None, "contextFrom": "think"})
    steps = waggle.json("workflow", "run", routed, "--yes")["steps"]
    assert [step["destination"] for step in steps] == ["local"] * 3 and steps[2]["role"] == "synthesizer"
    assert waggle.json("runs", "show")["sensitivity"] == "private"

    local.play(Call("recall", {"query": "zeppelin merger"}), Say())
    unforeseen = flow(think=think | {"task": "Do the chores"}, tell={"task": "Sum up", "contextFrom": "think"})
    steps = waggle.json("workflow", "run", unforeseen, "--yes", expect=1)["steps"]
    assert refused in steps[1]["error"] and claude.starts == []


@pytest.mark.real
def test_a_persona_plans_claude_code_implements_and_codex_reviews_across_a_crash(waggle, local, vendors):
    claude, codex = vendors["claude-code"], vendors["codex"]
    local.play(Say("First add greeting.txt."))
    claude.play(Write("greeting.txt", "Hello, hive."), Hang())
    codex.play(Shell("git status --short; cat greeting.txt; touch vandal.txt"), Say("Fit to apply."))
    waggle("workflow", "run", "plan-implement-review", "--input", "goal=Greet the hive", "--write", "--yes", "--detach")
    claude.wait_for_requests(2)
    claude.play(Say("I added greeting.txt."))

    waggle.kill_sidecar()
    workflow = waggle.json("workflow", "show", "--wait")

    assert [(step["executorId"], step["result"], step["resumed"]) for step in workflow["steps"]] == [
        ("persona:planner", "First add greeting.txt.", False),
        ("claude-code", "I added greeting.txt.", True),
        ("codex", "Fit to apply.", False),
    ]
    assert len(local.requests) == 1 and "First add greeting.txt." in claude.requests[0].text
    assert "I added greeting.txt." in codex.requests[0].text
    assert "?? greeting.txt" in codex.requests[-1].tool_output and "Hello, hive." in codex.requests[-1].tool_output
    assert waggle.git("status", "--short") == ""
    waggle("runs", "apply", workflow["steps"][1]["runId"], "--yes")
    assert waggle.git("status", "--short") == "?? greeting.txt"


@pytest.mark.real
def test_a_read_only_review_runs_on_a_schedule(waggle, vendors):
    vendors["codex"].play(Read(waggle.project / "README.md"), Say("Nothing to mend."))
    schedule = waggle.json("schedule", "add", "*/2 * * * * *", "Review the README", "--executor", "codex", "--yes")
    path = f"/api/schedules/{schedule['id']}"

    eventually(lambda: "completed" in [tick["status"] for tick in waggle.api.get(path).json()["schedule"]["ticks"]])

    run = waggle.json("runs", "list")["runs"][-1]
    assert (run["result"], run["access"], run["authClass"]) == ("Nothing to mend.", "read-only", "api_key")
    assert "A to-do list." in vendors["codex"].requests[1].tool_output
