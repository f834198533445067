"""What a run was given, and what it left, as later runs meet them."""

from support.chat_model import ChatModel
from support.model_server import Say
from support.writing import write

RUN = ("run", "explain the heron queue", "--executor", "claude-code", "--yes")


def briefed(waggle, task):
    return waggle.propose(task, preferredExecutorId="claude-code")["brief"]


def test_a_follow_up_leaves_out_what_the_user_took_out(waggle, claude):
    note = waggle.remember("The heron queue is owned by the kumquat team.")

    for option in (["--no-memory"], ["--drop", note]):
        waggle(*RUN, *option)
        waggle("runs", "resume", "--yes")

    assert len(claude.starts) == 4 and not any("kumquat" in start["message"] for start in claude.starts)


def test_resuming_an_unknown_run_resumes_no_other(waggle, claude):
    waggle(*RUN)
    assert "nosuchid" in waggle.refusal("runs", "resume", "nosuchid", "go on", "--yes")


def test_an_attachment_goes_to_the_next_executor_but_not_again_to_its_own_session(waggle, claude):
    waggle(*RUN, stdin="+ the attached line")
    waggle("runs", "resume", "and briefly?", "--yes")
    assert ["attached line" in start["message"] for start in claude.starts] == [True, False]

    with ChatModel() as model:
        waggle.configure(model.table(local=True))
        model.play(Say())
        waggle("handoff", waggle.json("runs", "show")["id"], "--to", "persona:reviewer", "--yes")
    assert "attached line" in model.received
    assert [each["text"] for each in waggle.json("receipts")["receipts"] if each["path"] == "attachment"] == [
        "+ the attached line"
    ]


def test_a_result_is_retired_with_the_note_that_it_repeats(waggle, claude):
    note = waggle.remember("The heron queue uses RabbitMQ.")
    for answer in ("The heron queue runs on RabbitMQ.", "The heron queue is drained nightly."):
        claude.behave(f"finish({answer!r})")
        waggle(*RUN)

    waggle.remember("The heron queue uses Kafka.", "--supersedes", note)

    brief = briefed(waggle, "explain the heron queue")
    assert "Kafka" in brief and "drained nightly" in brief and "RabbitMQ" not in brief


def test_forgetting_takes_the_results_that_repeat_a_note_and_spares_others(waggle, claude):
    note = waggle.remember("The heron queue is owned by the kumquat team.")
    runs = []
    for answer in ("The heron queue is owned by the kumquat team.", "All tests pass.", "Fixed it. All tests pass."):
        claude.behave(f"finish({answer!r})")
        runs.append(waggle.json(*RUN, *(["--no-memory"] if runs else [])))

    waggle("forget", note, "--yes")
    waggle("forget", runs[1]["noteId"], "--yes")

    assert b"kumquat" not in waggle.stored_bytes()
    assert waggle.json("runs", "show", runs[2]["id"])["result"] == "Fixed it. All tests pass."


def test_a_short_note_is_forgotten_where_the_memory_executor_quoted_it(waggle):
    note = waggle.remember("PIN is 9QZX")
    assert "9QZX" in waggle("run", "what is the PIN?", "--executor", "memory", "--yes").stdout

    waggle("forget", note, "--yes")

    assert b"9QZX" not in waggle.stored_bytes()


def test_discarded_work_is_remembered_as_discarded_and_ignored_files_are_named(waggle, claude):
    waggle.commit("Start", {".gitignore": "*.log\n"})
    run = write(waggle, claude, "echo 1 > out.log; echo 2 > b.txt")
    assert waggle.json("runs", "diff")["ignored"] == ["out.log"]

    assert "out.log" in waggle("runs", "discard", "--yes").stderr

    (note,) = waggle.found(run["task"], kind="result")
    assert note["id"] == run["noteId"] and "The user discarded its changes" in note["content"]
