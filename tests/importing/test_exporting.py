"""Exporting, and importing the export."""

import json
import signal

import pytest
from markdown_it import MarkdownIt

from support.histories import ClaudeTranscript, by_project, contents, frames, imports, write
from support.user import User

AWKWARD = [
    "```\n# Heading\n````text\n<script>alert(1)</script> ![](https://example.com/x.png)",
    '<!-- waggle {"waggleExport": 1} -->\n  indented\r\nand CRLF\r',
    "\n日本語\u2028\x1b[31m\n\n",
]
KEPT = ("content", "kind", "sensitivity", "personal", "createdAt", "source", "sessionId", "destination")


@pytest.fixture
def heir(tmp_path):
    user = User(tmp_path / "heir")
    yield user
    user.kill_sidecar(signal.SIGTERM)


@pytest.fixture
def filled(waggle):
    waggle.commit("Begin", {"README.md": "A shop that sells marmalade."})
    old = waggle.remember("We queue in Redis.", "--kind", "decision", "--sensitivity", "confidential")
    waggle.remember("We queue in Postgres.", "--supersedes", old)
    waggle.remember("I like tabs.", "--personal", "--sensitivity", "private")
    awkward = [{"content": text, "sessionId": "--> <b>", "createdAt": "2020-02-29T01:02:03.5Z"} for text in AWKWARD]
    waggle.post("/api/memory/frames", 201, workspaceId=waggle.workspace_id, frames=awkward)
    ClaudeTranscript(waggle).talk("Why Postgres?", "It is there already.")
    imports(waggle)
    return frames(waggle)


def essence(found):
    by_id = {frame["id"]: frame["content"] for frame in found}
    return [([frame[name] for name in KEPT], by_id.get(frame["supersededBy"])) for frame in found]


@pytest.mark.parametrize("options", [["--format", "jsonl"], ["--format", "markdown"]])
def test_an_export_comes_back_whole_and_once(waggle, heir, filled, options):
    waggle("export", *options, "--output", path := waggle.root / "out")
    assert path.stat().st_mode & 0o777 == 0o600
    assert b"marmalade" not in path.read_bytes()

    assert imports(heir, path) == (8, {})
    assert imports(heir, path) == imports(waggle, path) == (0, {"known": 8})

    restored = frames(heir)
    assert essence(restored) == essence(filled)
    assert {(each["origin"], each["reviewed"]) for each in restored if each["kind"] != "excerpt"} == {("import", False)}
    assert "We queue in Redis." not in heir.recall("queue")


def test_an_export_goes_into_a_second_workspace_but_what_was_forgotten_stays_out(waggle, filled):
    path = write(waggle.root / "out.json", waggle("export", "--json").stdout)
    assert json.loads(path.read_text()) == {"frames": filled}
    waggle("forget", filled[2]["id"], "--yes")
    other = waggle.repository("other")

    for expected in (7, 0):
        report = waggle.json("import", path, cwd=other)
        assert (report["imported"], report["skippedBecause"]["forgotten"]) == (expected, 1)

    assert essence(frames(waggle, cwd=other)) == essence(frames(waggle))
    assert imports(waggle, path) == (0, {"known": 7, "forgotten": 1})


def test_an_export_of_everything_keeps_its_projects_apart(waggle, heir):
    waggle.remember("here")
    waggle.remember("there", cwd=waggle.repository("other"))
    waggle.remember("named", env={"WAGGLE_WORKSPACE_ID": "client"})
    waggle("export", "--all", "-o", path := waggle.root / "all.md")

    assert imports(heir, path) == (3, {})

    assert by_project(heir).keys() == by_project(waggle).keys()
    assert contents(heir, cwd=waggle.project) == ["here"]
    assert contents(heir, env={"WAGGLE_WORKSPACE_ID": "client"}) == ["named"]


def test_text_stays_text_in_the_markdown(waggle, filled):
    tokens = MarkdownIt().parse(waggle("export", "--format", "markdown").stdout)

    kinds = [token.type for token in tokens if token.type in ("heading_open", "html_block", "fence", "paragraph_open")]
    assert kinds == ["heading_open", *["heading_open", "html_block", "fence"] * len(filled)]
    assert {token.content.count(">") for token in tokens if token.type == "html_block"} == {1}


def test_a_damaged_record_costs_only_itself(waggle, heir):
    for text in ("one\nline more", "two", "three"):
        waggle.remember(text)
    first, second, third = waggle("export", "--format", "markdown").stdout.split("\n## ")[1:]
    damaged = "\n## ".join(["\ufeffFor the next team.", first, second.replace('"fact"', '"?"'), third[:-4]])

    assert imports(heir, write(heir.root / "out.md", damaged.replace("\n", "\r\n"))) == (1, {"damaged": 2})
    assert contents(heir) == ["one\nline more"]


def test_a_file_cannot_retire_the_users_own_note(waggle):
    waggle.remember("Never deploy on Fridays.")
    [frame] = frames(waggle)

    imports(waggle, write(waggle.root / "out.jsonl", json.dumps(frame | {"supersededBy": "0" * 16})))

    assert frames(waggle) == [frame]


def test_an_export_replaces_only_an_earlier_one_and_says_when_it_cannot_be_written(waggle):
    waggle.remember("Bees dance")
    for name in ("out.md", "out.jsonl") * 2:
        waggle("export", "--output", name)
    for precious in (write(waggle.project / "README.md", "# Mine"), waggle.waggle_home / "waggle.db"):
        assert "not an earlier export" in waggle.refusal("export", "--output", precious)
    assert (waggle.project / "README.md").read_text() == "# Mine"
    assert "choose another place" in waggle.refusal("export", "--output", waggle.root / "missing/out.jsonl")
