import shutil


def test_bad_commands_get_one_clear_sentence_and_lose_nothing(waggle):
    waggle.remember("Something worth keeping")
    refusals = {
        ("run", "  ", "--yes"): "The task is empty",
        ("run", "why?", "--executor", "nobody", "--yes"): "choose from claude-code, codex",
        ("run", "why?", "--model=--help", "--yes"): "model",
        ("propose", "why?", "--drop", "ffffffff"): "No single frame",
        ("remember", " "): "nothing to remember",
        ("remember", "new", "--supersedes", "ffffffff"): "No single frame",
        ("recall", ""): "The query is empty",
        ("forget", "../../runs", "--yes"): "not an id",
        ("forget", "ffffffff", "--yes"): "No single frame",
        ("runs", "show"): "Nothing has run",
        ("runs", "cancel", "ffffffff"): "No single run",
        ("receipts", "show", "ffffffff"): "No single receipt",
    }
    for command, cause in refusals.items():
        (sentence,) = waggle(*command, expect=1).stderr.splitlines()
        assert cause in sentence, command

    assert "200,000" in waggle.refusal("run", "-", "--yes", stdin="x" * 200_001)
    assert "1 MB" in waggle.refusal("run", "review", "--yes", stdin="x" * (2**20 + 1))
    waggle("remember", "x", "--kind", "rumour", expect=2)
    assert waggle.recall("keeping") == ["Something worth keeping"]


def test_bad_requests_are_400_and_too_much_is_413(waggle):
    def status(**request):
        response = waggle.api.post("/api/memory/frames", **request)
        assert response.json()["error"]
        return response.status_code

    def frames(*contents, **fields):
        return {"workspaceId": waggle.workspace_id, "frames": [{"content": text, **fields} for text in contents]}

    assert status(content=b"{not json") == 400
    assert status(content=b"\xff\xfe") == 400
    assert status(content=b"[" * 100_000) == 400
    assert status(content=b'{"workspaceId": "\\ud800", "frames": []}') == 400
    assert status(json=frames("half a batch", "")) == 400
    assert status(json=frames("half a batch", createdAt="0001-01-01T00:00:00+14:00")) == 400
    assert status(json=frames("half a batch") | {"workspaceId": "nowhere"}) == 404
    assert status(json=frames(*["half a batch"] * 1001)) == 413
    assert status(json=frames("half a batch", "x" * 200_001)) == 413
    assert status(content=b" " * (32 * 2**20 + 1)) == 413
    assert waggle.recall("half a batch") == []


def test_a_deleted_workspace_runs_nothing_and_keeps_its_memory(waggle, claude):
    waggle.remember("Something worth keeping")
    proposal = waggle.propose("fix the bug")
    shutil.rmtree(waggle.project)

    again = waggle.post("/api/route-proposals", 409, workspaceId=waggle.workspace_id, prompt="fix the bug")

    assert "no longer exists" in again["error"]
    assert waggle.confirm(proposal, 409) == again
    assert claude.starts == []
    assert len(waggle.post("/api/memory/search", workspaceId=waggle.workspace_id, query="keeping")["results"]) == 1
