import base64
import random
import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.memory.passages import passages
from waggle.memory.places import SETTLED_S

README = """\
# Hive

A to-do list for beekeepers.

## Backups

The database is copied to cold storage every night, and copies are kept for ninety days.

## Releasing

```sh
# not a heading
make release
```
"""


def sources(waggle, query):
    return [frame["source"] for frame in waggle.json("recall", query)["results"]]


@pytest.mark.parametrize("with_model", [False, pytest.param(True, marks=pytest.mark.real)])
def test_with_no_agent_a_question_is_answered_from_docs_and_commits(waggle, with_model):
    if with_model:
        waggle.use_embedding_model()
    waggle.commit("Start", {"README.md": README})
    commit = waggle.commit("Drop Redis\n\nRedis lost queued jobs at every restart, so the queue is a table now.")

    from_docs = waggle("run", "how long are database backups kept?", "--yes")
    from_commit = waggle.json("run", "why did we drop Redis?", "--yes")
    unanswerable = waggle.json("run", "which payment provider handles refunds?", "--yes")

    assert from_docs.stdout.startswith("README.md:7, Hive › Backups (")
    assert "> The database is copied to cold storage" in from_docs.stdout
    assert "npm install" in from_docs.stderr
    assert from_commit["result"].startswith(f"commit {commit[:12]}")
    assert (from_commit["executorId"], from_commit["declined"], from_commit["noteId"]) == ("memory", False, None)
    assert unanswerable["declined"]
    assert "no good answer" in unanswerable["result"]
    assert waggle.json("receipts") == {"receipts": []}


def test_the_memory_executor_never_takes_work(waggle):
    assert "No executor can" in waggle.refusal("run", "can you fix the login test?", "--yes")
    assert waggle.json("runs", "list") == {"runs": []}


def test_the_index_follows_head(waggle):
    waggle.commit("Start", {"README.md": README, "docs/old.rst": "Smoke\n=====\n\nSmoke calms the colony.\n"})
    (before,) = waggle.json("recall", "cold storage")["results"]
    assert sources(waggle, "colony") == ["docs/old.rst:4"]

    (waggle.project / "docs/old.rst").unlink()
    waggle.commit("Mention the queen", {"README.md": README.replace("A to-do", "Now in colour.\n\nA to-do")})

    (after,) = waggle.json("recall", "cold storage")["results"]
    assert (after["id"], after["source"]) == (before["id"], "README.md:9")
    assert sources(waggle, "colony") == []
    assert len(sources(waggle, "queen")) == 1
    waggle.git("reset", "-q", "--hard", "HEAD~")
    assert sources(waggle, "queen") == []


def test_head_is_followed_after_the_repository_has_lain_still(waggle):
    waggle.commit("Start", {"README.md": README})
    waggle.commit("Mention the queen")
    waggle.git("worktree", "add", "-q", "-b", "side", side := waggle.root / "side")
    time.sleep(SETTLED_S)
    assert len(waggle.recall("queen", cwd=side)) == 1
    waggle.git("commit", "-q", "--allow-empty", "-m", "Mention the drone", cwd=side)
    assert len(waggle.recall("drone", cwd=side)) == 1

    time.sleep(SETTLED_S)
    assert len(waggle.recall("queen")) == 1
    waggle.git("update-ref", "refs/heads/main", "HEAD~")
    assert waggle.recall("queen") == []


def test_a_forgotten_passage_is_not_indexed_again(waggle):
    waggle.commit("Start", {"README.md": README})
    waggle("forget", waggle.json("recall", "cold storage")["results"][0]["id"], "--yes")
    waggle.commit("Go on")
    assert sources(waggle, "cold storage") == []


def test_only_committed_regular_files_are_read(waggle):
    (waggle.root / "outside.md").write_text("diary of the beekeeper")
    (waggle.project / "diary.md").symlink_to(waggle.root / "outside.md")
    waggle.commit("Start", {".gitignore": "notes.md", "notes.md": "diary, ignored"})
    assert sources(waggle, "diary beekeeper outside") == []


def test_a_document_saved_on_windows_reads_the_same(waggle):
    other = waggle.repository("other")
    waggle.commit("Start", {"unix.md": README})
    waggle.commit("Start", {"WINDOWS.MD": "\ufeff" + README.replace("\n", "\r\n")}, cwd=other)
    (first,), (second,) = (waggle.json("recall", "cold storage", cwd=cwd)["results"] for cwd in (None, other))
    assert {first["source"], second["source"]} == {"unix.md:7", "WINDOWS.MD:7"}
    assert (first["title"], first["content"]) == (second["title"], second["content"])


def test_a_private_key_longer_than_a_passage_is_redacted_whole(waggle):
    body = base64.encodebytes(random.Random(0).randbytes(2400)).decode()
    key = "-----BEGIN RSA PRIVATE" + f" KEY-----\n{body}-----END RSA PRIVATE KEY-----\n"
    waggle.commit("Start", {"keys.md": f"{key}\n# After\n\nRotate yearly.\n"})

    assert sources(waggle, "rotate") == [f"keys.md:{key.count(chr(10)) + 4}"]
    assert not any(line.encode() in waggle.stored_bytes() for line in body.split()[:-1])


LINES = ["", "# One", "## Two", "Title", "=====", "-----", "```", "~~~", "- item", "word " * 60, "ends with:", "\t"]


@given(st.lists(st.sampled_from(LINES) | st.text(st.characters(exclude_characters="\r\n"), max_size=8), max_size=40))
def test_passages_quote_exactly_the_lines_that_they_name(lines):
    found = list(passages("\n".join(lines)))

    assert all(each.text == "\n".join(lines[each.first_line - 1 : each.last_line]) for each in found)
    assert all(first.last_line < second.first_line for first, second in pairwise(found))
    quoted = {number for each in found for number in range(each.first_line - 1, each.last_line)}
    assert all(
        number in quoted for number, line in enumerate(lines) if line == "- item" and not _underlined(lines, number)
    )


def _underlined(lines, number):
    return lines[number + 1 : number + 2] in (["====="], ["-----"])
