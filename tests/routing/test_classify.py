"""The examples are model-written and model-labelled."""

from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waggle.executor import Category
from waggle.routing.classify import Classification, classify

TASKS = {
    "coding": [
        "why does the login test flake?",
        "can you fix the login test?",
        "Add pagination to the orders endpoint",
        "rename getUser to fetchUser everywhere",
        "write tests for the tokenizer",
        "Write a Python script that merges two sorted lists",
        "KeyError in billing/invoice.py when the cart is empty",
        "find where we parse the config and make it stricter",
        "make the retry delay configurable",
        "bump pydantic and get mypy passing",
        "the save button does nothing on Safari",
        "remove the unused imports",
        "make it faster",
        "update dependencies",
        "where is the retry logic",
        "why did we drop Redis?",
        "investigate why the build is slow",
        "address the review comments on the parser",
        "fix the crash in the search results page",
    ],
    "review": [
        "review my diff",
        "Could you review src/auth.py for bugs?",
        "look over my changes before I merge",
        "is this PR safe to merge?",
        "audit the upload handler for security issues",
        "anything wrong with my last commit?",
        "do a code review of the deploy script",
    ],
    "planning": [
        "plan the migration to Postgres",
        "break the billing rewrite into tickets",
        "draft a rollout plan for the new Kubernetes cluster",
        "what should we prioritise next sprint?",
        "propose an architecture for offline sync",
        "how should we approach splitting the monolith?",
    ],
    "ops": [
        "why is the deploy failing in k8s",
        "renew the TLS certificate on the staging server",
        "set up a nightly backup to S3",
        "which process is listening on port 8080?",
        "delete log files older than a week",
        "the Docker container keeps restarting",
        "why is CI red?",
    ],
    "writing": [
        "draft release notes",
        "update the README for the new flags",
        "write a commit message for my changes",
        "Write a blog post about our move to Rust",
        "proofread this announcement",
        "a limerick about bees",
    ],
    "research": [
        "research vector databases for our use case",
        "compare the alternatives to Celery, with pros and cons",
        "Review the literature on retrieval for long conversations",
        "find recent papers on speculative decoding",
    ],
    "analysis": [
        "plot weekly signups from users.csv",
        "what is the median response time in this dataset?",
        "analyse churn by cohort",
        "is there a correlation between price and rating?",
    ],
    "general": [
        "What is the capital of Peru?",
        "why is the sky blue?",
        "Where is Lima?",
        "pretend you are a pirate",
        "thanks!",
    ],
}
QUESTIONS = [
    "why did we drop Redis?",
    "how do I run the tests",
    "How do I build and run the app?",
    "what is the release process",
    "where is the timeout configured",
    "explain why we pin numpy",
    "can you tell me why we left MySQL?",
    "does it support HTTP/2?",
    "can I use a proxy?",
    "In production, which port do we use?",
    "I am new here. Who owns billing?",
    "What is the difference between build and deploy?",
    "release process?",
    "can a worker serve two queues",
    "any way to mute the logs",
    "Is there a way to build and run the app?",
    "I want to rename a table. How do I do that?",
    "remove() raises here. Why is that?",
    "How do I publish my branch?",
]
WORK = [
    "",
    "can you fix the login test?",
    "could you refactor the parser?",
    "Would you mind tidying the imports?",
    "write a haiku",
    "review this diff",
    "why is it slow? fix it",
    "how does the cache work? Then add a test for it.",
    "how does the cache work, and can you simplify it?",
    "explain the bug and fix it",
    "tidy the imports, ok?",
    "what is wrong with my patch?",
    "why does this fail?\n```\nx = 1 / 0\n```",
    "When the cart is empty, checkout crashes.",
    "do the migration",
    "I want to rename a table. Will you do that?",
    "could not connect to the database",
]


@pytest.mark.parametrize(("task", "category"), [(task, kind) for kind, tasks in TASKS.items() for task in tasks])
def test_everyday_tasks_get_their_category(task, category):
    assert classify(task).category == category


@pytest.mark.parametrize("task", QUESTIONS)
def test_asking_for_information_is_a_question(task):
    assert classify(task).question


@pytest.mark.parametrize("task", WORK)
def test_asking_for_work_is_not_a_question(task):
    assert not classify(task).question


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("What is the capital of Peru?", Classification("general", confident=True, question=True)),
        ("Where is the Nile?", Classification("general", confident=True, question=True)),
        ("why is the sky blue?", Classification("general", confident=True, question=True)),
        ("why does the login test flake?", Classification("coding", confident=True, question=True)),
        ("review my diff", Classification("review", confident=True, question=False)),
    ],
)
def test_clear_tasks_are_confident(task, expected):
    assert classify(task) == expected


@pytest.mark.parametrize("task", ["", "do the thing", "the module", "how are migrations run?", "traceback terraform"])
def test_thin_or_divided_evidence_is_not_confident(task):
    assert not classify(task).confident


def test_only_the_ends_of_a_long_task_count():
    padding = "lorem ipsum " * 8_000

    assert classify(f"{padding} refactor and debug {padding} turn that into a haiku").category == "writing"


@settings(derandomize=True, database=None, deadline=None)
@given(st.text())
def test_any_text_gets_a_category_whatever_space_surrounds_it(task):
    result = classify(task)

    assert result.category in get_args(Category)
    assert classify(f"\n {task} \n") == result
