import pytest

from support.hooked import HookedSession

IN_CLAUDE = {"CLAUDECODE": "1"}


def briefed(waggle, task):
    return [item["frameId"] for item in waggle.propose(task)["egress"]["items"]]


def test_a_correction_keeps_the_labels_and_the_pin(waggle):
    old = waggle.remember("Releases are on Monday", "--kind", "decision", "--sensitivity", "confidential")
    waggle("notes", "pin", old)

    new = waggle.json("notes", "correct", old, "Releases are on Thursday")

    assert (new["kind"], new["sensitivity"], new["pinned"]) == ("decision", "confidential", True)
    assert waggle.json("notes")["notes"] == [new]
    assert waggle.json("notes", "show", old)["supersededBy"] == new["id"]


def test_a_pinned_note_goes_everywhere_but_still_through_the_gate(waggle, claude, session):
    note = waggle.remember("The logo is yellow")
    waggle("notes", "pin", note)
    assert briefed(waggle, "fix the exporter") == [note]
    assert "yellow" in session.start()

    waggle("notes", "set", note, "--sensitivity", "private")
    assert briefed(waggle, "fix the exporter") == []
    waggle("notes", "set", note, "--sensitivity", "normal")
    waggle("notes", "unpin", note)
    assert briefed(waggle, "fix the exporter") == []


def test_picking_an_excerpt_makes_it_a_note(waggle, claude, session):
    session.answer("The exporter sorts twice.")
    (excerpt,) = waggle.found("exporter")
    assert "cannot be pinned" in waggle.refusal("notes", "pin", excerpt["id"])
    assert briefed(waggle, "fix the exporter") == []

    waggle("notes", "set", excerpt["id"], "--kind", "fact")

    assert briefed(waggle, "fix the exporter") == [excerpt["id"]]


def test_reclassifying_a_note_tightens_the_results_made_from_it(waggle, claude):
    note = waggle.remember("The exporter serves Aardvark")
    first = waggle.json("run", "fix the exporter", "--yes")
    second = waggle.json("run", "fix the exporter", "--drop", note, "--yes")
    assert second["frameIds"] == [first["noteId"]]

    waggle("notes", "set", note, "--sensitivity", "private")

    assert [waggle.json("notes", "show", run["noteId"])["sensitivity"] for run in (first, second)] == ["private"] * 2


@pytest.mark.parametrize(("options", "left"), [((), 1), (("--both",), 2)])
def test_contradicting_notes_are_withheld_until_settled(waggle, claude, options, left):
    first = waggle.remember("We use Redis for sessions")
    second = waggle.json("remember", "We do not use Redis for sessions")

    assert second["conflictsWith"] == [first]
    assert briefed(waggle, "fix Redis sessions") == []
    assert [[frame["id"] for frame in pair] for pair in waggle.json("review")["conflicts"]] == [[first, second["id"]]]

    waggle("review", "keep", second["id"], *options)

    assert len(briefed(waggle, "fix Redis sessions")) == left
    assert second["id"] in briefed(waggle, "fix Redis sessions")
    assert waggle.json("review")["conflicts"] == []


def test_forgetting_one_side_settles_a_conflict(waggle, claude):
    first, second = waggle.remember("Always squash merges"), waggle.remember("Never squash merges")
    waggle("forget", first, "--yes")
    assert briefed(waggle, "squash the merges") == [second]


@pytest.mark.parametrize("agent_first", [True, False])
def test_the_users_note_beats_an_agents(waggle, claude, agent_first):
    notes = [("Never squash merges", {}), ("Always squash merges", IN_CLAUDE)]
    ids = {text: waggle.remember(text, env=env) for text, env in notes[:: -1 if agent_first else 1]}
    assert briefed(waggle, "squash the merges") == [ids["Never squash merges"]]


def test_forgetting_follows_a_frame_into_results_logs_and_signals(waggle, claude, session):
    text = "The vault of Aardvark is under the xylophone"
    note = waggle.remember(text, "--kind", "constraint")
    session.start()
    assert text in waggle.json("run", "where is the vault of Aardvark?", "--executor", "memory", "--yes")["result"]
    claude.behave(f"say({text!r}); finish('As you said: ' + {text!r})")
    run = waggle.json("run", "fix the vault", "--yes")
    waggle.post(
        "/api/waggle-dance/signal",
        201,
        type="broadcast",
        subtype="discovery",
        content={"topic": text, "workspaceId": waggle.workspace_id},
    )

    assert waggle.json("forget", note, "--yes") == {"forgotten": [note, run["noteId"]], "echoes": []}

    assert b"xylophon" not in waggle.stored_bytes()
    assert waggle.json("receipts", "verify")["ok"]


def test_forgetting_everywhere_takes_the_conversation_too(waggle, session):
    session.prompt("From now on always use xylophonic names in this repo.")
    (note,) = [frame for frame in waggle.found("xylophonic") if frame["kind"] != "excerpt"]

    assert len(waggle.json("forget", note["id"], "--everywhere", "--yes")["forgotten"]) == 2

    assert b"xylophon" not in waggle.stored_bytes()


def test_purging_erases_one_workspace_and_keeps_its_rules(waggle, claude, session):
    other = waggle.repository("other")
    waggle.remember("The other client likes zebras", cwd=other)
    waggle.remember("The xylophone is tuned")
    waggle("policy", "deny", "openai")
    session.prompt("tune the xylophone")
    waggle("run", "tune the xylophone", "--yes")
    waggle("propose", "tune the xylophone")
    assert "--yes" in waggle.refusal("purge")

    waggle("purge", "--yes")

    assert b"xylophon" not in waggle.stored_bytes()
    assert waggle.recall("zebras", cwd=other) == ["The other client likes zebras"]
    assert waggle.json("policy", "show")["denied"] == ["openai"]
    assert waggle.json("receipts", "verify")["count"] == 2
    assert HookedSession(waggle).prompt("tune the xylophone") == ""


def test_a_backup_is_restored_whole_even_after_a_crash_and_that_can_be_undone(waggle):
    waggle.remember("Something worth keeping")
    backup = waggle.root / "back up.db"
    waggle("backup", backup)
    assert "name a new file" in waggle.refusal("backup", backup)
    waggle("purge", "--yes")
    waggle.remember("Keeping this was a mistake")
    waggle.kill_sidecar()

    replaced = waggle.json("restore", backup, "--yes")["replaced"]

    assert waggle.recall("keeping") == ["Something worth keeping"]
    assert "has made" in waggle.refusal("restore", waggle.waggle_home / "config.toml", "--yes")
    assert "An agent cannot" in waggle.refusal("restore", replaced, "--yes", env=IN_CLAUDE)
    waggle("restore", replaced, "--yes")
    assert waggle.recall("keeping") == ["Keeping this was a mistake"]
    assert (waggle.waggle_home / "waggle.db").stat().st_mode & 0o777 == 0o600
    assert backup.stat().st_mode & 0o777 == 0o600
