"""The view of git that Claude Code is given, started and spoken to as Claude Code does."""

import json
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.parametrize("tool_id", ["claude-code"])

SECRET = "marmalade"
EVERY_TOOL = [
    ("status", {}),
    ("log", {"patch": True}),
    ("show", {}),
    ("diff", {}),
    ("blame", {"path": "list.txt"}),
    ("file", {"path": "list.txt"}),
]


@pytest.fixture
def ask(user):
    """Calls one tool and gives its text, which starts with `refused: ` if it is an error."""
    user.commit("Start the list", {"list.txt": "bread\n"})
    user.commit("Add honey", {"list.txt": "bread\nhoney\n", "docs/é.md": "Notes.\n"})
    user.write("list.txt", "bread\nhoney\nmilk\n")

    def ask(tool, cwd=None, **arguments):
        argv = user.command(user.job(cwd=cwd)).argv
        server = json.loads(Path(argv[argv.index("--mcp-config") + 1]).read_text())["mcpServers"]["git"]
        request = json.dumps({"id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
        reply = subprocess.check_output([server["command"], *server["args"]], input=request.encode(), env=user.env)
        result = json.loads(reply)["result"]
        return "refused: " * result["isError"] + result["content"][0]["text"]

    return ask


def test_answers_are_gits_own(user, ask):
    user.git("commit", "--allow-empty", "-m", "Mark a release")

    assert ask("status") == user.git("status", "--short", "--branch")
    assert ask("log") == user.git("log", "--decorate")
    assert ask("log", limit=1, pickaxe="honey") == user.git("log", "-1", "HEAD~")
    assert ask("log", grep="Start") == user.git("log", "HEAD~2")
    assert ask("show") == user.git("show")
    assert ask("show", revision="HEAD~", path="list.txt") == user.git("show", "HEAD~", "--", "list.txt")
    assert ask("diff") == user.git("diff")
    assert ask("diff", staged=True) == "(nothing)"
    assert ask("diff", revision="HEAD~2...", path="list.txt") == user.git("diff", "HEAD~2...", "list.txt")
    assert ask("blame", path="list.txt", start=2) == user.git("blame", "-L2,", "HEAD", "list.txt")
    assert ask("file", path=str(user.repo / "docs/é.md")) == "Notes.\n"
    assert ask("file", path="list.txt", revision="HEAD~2") == "bread\n"


def test_a_worktree_has_its_own_head_and_index(user, ask):
    worktree = user.home / "worktree"
    user.git("pack-refs", "--all")
    user.git("worktree", "add", "-b", "old", worktree, "HEAD~")
    user.write(worktree / "new.txt", "")

    assert ask("status", cwd=worktree) == "## old\n?? new.txt\n"


def test_a_long_answer_is_cut_short(user, ask):
    user.write("list.txt", "jam\n" * 500_000)

    answer = ask("diff")

    assert len(answer) < 61_000
    assert answer.endswith("such as one path.]")


def test_nothing_that_the_repository_configures_is_run_and_nothing_is_written(user, ask):
    trap = user.script(user.folder / "trap", f"touch {user.folder}/sprung")
    user.git("init", "inner")
    user.write("inner/a.txt", "one")
    user.git("-C", "inner", "add", "a.txt")
    user.git("-C", "inner", "commit", "-m", "Start")
    user.git("add", "inner")
    user.write("inner/a.txt", "two")
    user.write("docs/é.md", "Notes.\n")
    for repository in (".", "inner"):
        user.write(f"{repository}/.gitattributes", "* filter=trap diff=trap")
        user.script(f"{repository}/.git/hooks/post-index-change", trap)
        for key in ("core.fsmonitor", "core.pager", "filter.trap.clean", "diff.trap.textconv", "diff.external"):
            user.git("-C", repository, "config", key, trap)
    before = {path: path.stat().st_mtime_ns for path in user.repo.rglob("*")}

    assert not [tool for tool, arguments in EVERY_TOOL if ask(tool, **arguments).startswith("refused")]

    assert {path: path.stat().st_mtime_ns for path in user.repo.rglob("*")} == before
    assert not (user.folder / "sprung").exists()
    user.git("status")
    assert (user.folder / "sprung").exists()


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("log", {"revision": "--output=written"}),
        ("diff", {"revision": "HEAD..--output=written"}),
        ("diff", {"revision": "--no-index", "path": "list.txt"}),
        ("diff", {"path": "../diary.txt"}),
        ("diff", {"output": "written"}),
        ("log", {"limit": "1 --output=written"}),
        ("blame", {"path": "list.txt", "revision": "--contents=../diary.txt"}),
        ("blame", {"path": "outside/diary.txt"}),
        ("file", {"path": "/etc/hostname"}),
        ("file", {"path": "a\0b"}),
        ("show", {"revision": "HEAD:list.txt"}),
        ("show", {"revision": "HEAD^{tree}"}),
    ],
)
def test_options_and_outside_paths_are_refused(user, ask, tool, arguments):
    (user.repo / "outside").symlink_to(user.write("../diary.txt", SECRET).parent)

    answer = ask(tool, **arguments)

    assert answer.startswith("refused")
    assert SECRET not in answer
    assert not (user.repo / "written").exists()


def test_the_repository_cannot_move_the_working_tree(user, ask):
    user.git("config", "core.worktree", user.write("../elsewhere/list.txt", SECRET).parent)

    assert SECRET in user.git("diff")
    assert "+milk" in ask("diff")


def test_a_hidden_folder_stays_hidden_even_if_it_was_committed(user, ask):
    user.hidden = user.repo / "state [1]"
    user.commit("Add everything", {"state [1]/token": SECRET})
    user.write("state [1]/token", f"new {SECRET}")
    blob = user.git("rev-parse", "HEAD:state [1]/token").strip()

    answers = [ask(tool, **arguments) for tool, arguments in EVERY_TOOL]
    answers += [ask(tool, path="state [1]/token") for tool, _ in EVERY_TOOL]
    answers += [ask("show", revision=blob), ask("diff", revision=f"{blob}..{blob}")]

    assert "+milk" in answers[2]
    assert SECRET not in "".join(answers)
