"""Importing conversations: into the right project, once, and whatever state the files are in."""

import json
import shutil
import subprocess
import sys
from compression import zstd
from datetime import UTC, datetime

import psutil
import pytest

from support.histories import ClaudeTranscript, by_project, codex_rollout, contents, frames, imports, write
from support.hooked import HookedSession
from support.user import eventually, is_alive
from waggle.egress.brief import CONTEXT_HEADER

QUESTION, ANSWER = "Why did we drop Redis?", "It lost jobs on failover."
RULE = "From now on always use pnpm in this repo, never npm"
TOKEN = "ghp_" + "Zq8x3Lm9Vt2Rk7Wd4Hn6Bc1Js5Pf0Ya3Ue8G"


def test_a_turn_becomes_the_excerpt_that_its_hook_makes_in_either_order(waggle, session):
    session.prompt(QUESTION)
    session.answer(ANSWER)
    captured = frames(waggle)
    ClaudeTranscript(waggle, session_id=session.fields["session_id"]).talk(QUESTION, ANSWER)
    assert imports(waggle) == (0, {"known": 2})

    waggle("purge", "--yes")
    ClaudeTranscript(waggle, session_id=session.fields["session_id"]).talk(f"{QUESTION}\n", ANSWER)
    assert imports(waggle) == (2, {})
    session.prompt(QUESTION)
    session.answer(ANSWER)

    def labels(found):
        return [frame | {"id": None, "createdAt": None} for frame in found]

    assert labels(frames(waggle)) == labels(captured)
    assert waggle.json("recall", "drop Redis")["results"][0]["createdAt"] == "2026-03-01T09:00:01Z"


def test_it_says_what_it_found_and_asks(waggle):
    ClaudeTranscript(waggle).talk(QUESTION, ANSWER)
    assert "pass --yes" in waggle.refusal("import")
    assert contents(waggle) == []

    terminal = waggle.terminal("import")
    for expected in ("Claude Code", "1 transcript", r"\[y/N\]"):
        terminal.expect(expected)
    terminal.sendline("y")
    for expected in ("100%", "Imported 2 memories into 1 workspace"):
        terminal.expect(expected)

    assert "nothing new" in waggle("import").stdout


def test_history_goes_to_its_own_project_even_when_the_folder_is_gone(waggle):
    waggle.commit("Begin", {"README.md": "A shop that sells marmalade to everyone."})
    waggle.git("worktree", "add", "-q", worktree := waggle.root / "feature")
    (waggle.project / "src").mkdir()
    namesake, deleted = waggle.repository("elsewhere/project"), waggle.repository("deleted")
    waggle.remember("noted", cwd=deleted)
    shutil.rmtree(deleted)
    waggle.git("init", "-q", cwd=waggle.home)
    folders = {
        "worktree": worktree,
        "subfolder": waggle.project / "src",
        "gone subfolder": waggle.project / "old/api",
        "namesake": namesake,
        "gone": waggle.root / "gone",
        "known and gone": deleted / "src",
        "gone from among dotfiles": waggle.home / "side",
    }
    for name, folder in folders.items():
        ClaudeTranscript(waggle, folder).talk(name)

    imports(waggle)

    assert by_project(waggle) == {
        str(waggle.project): ["gone subfolder", "subfolder", "worktree"],
        str(namesake): ["namesake"],
        str(waggle.root / "gone"): ["gone"],
        str(deleted): ["known and gone", "noted"],
        str(waggle.home / "side"): ["gone from among dotfiles"],
    }
    assert b"marmalade" not in waggle.stored_bytes()


def test_a_repository_does_not_inherit_the_history_of_the_one_that_had_its_path(waggle):
    waggle.remember("noted")
    ClaudeTranscript(waggle).talk("before")
    shutil.rmtree(waggle.project)
    waggle.repository("project")
    ClaudeTranscript(waggle, at=datetime.now(UTC)).talk("after")

    assert imports(waggle) == (2, {})
    assert contents(waggle) == ["after"]


def test_only_what_is_appended_is_read_and_half_a_line_waits(waggle):
    transcript = ClaudeTranscript(waggle).talk("one", "two")
    line = transcript.line("user", "three")
    transcript.append(line[:30])
    assert imports(waggle) == (2, {})

    transcript.append(line[30:-1])
    assert imports(waggle, transcript.path) == (1, {})

    transcript.append("\n").talk("four")
    assert imports(waggle) == (1, {})
    assert contents(waggle) == ["one", "two", "three", "four"]


