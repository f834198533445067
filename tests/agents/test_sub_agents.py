import json
import threading

from support.chat_model import Meet, Together, offered
from support.model_server import Call, Hang, Refuse, Say


def spawn(task, role="researcher", **more):
    return Call("spawn_agent", {"name": task.lower(), "role": role, "task": task, **more})


def agents(waggle, run):
    return waggle.api.get(f"/api/runs/{run['id']}/agents").json()["agents"]


def start(waggle):
    return waggle.json("run", "Do the chores", "--executor", "persona:planner", "--yes", "--detach")


def test_a_sub_agent_reports_to_its_parent_the_stream_the_feed_and_memory(waggle, model, use):
    model.play_for("Count", Call("list_files", {}), Say("There are forty hives."))
    with waggle.api.stream("GET", "/api/notifications/stream") as stream:
        lines = stream.iter_lines()
        assert next(lines) == "event: connected"
        spawned, listed, again, unknown = use(
            spawn("Count", context="Only the north field."),
            Call("list_agents", {}),
            Call("get_agent_result", {"agent_id": "count"}),
            Call("get_agent_result", {"agent_id": "nobody"}),
        )
        events = (json.loads(next(lines)[6:]) for line in lines if line == "event: subagent_status")
        began, ended = next(events), next(events)

    assert spawned == again and spawned.endswith("There are forty hives.")
    assert all(part in spawned for part in ("Role: researcher", "Tools used: list_files", "280 in, 40 out"))
    assert "done: There are forty hives." in listed and "no sub-agent" in unknown
    assert "Only the north field." in model.requests_for("Count")[0].text
    assert began["workspaceId"] == waggle.workspace_id
    states = [(agent["name"], agent["status"], agent["toolsUsed"]) for agent in began["agents"] + ended["agents"]]
    assert states == [("count", "running", []), ("count", "done", ["list_files"])]
    assert len(waggle.feed("subagent_status")) == 2
    assert use.run["usage"] == {"inputTokens": 7 * 140, "outputTokens": 7 * 20}
    (kept,), (note,) = agents(waggle, use.run), waggle.found("forty hives", kind="result")
    assert (kept["response"], kept["noteId"]) == ("There are forty hives.", note["id"])

    waggle("forget", note["id"], "--yes")
    assert b"forty hives" not in waggle.stored_bytes()
    waggle("purge", "--yes")


def test_sub_agents_spawned_together_work_side_by_side_and_fail_alone(waggle, model, use):
    both = Meet(threading.Barrier(2))
    model.play_for("North", both)
    model.play_for("South", both)
    model.play_for("East", Refuse(500))

    outputs = use(Together((spawn("North"), spawn("South"), spawn("East"))), options=["--private"])

    titles = [output.splitlines()[0].removeprefix("## Sub-agent ") for output in outputs]
    assert titles == ["result: north", "result: south", "error: east"]
    assert {note["sensitivity"] for note in waggle.found("scripted answer", kind="result")} == {"private"}


def test_a_child_has_no_more_than_its_parent(waggle, model, elsewhere, use):
    waggle.configure(model.table() + model.table("quick", "tiny") + elsewhere.table("far", "big"))
    for task in ("Code", "Custom", "Odd"):
        model.play_for(task, Say())

    *_, far, unknown = use(
        spawn("Code", "coder", model="quick"),
        spawn("Custom", "custom", tools=["shell", "read_file"]),
        spawn("Odd", "wizard", tools=["shell"]),
        spawn("Far", model="far"),
        spawn("Far", model="unheard-of"),
        role="planner",
    )

    (code,), (custom,) = model.requests_for("Code"), model.requests_for("Custom")
    assert offered(code) == offered(model.requests[0]) and code.body["model"] == "tiny"
    assert offered(custom) == {"read_file"}
    assert [agent["role"] for agent in agents(waggle, use.run)] == ["coder", "custom", "analyst"]
    assert "another route" in far and "is configured" in unknown and not elsewhere.requests


def test_depth_descendants_and_requests_are_capped(waggle, model, use):
    waggle.configure(model.table() + "[agents]\nmax_depth = 2\nmax_descendants = 3\nmax_requests = 14")
    model.play_for("Child", spawn("Grandchild"), Say())
    model.play_for("Grandchild", spawn("Too deep"), Say())
    model.play_for("Brief", Call("list_files", {}))
    _, brief, refused = use(spawn("Child"), spawn("Brief", max_turns=2), spawn("Fourth"))
    assert "You have no tool spawn_agent" in model.requests_for("Grandchild")[-1].tool_output
    assert "2 turns" in brief and "has had its 3 sub-agents" in refused

    model.requests.clear()
    (endless,) = use(spawn("Brief"))
    assert "14 model requests are used up" in endless and len(model.requests) == 14


def test_cancelling_a_parent_ends_its_tree_and_so_does_a_crash(waggle, model):
    model.play(spawn("Child"))
    model.play_for("Child", spawn("Grandchild"))
    model.play_for("Grandchild", Hang())
    run = start(waggle)
    model.wait_for_requests(3)
    assert [agent["status"] for agent in agents(waggle, run)] == ["running"] * 2

    waggle("runs", "cancel")

    assert waggle.wait_for(run)["status"] == "cancelled" and len(model.requests) == 3
    assert [agent["status"] for agent in agents(waggle, run)] == ["error"] * 2

    run = start(waggle)
    model.wait_for_requests(6)
    waggle.kill_sidecar()
    assert [agent["status"] for agent in agents(waggle, run)] == ["error"] * 2
