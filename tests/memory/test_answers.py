import re

import pytest

from waggle.memory.passages import passages, prose
from waggle.memory.question import parse

README = """\
[![Build status of the main branch](https://example.com/badge.svg)](https://example.com/ci)

# Hive

A to-do list for beekeepers.

## Development

Install with `pip install -e .`, then run the tests with `pytest -q`.

## Backups

The database is copied to cold storage every night, and copies are kept for ninety days.
"""
NOTES = [
    "We dropped Redis because it lost queued jobs at every restart.",
    "Deploys go out on Tuesdays, after Maria signs off.",
    "The API must stay compatible with Python 3.9.",
]


@pytest.fixture(params=["keywords", pytest.param("model", marks=pytest.mark.real)])
def either_way(request, waggle):
    if request.param == "model":
        waggle.use_embedding_model()


def quoted(waggle, question):
    """The source of each quote in the answer."""
    run = waggle.post("/api/tools/run", 202, toolId="memory", workspaceId=waggle.workspace_id, prompt=question)["run"]
    run = waggle.wait_for(run)
    assert run["status"] == "completed"
    return re.findall(r"^([^>\s,]+).*\):$", run["result"], re.MULTILINE)


@pytest.mark.usefixtures("either_way")
def test_a_tiny_workspace_answers_what_it_knows_and_nothing_else(waggle):
    waggle.commit("Start", {"README.md": README})
    for note in NOTES:
        waggle.remember(note)
    expected = {
        "how do I run the tests?": ["README.md:9"],
        "how do I install it?": ["README.md:9"],
        "what is this project for?": ["README.md:5"],
        "why did we drop Redis?": ["user"],
        "when do we deploy?": ["user"],
        "why did we drop Postgres?": [],
        "how do I run the linter?": [],
        "how is the database encrypted?": [],
        "what is the capital of Peru?": [],
    }

    assert {question: quoted(waggle, question) for question in expected} == expected


@pytest.mark.real
def test_a_question_need_share_no_word_with_its_answer(waggle):
    waggle.use_embedding_model()
    waggle.commit("Start", {"README.md": README})
    assert quoted(waggle, "how often is the db backed up?") == ["README.md:13"]


def test_a_model_that_cannot_be_had_leaves_keywords(waggle):
    (waggle.waggle_home / "config.toml").write_text(f'search.model = "{waggle.root}/missing"')
    waggle.commit("Start", {"README.md": README})
    assert quoted(waggle, "how do I run the tests?") == ["README.md:9"]


@pytest.mark.usefixtures("either_way")
def test_a_name_that_the_workspace_never_mentions_is_declined(waggle):
    waggle.commit("Start", {"README.md": "# Backups\n\nTo copy the nightly backups to Glacier, run `make archive`.\n"})
    waggle.remember("Dropbox is another workspace's business.", cwd=waggle.repository("other"))

    assert quoted(waggle, "Does it work with Dropbox for backups?") == []
    assert quoted(waggle, "how do I copy backups to Glacier?") == ["README.md:3"]


@pytest.mark.usefixtures("either_way")
def test_the_same_text_is_quoted_once(waggle):
    waggle.commit("Start", {"README.md": README, "docs/index.md": README})
    assert len(quoted(waggle, "how long are database backups kept?")) == 1


@pytest.mark.usefixtures("either_way")
def test_docs_come_before_a_commit_that_says_as_much(waggle):
    waggle.commit("Start", {"README.md": README})
    waggle.commit("Backups: database backups are kept in cold storage for thirty days from now on, not for seven")
    assert quoted(waggle, "how long are database backups kept?")[0] == "README.md:13"


def test_the_name_of_the_project_is_not_searched_for():
    question = parse("Does Hive read hive.toml or HIVE_HOME on macOS?", "hive")
    assert question.text == "Does it read hive.toml or HIVE_HOME on macOS?"
    assert "maco" in question.names and "doe" not in question.names


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("Why was the cache removed?", True),
        ("Which version added proxies?", True),
        ("Why does my build fail?", False),
        ("How do I clear the cache?", False),
    ],
)
def test_questions_about_the_past_are_told_apart(asked, expected):
    assert parse(asked, "hive").about_the_past is expected


def test_an_example_stays_with_the_text_that_leads_up_to_it():
    explanation, example = "word " * 110, "```\n" + "make release\n" * 10 + "```"
    found = passages(f"{explanation}\n\n{example}\n\n{explanation}")
    assert [each.text for each in found] == [f"{explanation}\n\n{example}", explanation]


def test_prose_leaves_out_markup():
    assert (
        prose("![logo](a.png) See [the guide](docs/a.md)\nor :func:`run` https://a.example") == "See the guide or run"
    )
