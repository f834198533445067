"""Importing memory files, documents and folders."""

import os
import shutil

import pytest

from support.histories import ClaudeTranscript, by_project, contents, frames, imports, project_folder, write


def test_a_document_becomes_unreviewed_notes_that_follow_the_file(waggle, session):
    path = write(
        waggle.home / "notes.md", "\ufeff# Queue\r\n\r\nWe use Redis.\r\n\r\n# Money\r\n\r\nKept in cents.\r\n"
    )
    assert imports(waggle, path) == (2, {})
    kept = frames(waggle)[1]
    assert (kept["origin"], kept["reviewed"], kept["title"], kept["source"]) == (
        "import",
        False,
        "Money",
        "~/notes.md:7",
    )

    write(path, "# Money\n\nKept in cents.\n\n# Queue\n\nWe use Postgres.\n")
    assert imports(waggle, path) == (1, {"known": 1})

    assert contents(waggle) == ["Kept in cents.", "We use Postgres."]
    assert frames(waggle)[0] == kept | {"source": "~/notes.md:3"}
    assert "cents" not in session.prompt("Is money kept in cents?")


def test_none_of_a_long_line_is_lost(waggle):
    text = " ".join(f"word{number}" for number in range(40_000))

    imports(waggle, write(waggle.root / "LOG", text))

    assert "".join(contents(waggle)) == text


def test_memory_files_go_to_their_projects_and_leave_with_their_files(waggle):
    other, quiet = waggle.repository("my-app"), waggle.repository("no.transcripts")
    waggle.repository("my/app")
    ClaudeTranscript(waggle, other).talk("hello")
    memory = write(project_folder(waggle, other) / "memory/MEMORY.md", "of my-app")
    write(project_folder(waggle, quiet) / "memory/build.md", "of the quiet one")
    write(waggle.home / ".codex/memories/MEMORY.md", "of every project")

    imports(waggle)

    assert by_project(waggle) == {
        str(other): ["hello", "of my-app"],
        str(quiet): ["of the quiet one"],
        str(waggle.home): ["of every project"],
    }
    memory.unlink()
    assert waggle.json("import", "--yes")["removed"] == 1
    assert by_project(waggle)[str(other)] == ["hello"]


def test_a_folder_never_brings_another_projects_files_here(waggle):
    other = waggle.repository("other")
    ClaudeTranscript(waggle, other).talk("said there")
    write(project_folder(waggle, other) / "memory/MEMORY.md", "kept there")
    write(waggle.home / ".claude/plans/plan.md", "planned somewhere")
    shutil.copytree(waggle.home / ".claude/projects", waggle.root / "stuff/backup")
    write(waggle.repository("stuff/clone") / "README.md", "of a clone")
    for name in ("Ideas.MD", "node_modules/x/README.md", "code.py", "data.jsonl", ".hidden/a.md"):
        write(waggle.root / "stuff" / name, f'{{"name": "{name}"}}' if name == "data.jsonl" else name)
    os.mkfifo(waggle.root / "stuff/pipe.txt")

    imports(waggle, waggle.root / "stuff")
    assert by_project(waggle) == {
        str(waggle.project): ["Ideas.MD"],
        str(other): ["kept there", "said there"],
        str(waggle.root / "stuff/clone"): ["of a clone"],
    }
    imports(waggle, waggle.home / ".claude")
    assert contents(waggle) == ["Ideas.MD"]


@pytest.mark.parametrize(
    ("name", "data", "remedy"),
    [
        ("missing.md", None, "check the path"),
        ("photo.md", b"\x89PNG\0\0", "give one of those"),
        ("data.jsonl", b'{"name": "Ada"}\n', "give one of those"),
        ("pretty.json", b'[\n {\n  "waggleExport": 1\n }\n]', "give one of those"),
        ("latin.txt", "café".encode("latin-1"), "save it as UTF-8"),
        ("broken.db", b"SQLite format 3\0" + b"x" * 200, "damaged"),
    ],
)
def test_a_file_that_cannot_be_imported_gets_a_remedy(waggle, name, data, remedy):
    if data:
        write(waggle.project / name, data)

    assert remedy in waggle.refusal("import", name)


def test_a_wide_file_in_a_folder_and_a_pipe_are_named(waggle):
    write(waggle.project / "notes/wide.txt", "café".encode("utf-16"))

    assert "save it as UTF-8" in waggle.json("import", "notes")["problems"][0]["problem"]
    assert "from a pipe" in waggle.refusal("import", "/dev/stdin", stdin="A note")