def test_a_truncated_or_rewritten_file_is_read_again(waggle):
    transcript = ClaudeTranscript(waggle).talk("one", "two", "three")
    imports(waggle)

    transcript.path.write_text("")
    transcript.talk("one", "uno")
    assert imports(waggle) == (1, {"known": 1})

    transcript.path.write_text("")
    transcript.talk("ein", "uno", "drei")
    assert imports(waggle) == (2, {"known": 1})


def test_a_bad_line_or_file_costs_only_itself(waggle):
    transcript = ClaudeTranscript(waggle).append(b"\xef\xbb\xbf").talk("one")
    transcript.append(b'{"type":"user","mess\n\xff\x00\n\r\n[1]\n{"type":"summary"}\n' + b"[" * 5000 + b"\n")
    transcript.append(b"x" * 2**25 + b"x\n")
    transcript.talk([{"type": "image", "data": "x" * 5_000_000}, {"type": "text", "text": "two \ud83d"}], "y " * 2**18)
    write(cut := waggle.home / ".codex/sessions/rollout-1.jsonl.zst", zstd.compress(b"{}\n" * 99)[:-4])

    report = waggle.json("import", "--yes")

    assert (report["imported"], report["skippedBecause"]) == (3, {"damaged": 5})
    assert [each["path"] for each in report["problems"]] == [str(cut)]
    assert [(text[:3], len(text)) for text in contents(waggle)] == [("one", 3), ("two", 5), ("y y", 200_000)]


@pytest.mark.parametrize("victim", ["sidecar", "worker"])
def test_an_import_that_is_killed_goes_on_with_nothing_lost_or_doubled(waggle, victim):
    texts = [f"turn {number}" for number in range(20_000)]
    ClaudeTranscript(waggle).talk(*texts)
    sidecar = psutil.Process(waggle.json("up", "--no-open")["pid"])
    job = waggle.post("/api/imports", 202, env=waggle.env)

    with waggle.api.stream("GET", f"/api/imports/{job['id']}/events") as response:
        lines = response.iter_lines()
        next(line for line in lines if line.startswith("data:") and json.loads(line[5:]).get("imported"))
        [worker] = [child for child in sidecar.children() if "importing" in " ".join(child.cmdline())]
        if victim == "worker":
            worker.kill()
            assert any("run it again" in line for line in lines)
        else:
            waggle.kill_sidecar()
    eventually(lambda: not is_alive(worker.pid))

    imported, skipped = imports(waggle)
    assert (0 < imported < len(texts), skipped) == (True, {})
    assert contents(waggle) == texts


def test_no_secret_and_nothing_that_waggle_injected_is_stored(waggle):
    injected = f'{CONTEXT_HEADER}\n<waggle-memory date="2026-01-01">\nZanzibar\n</waggle-memory>\n'
    ClaudeTranscript(waggle).talk(f"{injected}Push with {TOKEN} please", f"{'x ' * 99_990}{TOKEN} done", injected)
    odd = ClaudeTranscript(waggle)
    odd.id = TOKEN
    odd.talk("Hello")
    write(waggle.home / ".claude/CLAUDE.md", f"# {TOKEN}\n\nGITHUB_TOKEN={TOKEN}\n")

    assert imports(waggle) == (4, {})

    assert "Push with [REDACTED] please" in contents(waggle)
    assert TOKEN[:14].encode() not in waggle.stored_bytes()
    assert b"Zanzibar" not in waggle.stored_bytes()


def test_nothing_is_imported_while_capture_is_off(waggle):
    policy = write(waggle.project / ".waggle.toml", "policy.capture = false")
    ClaudeTranscript(waggle).talk(QUESTION, ANSWER)
    assert imports(waggle) == (0, {"captureOff": 2})
    assert imports(waggle) == (0, {})
    assert b"failover" not in waggle.stored_bytes()

    policy.unlink()
    assert imports(waggle) == (2, {})


def test_a_supervised_runs_session_is_skipped(waggle, claude):
    run = waggle.json("run", "Fix the typo in the README", "--executor", "claude-code", "--yes")
    ClaudeTranscript(waggle, session_id=run["sessionId"]).talk(QUESTION, ANSWER)

    assert imports(waggle) == (0, {"supervisedRun": 2})


