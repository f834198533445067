import signal
from datetime import UTC, datetime

import psutil
import pytest

from support.histories import ClaudeTranscript
from support.hooked import HookedSession
from support.user import eventually, is_alive
from waggle.memory.periods import period


def add(waggle, *frames, **shared):
    frames = [shared | (frame if isinstance(frame, dict) else {"content": frame}) for frame in frames]
    return waggle.post("/api/memory/frames", 201, workspaceId=waggle.workspace_id, frames=frames)["frames"]


def found(waggle, query, **options):
    results = waggle.post("/api/memory/search", workspaceId=waggle.workspace_id, query=query, **options)["results"]
    return [frame["content"] for frame in results]


def children(waggle, name):
    everyone = psutil.Process(waggle.api.get("/api/status").json()["pid"]).children()
    return [child for child in everyone if is_alive(child.pid) and name in " ".join(child.cmdline())]


def test_the_newer_of_two_like_notes_comes_first_but_an_exact_match_is_never_buried(waggle):
    add(waggle, "The queue drains on SIGHUP", createdAt="2019-01-01T00:00:00Z")
    add(waggle, *(f"The queue drains in batch {number}" for number in range(300)), createdAt="2024-01-01T00:00:00Z")
    add(waggle, "Logs go to loki", createdAt="2024-01-01T00:00:00Z")
    add(waggle, "Logs go to disk", createdAt="2023-01-01T00:00:00Z")

    assert found(waggle, "queue drains sighup")[0] == "The queue drains on SIGHUP"
    assert found(waggle, "logs") == ["Logs go to loki", "Logs go to disk"]


def test_later_frames_do_not_change_how_the_past_ranks(waggle):
    add(waggle, "cache keys", createdAt="2020-01-01T00:00:00Z")
    add(waggle, "cache keys are hashed before use", createdAt="2021-01-01T00:00:00Z")
    then = found(waggle, "cache")
    add(waggle, "cache warming", createdAt="2024-01-01T00:00:00Z")

    assert found(waggle, "cache", asOf="2023-01-01T00:00:00Z") == then
    assert then == ["cache keys are hashed before use", "cache keys"]


def test_a_turn_is_found_by_the_question_that_it_answers(waggle):
    turns = [("a", "Which broker do we pick?"), ("b", "Lunch?"), ("a", "Pick Huey, I say"), ("b", "Pick pizza then")]
    add(waggle, *({"sessionId": session, "content": text} for session, text in turns), kind="excerpt")

    answers = [text for text in found(waggle, "pick a broker") if text.startswith("Pick")]

    assert answers == ["Pick Huey, I say", "Pick pizza then"]


def test_a_date_or_a_speaker_in_the_query_decides_between_like_frames(waggle):
    add(waggle, "Ada: Bob broke the build", createdAt="2023-05-10T00:00:00Z", kind="excerpt")
    add(waggle, "Bob: Ada broke the build", createdAt="2024-02-10T00:00:00Z", kind="excerpt")

    assert found(waggle, "what did we break in May 2023?")[0].startswith("Ada")
    assert found(waggle, "what did Ada say about the build?")[0].startswith("Ada")
    assert found(waggle, "what did Bob say about the build?")[0].startswith("Bob")


@pytest.mark.parametrize(
    ("query", "inside", "outside"),
    [
        ("on 3rd of March, 2022", "2022-03-03", "2022-03-25"),
        ("around Mar 3", "2024-03-03", "2023-03-03"),
        ("in December", "2023-12-20", "2024-12-20"),
        ("the 2021-07-04 outage", "2021-07-04", "2021-07-01"),
        ("what broke yesterday?", "2024-06-14", "2024-06-10"),
    ],
)
def test_periods_are_read(query, inside, outside):
    present = datetime(2024, 6, 15, tzinfo=UTC)
    start, end = period(query, present, present)
    assert [start <= datetime.fromisoformat(f"{day}T00:00Z") < end for day in (inside, outside)] == [True, False]


@pytest.mark.parametrize("query", ["we may march on", "31 February 2024", "0001-01-01", "9999-12-31"])
def test_what_is_no_usable_date_is_just_text(query):
    assert period(query, datetime.now(UTC), datetime.now(UTC)) is None


