import pytest

from support.chat_model import ChatModel
from support.model_server import ANSWER, Hang
from support.vendors import install_codex

IN_CLAUDE = {"CLAUDECODE": "1"}


def test_an_agents_task_goes_only_where_what_it_was_sent_may_go(waggle, puppet, chores):
    with ChatModel() as near, ChatModel() as far:
        waggle.configure(far.table(api_key_env="ANTHROPIC_API_KEY") + near.table("near", model="tiny", local=True))
        chores.rule(executorIds=["persona:reviewer", "LOCAL:tiny"])
        token = waggle("token", env=IN_CLAUDE).stdout.strip()

        def as_agent(path, **body):
            return waggle.api.post(path, json=body, headers={"Authorization": f"Bearer {token}"}).json()

        def call(tool, **arguments):
            reply = as_agent(
                "/mcp", jsonrpc="2.0", id=1, method="tools/call", params={"name": tool, "arguments": arguments}
            )
            return reply["result"]["content"][0]["text"]

        assert "(Reviewer persona) has started" in call("propose_task", task="Review the code")
        assert waggle.json("propose", "Review the code twice", env=IN_CLAUDE)["auto"]["runId"] is None
        assert chores.settle()[0]["result"] == ANSWER

        waggle("policy", "allow", "anthropic")
        note = {"content": "The zeppelin deal closes in May", "sensitivity": "confidential"}
        waggle.post("/api/memory/frames", 201, workspaceId=waggle.workspace_id, frames=[note])
        assert "closes in May" in call("recall", query="zeppelin")
        task = "Review the code for the zeppelin deal"
        assert "derive from confidential text" in chores.delegate(task, token, role="Reviewer")
        started = waggle.json("run", task, "--no-memory", env=IN_CLAUDE)

        run = waggle.wait_for(started)
        assert (run["executorId"], run["status"], run["sensitivity"]) == ("local:tiny", "completed", "confidential")
        assert waggle.found("scripted answer", id=run["noteId"])[0]["sensitivity"] == "confidential"
        receipts = waggle.api.get("/api/receipts").json()["receipts"]
        assert [(r["destination"], r["sensitivity"]) for r in receipts if r["path"] == "delegation"] == [
            ("local", "confidential")
        ]
        assert len(far.requests) == 1 and len(chores.runs()) == 2

        near.play(Hang())
        waggle.confirm(waggle.propose("Review the merger", privacy="private", preferredExecutorId="local:tiny"))
        assert "derive from private text" in chores.delegate("Review the code for the merger", role="reviewer")

        call("emit_signal", content="Found it", teamId="team")
        assert len(waggle.api.get("/api/waggle-dance/signals?teamId=team").json()["signals"]) == 1


@pytest.mark.real
def test_the_real_codex_takes_a_delegation(waggle, chores, model, profile):
    waggle.env |= install_codex(waggle.home, waggle.bin, model)
    chores.rule(executorIds=["codex"])

    assert "has started" in chores.delegate("Review the code", context="The exporter drops rows.")

    (run,) = chores.settle()
    assert (run["status"], run["result"], run["startedBy"]["kind"]) == ("completed", ANSWER, "auto")
    assert "The exporter drops rows." in str(model.requests[-1].body)