def test_an_answer_is_as_sensitive_as_what_its_session_had_been_sent(waggle, session):
    waggle("policy", "allow", "anthropic")
    waggle.remember("The client is Zanzibar.", "--kind", "constraint", "--sensitivity", "confidential")
    ClaudeTranscript(waggle).talk("earlier prompt", "earlier answer")
    assert "Zanzibar" in session.start()
    later = ClaudeTranscript(waggle, at=datetime.now(UTC)).talk("prompt", "answer")
    later.at = later.at.replace(year=later.at.year + 4)
    imports(waggle)
    later.talk("resumed prompt", "resumed answer")
    imports(waggle)

    guarded = [each["content"] for each in frames(waggle) if each["sensitivity"] == "confidential"]
    assert guarded == ["The client is Zanzibar.", "answer", "resumed answer"]


def test_the_destination_is_the_transcripts_where_it_says_and_else_todays(waggle):
    write(waggle.home / ".codex/config.toml", 'model_providers.far.base_url = "https://far.example/v1"')
    waggle.configure('[destinations]\n"localhost:11434" = "local"\n')
    for provider in ("openai", "far", "ollama", "removed"):
        rollout = codex_rollout(waggle.project, provider, provider).encode()
        write(waggle.home / f".codex/archived_sessions/rollout-{provider}.jsonl.zst", zstd.compress(rollout))
    ClaudeTranscript(waggle).talk("to claude", "from claude")
    ClaudeTranscript(waggle, model="qwen3").talk("to qwen", "from qwen")

    imports(waggle)

    assert {frame["content"]: frame["destination"] for frame in frames(waggle)} == {
        "openai": "openai",
        "far": "far.example",
        "ollama": "local",
        "removed": "unknown",
        "to claude": "anthropic",
        "from claude": "anthropic",
        "to qwen": "unknown",
        "from qwen": "unknown",
    }


def test_a_session_that_a_hook_put_in_a_named_workspace_is_not_put_in_another(waggle, session):
    named = HookedSession(waggle, env={"WAGGLE_WORKSPACE_ID": "client"})
    named.prompt(QUESTION)
    ClaudeTranscript(waggle, session_id=named.fields["session_id"]).talk(QUESTION, ANSWER)

    imports(waggle)

    assert contents(waggle) == []
    assert contents(waggle, env={"WAGGLE_WORKSPACE_ID": "client"}) == [QUESTION, ANSWER]


def test_what_was_forgotten_never_comes_back(waggle):
    transcript = ClaudeTranscript(waggle).talk(QUESTION, ANSWER)
    imports(waggle)
    waggle("forget", frames(waggle)[1]["id"], "--yes")
    ClaudeTranscript(waggle).talk(ANSWER)

    assert imports(waggle, shutil.copy(transcript.path, waggle.root / "copy")) == (0, {"known": 1, "forgotten": 1})
    assert imports(waggle) == (0, {"forgotten": 1})
    assert contents(waggle) == [QUESTION]


def test_a_rule_in_an_old_prompt_waits_for_review_and_the_feed_hears_once(waggle, session):
    ClaudeTranscript(waggle).talk(RULE, "Will do.")
    ClaudeTranscript(waggle).talk(RULE)

    assert waggle.json("import", "--yes")["toReview"] == 1

    [note] = [frame for frame in frames(waggle) if frame["kind"] != "excerpt"]
    assert (note["origin"], note["reviewed"], note["createdAt"][:10]) == ("import", False, "2026-03-01")
    assert [entry["type"] for entry in waggle.feed() if entry["type"].startswith("memory:")] == ["memory:imported"]
    assert "pnpm" not in session.start()


def test_lifting_goes_on_after_a_restart(waggle):
    ClaudeTranscript(waggle).talk(*(f"Please look at item {number} again." for number in range(2000)), RULE)
    assert waggle.json("import", "--yes")["lifting"] == 1001
    waggle.kill_sidecar()

    assert len(eventually(lambda: waggle.found("pnpm", origin="import"))) == 1


def test_an_agent_can_neither_import_nor_export(waggle):
    for command in (["import", "--yes"], ["import", "."], ["export"]):
        assert "An agent cannot" in waggle.refusal(*command, env={"CLAUDECODE": "1"})


def test_set_up_offers_the_import_only_when_it_can_ask_and_there_is_something_new(waggle):
    code = "import sys, waggle.cli.importing as m; m.offer_import(m.Client(), len(sys.argv) > 1)"

    def offer(*yes):
        command = [sys.executable, "-c", code, *yes]
        done = subprocess.run(command, env=waggle.env, capture_output=True, check=True, start_new_session=True)
        return done.stdout + done.stderr

    ClaudeTranscript(waggle).talk(QUESTION)
    assert (offer(), contents(waggle)) == (b"", [])
    assert b"Imported 1 memory" in offer("yes")
    assert offer("yes") == b""