def test_duplicates_are_folded_but_kept_and_crowd_nothing_out(waggle):
    different = ["Retry uploads 5 times", "Do not retry uploads 3 times", "Retry uploads -3 times"]
    add(waggle, *different)
    add(waggle, *["retry  the uploads 3 times!"] * 400, createdAt="2024-01-01T00:00:00Z")
    shown, *_ = add(waggle, "Retry uploads 3 times", *["padding"] * 20)

    assert sorted(found(waggle, "retry uploads 3 times")) == sorted([shown["content"], *different])
    waggle("forget", shown["id"], "--yes")
    assert "retry  the uploads 3 times!" in found(waggle, "retry uploads 3 times")


def test_a_withheld_duplicate_does_not_hide_one_that_may_go(waggle):
    add(waggle, "The exporter writes Parquet files")
    add(waggle, "The exporter writes Parquet files", sensitivity="private")
    assert "Parquet" in HookedSession(waggle).prompt("what files does the exporter write?")


def test_a_stored_catalog_follows_changes_across_restarts(waggle):
    (old,) = add(waggle, "The wombat listens on port 80")
    for batch in range(2):
        add(waggle, *(f"filler {batch} {number}" for number in range(1000)), kind="excerpt")
    waggle.kill_sidecar(signal.SIGTERM)
    assert found(waggle, "wombat") == [old["content"]]
    stored = len(waggle.stored_bytes())
    eventually(lambda: len(waggle.stored_bytes()) > stored + 80_000)

    add(waggle, "The wombat listens on port 8080", supersedes=old["id"])
    assert found(waggle, "wombat") == ["The wombat listens on port 8080"]
    waggle.kill_sidecar()
    assert found(waggle, "wombat") == ["The wombat listens on port 8080"]
    assert found(waggle, "filler 0 7")[0] == "filler 0 7"


def test_everyday_prompts_get_no_notes(waggle):
    add(waggle, "No deploys on Fridays", "Fix the flaky tests first", "Commit hooks run the linter")
    session = HookedSession(waggle)

    assert [session.prompt(text) for text in ("no", "fix the tests", "commit this")] == ["", "", ""]
    assert "Fridays" in session.prompt("can we deploy on Friday?")


@pytest.mark.real
def test_the_model_leaves_when_idle_and_comes_back_for_a_search(waggle):
    waggle.use_embedding_model()
    add(waggle, "Invoices are emailed to customers monthly", "Our mascot is a bee")
    waggle.wait_until_indexed()
    assert found(waggle, "bee") == ["Our mascot is a bee"]

    eventually(lambda: not children(waggle, "embedder"))

    assert waggle.json("status")["indexing"]["pending"] == 0
    assert found(waggle, "when do clients get billed?") == ["Invoices are emailed to customers monthly"]


@pytest.mark.real
def test_during_a_large_import_a_hook_recalls_without_loading_the_model(waggle):
    waggle.use_embedding_model()
    add(waggle, "We never deploy on Fridays")
    waggle.wait_until_indexed()
    ClaudeTranscript(waggle).talk(*(f"turn {number}" for number in range(20_000)))
    waggle.post("/api/imports", 202, env=waggle.env)
    (reader,) = eventually(lambda: children(waggle, "importing"))
    reader.suspend()
    try:
        eventually(lambda: not children(waggle, "embedder"))

        eventually(lambda: "Fridays" in HookedSession(waggle).prompt("can we deploy on Friday?"))
        assert not children(waggle, "embedder")
    finally:
        reader.resume()


@pytest.mark.real
def test_the_model_is_replaced_if_it_dies_and_dies_with_the_sidecar(waggle):
    waggle.use_embedding_model()
    add(waggle, "Invoices are emailed to customers monthly")
    waggle.wait_until_indexed()
    (first,) = children(waggle, "embedder")

    first.kill()
    eventually(lambda: not psutil.pid_exists(first.pid))
    assert found(waggle, "when do clients get billed?") == ["Invoices are emailed to customers monthly"]

    (second,) = children(waggle, "embedder")
    waggle.kill_sidecar()
    eventually(lambda: not is_alive(second.pid))
