import json
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.components import require
from support.damage import damaged
from support.fuzzing import can_confine, confined
from support.mcp_pipe import request, tool_call
from support.postgres import programs

MCP_REQUESTS = [
    request(1, "initialize", protocolVersion="2025-11-25"),
    request("2", "tools/list", _meta={"threadId": "t"}),
    tool_call(3, "recall", query="releases", limit=3),
    tool_call(4, "remember", text="Releases are cut on Tuesdays", kind="decision"),
    tool_call(5, "emit_signal", content={"topic": "a"}, subtype="routed_share", to=["codex"], referenceId="r"),
    tool_call(6, "propose_task", task="When are releases cut?", executor="memory"),
    tool_call(7, "get_skill", name="release"),
    tool_call(8, "send_agent_message", workspace="other", message="Hello"),
]


@pytest.mark.real
def test_schemathesis_gets_no_500_from_the_sidecar_or_the_hub(waggle, tmp_path):
    require(programs() and can_confine(), "this needs PostgreSQL and a working bubblewrap")
    (folder := tmp_path / "confined").mkdir()

    command = confined(folder, "--phases=fuzzing", "--max-examples=4", "--seed=1", "--no-shrink")
    run = subprocess.run(command, capture_output=True, text=True, errors="replace")

    assert run.returncode == 0, run.stdout + run.stderr


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_damaged_mcp_request_gets_its_own_answer_and_no_fault(waggle, data):
    folder = str(waggle.project)
    origin = {"tool": "codex", "name": "codex", "env": waggle.env, "folder": folder, "pid": None, "roots": [folder]}
    message = data.draw(st.sampled_from(MCP_REQUESTS).flatmap(lambda good: damaged(good | {"origin": origin})))

    response = waggle.api.post("/mcp", content=json.dumps(message))

    assert response.status_code in (200, 202, 400) and "fault of its own" not in response.text
    if response.status_code == 200:
        assert response.json()["id"] == message["id"] and len(response.json().keys() & {"result", "error"}) == 1


def test_what_longer_runs_have_found_is_bad_input(waggle):
    here = {"workspaceId": waggle.workspace_id}
    requests = {
        "longer than the system": ("PATCH", f"/api/workspaces/{waggle.workspace_id}/setup", {"copies": ["x" * 300]}),
        "tools.0": ("POST", "/api/schedule-proposals", here | {"prompt": "Why?", "cron": "@daily", "tools": [""]}),
        "NUL": ("POST", "/api/waggle-dance/signal?folder=/a%00", {}),
        "not valid Unicode": ("POST", "/api/route-proposals", here | {"prompt": "Why?", "tools": ["\udcff"]}),
    }
    for cause, (method, path, body) in requests.items():
        response = waggle.api.request(method, path, content=json.dumps(body))
        assert response.status_code == 400 and cause in response.json()["error"]
