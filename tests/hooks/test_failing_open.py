"""Waggle cannot hurt your tools. `HookedSession` checks the exit code and stderr of every hook."""

import json
import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing

import psutil
import pytest

from support.hooked import HookedSession
from support.user import eventually

TOKEN = "ghp_" + "Zq81LmNx7TbV4cRw" * 2 + "9KdE"
JUNK = [b"", b"{", b"[]", b"null", b"\xff\xfe{\x00}\x00", b'{"hook_event_name": 5}', b"[" * 100_000]


def arrives_once(waggle, word):
    eventually(lambda: waggle.found(word) and not list((waggle.waggle_home / "spool").glob("*.json")))
    assert len(waggle.found(word, kind="excerpt")) == 1


def test_junk_on_stdin_prints_nothing(waggle, session):
    session.env["WAGGLE_AUTOSTART"] = "0"
    assert {session.relay(junk) for junk in JUNK} == {""}
    assert "ERROR" not in (waggle.waggle_home / "sidecar.log").read_text()
    waggle.kill_sidecar()
    assert {session.relay(junk) for junk in JUNK} == {""}


def test_another_code_page_loses_only_its_letters(waggle, session):
    session.relay(session.payload("UserPromptSubmit", prompt="zebra caf?").replace(b"?", b"\xe9"))
    assert [frame["content"] for frame in waggle.found("zebra")] == ["zebra caf\ufffd"]


def test_stdin_that_never_closes_does_not_hold_the_hook(waggle, session):
    with subprocess.Popen(session.argv, stdin=subprocess.PIPE, env=session.env) as hook:
        hook.stdin.write(session.payload("UserPromptSubmit", prompt="zebra"))
        hook.stdin.flush()
        assert hook.wait() == 0
    arrives_once(waggle, "zebra")


def test_a_missing_home_is_not_an_error(waggle):
    session = HookedSession(waggle)
    session.argv[4] = waggle.root / "gone"
    assert session.prompt("hello") == ""


def test_with_the_sidecar_down_a_hook_spools_and_starts_it_with_a_clean_environment(waggle):
    session = HookedSession(waggle, env={"ANTHROPIC_API_KEY": "only-the-agents"})

    assert session.prompt("zebra") == ""

    pid = eventually(lambda: waggle.json("status")["pid"])
    arrives_once(waggle, "zebra")
    assert "ANTHROPIC_API_KEY" not in psutil.Process(pid).environ()


def test_a_spooled_event_points_into_the_transcript(waggle):
    transcript = waggle.root / "session.jsonl"
    session = HookedSession(waggle, env={"WAGGLE_AUTOSTART": "0"}, transcript_path=str(transcript))
    transcript.write_text('{"type": "queue-operation"}\n')

    session.prompt(f"zebra {TOKEN}")

    assert b"zebra" not in waggle.stored_bytes()
    assert waggle.found("zebra") == []  # The tool has not written the prompt yet.
    row = {"type": "user", "sessionId": session.fields["session_id"], "cwd": str(waggle.project)}
    row |= {"timestamp": "2026-01-02T00:00:00Z", "message": {"role": "user", "content": f"zebra {TOKEN}"}}
    transcript.write_text(json.dumps(row) + "\n")
    arrives_once(waggle, "zebra")
    assert TOKEN.encode() not in waggle.stored_bytes()


def test_a_session_that_started_while_the_sidecar_was_down_is_told_at_its_next_prompt(waggle, session):
    waggle.remember("Never force-push", "--kind", "constraint")
    waggle.kill_sidecar()
    session.env["WAGGLE_AUTOSTART"] = "0"
    assert session.start() == ""

    eventually(lambda: waggle.feed("session:started"))

    assert "force-push" in session.prompt("hello")


def test_with_the_sidecar_hung_an_event_arrives_once(waggle, session):
    session.env["WAGGLE_AUTOSTART"] = "0"
    pid = waggle.json("status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        assert session.fire("UserPromptSubmit", prompt="zebra") == ""
    finally:
        os.kill(pid, signal.SIGCONT)
    arrives_once(waggle, "zebra")


def test_with_the_store_locked_an_event_arrives_once(waggle, session):
    session.env["WAGGLE_AUTOSTART"] = "0"
    with closing(sqlite3.connect(waggle.waggle_home / "waggle.db")) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert session.prompt("zebra") == ""
    arrives_once(waggle, "zebra")


@pytest.mark.parametrize("was_running", [True, False])
def test_after_down_hooks_do_nothing_until_up(waggle, session, was_running):
    if not was_running:
        waggle.kill_sidecar()
    waggle("down")
    waggle.kill_sidecar()

    session.prompt("zebra")

    assert not (waggle.waggle_home / "spool").exists()
    assert waggle.recall("zebra") == []
    assert "waggle up" in waggle("status").stdout
    waggle("up")
    session.prompt("zebra")
    arrives_once(waggle, "zebra")


def test_secrets_are_masked_before_they_are_spooled(waggle):
    token, commit = "ghp_" + "R8x2Kq9LmZ4vT7bNw1YcD5fHj3Ps6AeU0gVo", "3fa2c1d8" * 5
    waggle("up", "--no-open")
    waggle.kill_sidecar()

    session = HookedSession(waggle, env={"WAGGLE_AUTOSTART": "0"})
    session.prompt(f"push {commit} with {token}")
    session.fire("PreToolUse", tool_name="deploy", tool_input={"api_key": token, "password": "tiger lily"})
    session.fire(
        "PreToolUse", tool_name="deploy", tool_input={"password": 48291377, "db_path": "mysql://a:quince77@db"}
    )
    session.prompt(table := "Columns:\nname\tpassword\tsha_v2hash")
    session.prompt("log in to postgres://admin:marmalade@db with DB_PASSWORD=rhubarb")

    assert len(list(waggle.waggle_home.glob("spool/*.json"))) == 5
    assert not re.search(f"{token}|tiger lily|marmalade|rhubarb|48291377|quince".encode(), waggle.stored_bytes())
    assert eventually(lambda: waggle.recall("push")) == [f"push {commit} with [REDACTED]"]
    assert eventually(lambda: waggle.recall("columns")) == [table]
