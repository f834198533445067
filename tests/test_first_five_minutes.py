"""A new user with history in one tool runs `waggle up`, and asks about it from the CLI and from inside another."""

import json

import pytest

from support.mcp_client import mcp_session

ANSWER = "We dropped Redis because it lost queued jobs at every restart."


@pytest.fixture(autouse=True)
def history(waggle, claude):
    row = {"type": "assistant", "sessionId": "old", "cwd": str(waggle.project), "timestamp": "2026-03-04T05:06:07Z"}
    row["message"] = {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]}
    transcript = waggle.home / ".claude/projects/project/old.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text(json.dumps(row) + "\n")


def codex_recalls(waggle):
    with mcp_session(waggle, "--tool", "codex") as session:
        return session.call("recall", query="why did we drop Redis?")


def test_set_up_imports_hooks_and_asks_once_about_sharing(waggle):
    with waggle.terminal("up", "--no-open") as terminal:
        for question in (r"\[Y/n\]", "Install the hooks in Claude Code", "Register the MCP", "Let any agent search"):
            terminal.expect(question)
            terminal.sendline("y")
        terminal.expect("is running at")

    assert all(
        fact in waggle("recall", "why did we drop Redis?").stdout for fact in (ANSWER, "2026-03-04", "claude-code")
    )
    recalled = codex_recalls(waggle)
    assert all(fact in recalled for fact in (ANSWER, "2026-03-04", "claude-code"))
    (receipt,) = waggle.json("receipts", "--to", "openai")["receipts"]
    assert ANSWER in receipt["text"]
    assert waggle.json("hooks", "verify", "claude-code")["ok"]
    assert "waggle" in json.loads((waggle.home / ".claude.json").read_text())["mcpServers"]
    with waggle.terminal("up", "--no-open") as terminal:
        assert "?" not in terminal.read()


def test_yes_accepts_the_import_and_hooks_but_shares_no_conversation(waggle):
    waggle("up", "--no-open", "--yes")

    assert waggle.recall("Redis") == [ANSWER]
    assert "waggle policy excerpts on" in codex_recalls(waggle)
    assert ANSWER not in codex_recalls(waggle)


def test_with_nobody_to_ask_nothing_is_changed(waggle):
    waggle("up", "--no-open")
    assert waggle.recall("Redis") == []
    assert not (waggle.home / ".claude/settings.json").exists()


def test_imported_notes_are_reviewed_in_bulk(waggle):
    for name in ("zebras", "yaks", "wolves"):
        (waggle.root / f"notes/{name}.md").parent.mkdir(exist_ok=True)
        (waggle.root / f"notes/{name}.md").write_text(f"The exporter is for {name}.")
    waggle("import", waggle.root / "notes", "--yes")
    assert waggle.propose("fix the exporter")["egress"]["items"] == []
    assert "--yes" in waggle.refusal("review", "accept", "--all")
    assert waggle.json("review", "reject", "--all", "--source", "wolves", "--yes") == {"rejected": 1}
    rejected, accepted = waggle.json("review")["notes"]

    with waggle.terminal("review") as terminal:
        terminal.expect("numbers reject those")
        terminal.sendline("1")
        terminal.read()

    assert [item["frameId"] for item in waggle.propose("fix the exporter")["egress"]["items"]] == [accepted["id"]]
    waggle("import", waggle.root / "notes", "--yes")
    assert rejected["content"] not in waggle.recall("exporter")
    assert waggle.json("review")["total"] == 0
