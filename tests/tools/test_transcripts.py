import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest

from waggle.tools import find_tool
from waggle.tools.transcripts import Session, Turn

AT = datetime(2027, 1, 2, 3, 4, 5, tzinfo=UTC)
STAMP = "2027-01-02T03:04:05.000Z"


def claude(role, content, model="opus", **fields):
    message = {"role": role, "content": content, "model": model}
    return {"type": role, "message": message, "sessionId": "s", "cwd": "/srv/shop", "timestamp": STAMP, **fields}


def codex(row_type, **payload):
    return {"timestamp": STAMP, "type": row_type, "payload": payload}


def codex_item(kind, text):
    return codex("event_msg", type="item_completed", item={"type": kind, "content": [{"type": "text", "text": text}]})


def text(value):
    return {"type": "text", "text": value}


def turn(role, said, cwd="/srv/shop"):
    return Turn(role, said, "s", Path(cwd), AT)


@pytest.fixture
def read(tmp_path):
    def read(tool_id, *rows):
        lines = (row if isinstance(row, bytes) else json.dumps(row).encode() for row in rows)
        (path := tmp_path / "transcript.jsonl").write_bytes(b"\r\n".join(lines))
        return list(find_tool(tool_id).transcripts.turns(path))

    return read


CODEX_START = codex("session_meta", id="s", cwd="/srv/shop", source="cli")


def test_claude_codes_transcript_gives_only_what_was_typed_and_answered(read):
    command = (
        "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>7</command-args>"
    )

    assert read(
        "claude-code",
        {"type": "queue-operation", "content": "Hi", "sessionId": "s", "timestamp": STAMP},
        claude("user", [text("<ide_opened_file>a.py</ide_opened_file>"), {"type": "image"}, text("Hi\n")]),
        claude("assistant", [{"type": "thinking", "thinking": "Hm"}, {"type": "tool_use", "input": {"text": "x"}}]),
        claude("user", [{"type": "tool_result", "content": "Output"}, text("A reminder")]),
        claude("assistant", [text("Done.")]),
        claude("user", command),
        claude("user", "The command's template", isMeta=True),
        claude("user", "An errand", isSidechain=True),
        claude("user", "This session is being continued", isCompactSummary=True),
        claude("user", "<task-notification>\n</task-notification>"),
        claude("user", "<local-command-stdout>Compacted</local-command-stdout>"),
        claude("user", [text("[Request interrupted by user]")]),
        claude("assistant", [text("API Error: 429")], model="<synthetic>"),
    ) == [turn("user", "Hi\n"), turn("assistant", "Done."), turn("user", "/fix 7")]


def test_codexs_rollout_gives_only_what_was_typed_and_answered(read):
    assert read(
        "codex",
        CODEX_START,
        codex("session_meta", id="the parent of a fork", cwd="/srv/old"),
        codex("response_item", type="message", role="user", content=[text("<environment_context>")]),
        codex_item("UserMessage", "Hi"),
        codex_item("Reasoning", "Hm"),
        codex("event_msg", type="error", message="Quota exceeded."),
        codex("turn_context", cwd="/srv/blog"),
        codex_item("AgentMessage", "Done."),
        codex("event_msg", type="user_message", message="From an older Codex"),
    ) == [turn("user", "Hi"), turn("assistant", "Done.", "/srv/blog"), turn("user", "From an older Codex", "/srv/blog")]


def test_a_codex_sub_agents_rollout_has_no_turns(read):
    start = codex("session_meta", id="s", cwd="/srv/shop", source={"subagent": {"thread_spawn": {"depth": 1}}})

    assert read("codex", start, codex_item("UserMessage", "An errand")) == []


def test_damage_costs_only_the_damaged_line(read):
    row = json.dumps(claude("user", "caf#")).encode()

    turns = read(
        "claude-code",
        b"\xef\xbb\xbf" + row,
        *(b"", b"[]", b"\0\xff", b'{"a":' * 100_000, row[:-9], claude("user", 7), claude("user", "x", timestamp="")),
        row.replace(b"#", b"\xe9"),
        row.replace(b"#", b"\\ud83d"),
    )

    assert [each.text for each in turns] == ["caf#", "caf\ufffd", "caf?"]


def test_what_is_not_a_file_has_no_turns(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    for path in (tmp_path, tmp_path / "missing", tmp_path / "pipe"):
        assert list(find_tool("codex").transcripts.turns(path)) == []


def test_reading_resumes_from_a_saved_session():
    line = json.dumps(codex_item("UserMessage", "Hi")).encode()

    assert find_tool("codex").transcripts.parse_line(line, Session("s", "/srv/shop")) == turn("user", "Hi")


if FOLDER := os.environ.get("WAGGLE_RECORDINGS"):

    @pytest.mark.parametrize("tool_id", ["claude-code", "codex"])
    def test_a_recorded_transcript_has_the_words_that_its_hooks_had(tool_id):
        tool = find_tool(tool_id)
        payloads = map(json.loads, Path(FOLDER, tool_id, "hooks_write.jsonl").read_text().splitlines())
        events = filter(None, (tool.dialect.parse(payload, {}) for payload in payloads))

        turns = tool.transcripts.turns(Path(FOLDER, tool_id, "transcript_excerpt.jsonl"))

        assert [each.text for each in turns] == [each.text for each in events if each.text and not each.tool_name]
