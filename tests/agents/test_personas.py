import pytest

from support.chat_model import offered
from support.model_server import Call, Say

ROLES = "analyst coder general-purpose planner researcher reviewer summarizer synthesizer writer"
TASKS = {
    "Research which queue libraries exist and compare the alternatives": "researcher",
    "Write a blog post announcing the release": "writer",
    "Plan the roadmap for next quarter": "planner",
    "Fix the bug in the exporter function": "coder",
    "Review this diff": "reviewer",
}


def choice(waggle, task, **fields):
    proposal = waggle.propose(task, **fields)
    assert "ties" not in proposal["selected"]["reason"]
    return proposal["selected"]["id"]


def ours(entries):
    return [each for each in entries if each["id"].startswith(("persona", "local:"))]


@pytest.mark.parametrize("local", [True, False])
def test_words_go_to_a_persona_and_code_to_a_coding_tool(waggle, claude, model, local):
    waggle.configure(model.table(local=local))
    for task, role in TASKS.items():
        assert choice(waggle, task) == ("claude-code" if role in ("coder", "reviewer") else f"persona:{role}")

    waggle.configure('routing.prefer = "claude-code"\n' + model.table(local=local))
    assert {choice(waggle, task) for task in TASKS} == {"claude-code"}


def test_a_private_task_goes_to_a_local_executor_without_a_tie(waggle, claude, model, elsewhere):
    for task, role in TASKS.items():
        assert choice(waggle, task, privacy="private") == f"persona:{role}"

    waggle.configure(elsewhere.table() + model.table("a", "first", local=True) + model.table("b", "other", local=True))
    assert {choice(waggle, task, privacy="private") for task in TASKS} == {"local:first"}


def test_with_no_model_one_entry_names_the_step_and_config_counts_at_once(waggle, elsewhere):
    (listed,) = ours(waggle.json("executors")["executors"])
    (rejected,) = ours(waggle.propose("Write a poem")["rejected"])
    assert "waggle models" in listed["reasons"][0] and "waggle models" in rejected["reason"]
    assert "need a model" in waggle.refusal("run", "Write a poem", "--executor", "persona:writer", "--yes")

    waggle.configure(elsewhere.table(local=True))

    listed = {each["id"] for each in ours(waggle.json("executors")["executors"]) if each["eligible"]}
    assert listed == {"local:small", *(f"persona:{role}" for role in ROLES.split())}


def test_a_persona_of_the_users_own(waggle, model, elsewhere):
    waggle.recall("start the sidecar")
    waggle.configure(model.table() + elsewhere.table("Quick", "tiny"))
    (folder := waggle.waggle_home / "personas").mkdir()
    text = "\ufeff--- \r\nTools: Read_File, recall # few\r\nmodel: quick\r\nfit:\r\n\t- Writing\r\n---\r\nRhyme.\r\n"
    (folder / "Poet.MD").write_bytes(text.encode())
    elsewhere.play(Call("shell", {"command": "ls"}), Say())

    run = waggle.json("run", "Write a blog post announcing the release", "--yes")

    assert (run["executorId"], run["model"]) == ("persona:poet", "tiny")
    assert offered(elsewhere.requests[0]) == {"read_file", "recall"} and "Rhyme." in elsewhere.requests[0].text
    assert "You have no tool shell" in elsewhere.requests[-1].tool_output


def test_a_broken_persona_rules_out_only_itself(waggle, model):
    (folder := waggle.waggle_home / "personas").mkdir()
    broken = {
        "a": (b"---\ntools: [teleport]\n---\nGo.", "teleport is not among the tools"),
        "b": (b"---\ndescription: x\nfit: [writing\n---\nGo.", "line 4"),
        "c": (b"---\ntool: shell\n---\nGo.", "tool: not a known name"),
        "d": (b"---\ntools: recall\nGo.", "between two lines of ---"),
        "e": ("Caf\xe9".encode("latin-1"), "UTF-8"),
        "f": (b"---\nmodel: absent\n---\nGo.", "[models.absent]"),
        "g": (b"", "no instructions"),
        "h": (b"# Title\n---\ntools: []\n---\nGo.", "must come first"),
    }
    for name, (content, _) in broken.items():
        (folder / f"{name}.md").write_bytes(content)

    proposal = waggle.propose("Write a blog post announcing the release")

    reasons = {each["id"]: each["reason"] for each in ours(proposal["rejected"])}
    assert proposal["selected"]["id"] == "persona:writer" and len(reasons) == len(broken)
    for name, (_, cause) in broken.items():
        assert cause in reasons[f"persona:{name}"]


def test_a_request_narrows_the_tools_and_never_widens_them(waggle, model):
    wider = waggle.propose("Look", preferredExecutorId="persona:reviewer", tools=["read_file", "shell"])
    assert "has no tool 'shell'" in waggle.confirm(wider, 409)["error"]
    proposal = waggle.propose("Look", preferredExecutorId="persona:reviewer", tools=["read_file"], maxTurns=2)
    model.play(Call("read_file", {"path": "absent"}))

    run = waggle.wait_for(waggle.confirm(proposal)["run"])

    assert [offered(request) for request in model.requests] == [{"read_file"}] * 2
    assert "2 turns" in run["failure"]["message"]
