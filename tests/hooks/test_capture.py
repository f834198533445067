from support.hooked import HookedSession
from support.user import eventually

RULE = "From now on always use pnpm in this repo, never npm."
TOKEN = "ghp_" + "Zq81LmNx7TbV4cRw" * 2 + "9KdE"


def notes(waggle, query):
    return [frame["content"] for frame in waggle.found(query) if frame["kind"] != "excerpt"]


def test_a_session_appears_in_the_feed_and_its_turns_become_excerpts(waggle, session):
    call = {"tool_name": "Bash", "tool_input": {"command": "cat notes.txt"}, "tool_use_id": "call-1"}
    session.start()
    session.prompt("why is the exporter slow?")
    session.fire("PreToolUse", **call)
    session.fire("PostToolUse", **call, tool_response={"stdout": "never stored"})
    session.answer("The exporter sorts twice.")
    session.fire("SessionEnd", reason="other")

    assert [(entry["type"], entry["content"]) for entry in waggle.feed()[1:]] == [
        ("session:started", "claude-code session started"),
        ("prompt:submitted", "why is the exporter slow?"),
        ("tool:called", "Bash cat notes.txt"),
        ("turn:ended", "The exporter sorts twice."),
        ("session:ended", "claude-code session ended"),
    ]
    excerpts = {(frame["kind"], frame["source"], frame["destination"]) for frame in waggle.found("exporter")}
    assert excerpts == {("excerpt", "user, in claude-code", "anthropic"), ("excerpt", "claude-code", "anthropic")}
    assert b"never stored" not in waggle.stored_bytes()


def test_a_rule_becomes_one_note_and_a_reversal_supersedes_it(waggle, session):
    session.prompt(RULE)
    session.prompt("don't touch the pnpm tests yet")
    HookedSession(waggle).prompt(RULE)
    (rule,) = notes(waggle, "pnpm")
    assert [entry["content"] for entry in waggle.feed("memory:saved")] == [rule]

    HookedSession(waggle, "codex").prompt("Change of plan: from now on use yarn instead of pnpm.")

    (reversal,) = notes(waggle, "pnpm")
    assert "yarn" in reversal


def test_accepting_an_option_is_a_decision(waggle, session):
    session.answer("For the job queue:\n1. Redis with RQ\n2. A Postgres table with SKIP LOCKED\nWhich do you want?")
    session.prompt("yes, option 2")
    (decision,) = waggle.found("queue Postgres", kind="decision")
    assert "Postgres" in decision["content"]


def test_an_important_stop_or_a_compaction_emits_a_discovery(waggle, session):
    def discoveries():
        return [each["content"]["eventType"] for each in waggle.api.get("/api/waggle-dance/signals").json()["signals"]]

    silent = HookedSession(waggle, env={"WAGGLE_SIGNAL_EMIT": "0"})
    for each in (silent, session):
        assert discoveries() == []
        each.answer("Done.")
        each.answer("The root cause is a race in the session cache.")
        each.fire("PreCompact", trigger="auto")

    assert discoveries() == ["pre-compact", "stop"]


def test_one_event_is_stored_once_when_cursor_fires_both_hooks(waggle, session):
    fields = {"cursor_version": "3.24", "conversation_id": "c1", "workspace_roots": [str(waggle.project)]}
    for hooked in ("cursor", "claude-code"):
        each = HookedSession(waggle, hooked, waggle.home, **fields)
        each.relay(b"\xef\xbb\xbf" * 2 + each.payload("beforeSubmitPrompt", generation_id="g1", prompt="zebra"))

    assert [(frame["source"], frame["destination"]) for frame in waggle.found("zebra")] == [
        ("user, in cursor", "cursor")
    ]


def test_a_supervised_run_is_not_captured_or_briefed_again(waggle, claude, session):
    waggle.remember("Zebras are striped", "--kind", "constraint")
    run = waggle.json("run", "tidy up", "--yes")
    inside = HookedSession(waggle, env={"WAGGLE_RUN_ID": run["id"]})

    assert (inside.start(), inside.prompt("zebra crossing")) == ("", "")
    assert waggle.found("crossing") == []
    assert [entry["type"] for entry in waggle.feed() if entry["metadata"] and "runId" in entry["metadata"]] == [
        "agent:started",
        "agent:completed",
    ]


def test_capture_can_be_turned_off_for_a_workspace(waggle, session):
    other = waggle.repository("other")
    (other / ".waggle.toml").write_text("policy.capture = false")
    waggle("policy", "capture", "off")

    for each in (session, HookedSession(waggle, cwd=other)):
        each.prompt(f"zebra. {RULE}")

    assert b"zebra" not in waggle.stored_bytes()
    waggle("policy", "capture", "on")
    session.prompt("zebra")
    assert len(waggle.found("zebra")) == 1


def test_a_limit_in_the_users_own_session_tells_the_registry(waggle, claude, session):
    session.fire("StopFailure", error="rate_limit", last_assistant_message="You've hit your limit")

    eventually(lambda: waggle.json("executors")["executors"][0]["limit"] == "observed_exhausted")
    assert [entry["category"] for entry in waggle.feed("agent:limited")] == ["alert"]
    assert waggle.found("hit your limit") == []


def test_secrets_and_injected_text_are_never_captured(waggle, session):
    waggle.remember("Zebras must stay striped", "--kind", "constraint")
    injected = session.start()

    session.prompt(f"{injected}\nuse {TOKEN} to log in")
    session.fire("PreToolUse", tool_name="Bash", tool_input={"command": "x" * 225 + f" {TOKEN}"}, tool_use_id="1")

    assert [frame["content"] for frame in waggle.found("log in zebras", kind="excerpt")] == ["use [REDACTED] to log in"]
    assert TOKEN[:10].encode() not in waggle.stored_bytes()


def test_what_an_agent_says_is_as_sensitive_as_what_it_was_told(waggle, session):
    waggle("policy", "allow", "anthropic")
    waggle.remember("The client is Aardvark", "--kind", "constraint", "--sensitivity", "confidential")
    assert "Aardvark" in session.start()

    session.answer("So the invoice goes to Aardvark.")
    waggle.remember("Aardvark gets the invoice", env={"CLAUDECODE": "1"})

    assert [frame["sensitivity"] for frame in waggle.found("invoice")] == ["confidential"] * 2


def test_an_excerpt_goes_back_only_to_where_it_came_from(waggle, session):
    in_codex = {"CODEX_THREAD_ID": "thread"}
    session.prompt("the zebra migration is half done")

    assert len(waggle.recall("zebra", env={"CLAUDECODE": "1"})) == 1
    assert "waggle policy excerpts on" in waggle("recall", "zebra", env=in_codex).stdout
    assert waggle.recall("zebra", env=in_codex) == []
    waggle("policy", "excerpts", "on")
    assert len(waggle.recall("zebra", env=in_codex)) == 1
