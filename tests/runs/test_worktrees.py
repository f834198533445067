"""A run writes in a worktree, the user's files change only when they say so, and no edit is lost."""

import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from support.programs import script
from support.user import eventually, is_alive
from support.writing import SYSTEM_PATH, act, contents, put, worktree, write
from waggle.errors import Conflict
from waggle.runs.worktrees.site import worktrees_folder

POEM = "".join(f"line {number}\n" for number in range(1, 21))
TOKEN = "ghp_" + "Zq81LmNx7TbV4cRw" * 2 + "9KdE"
DETACHED = ("run", "fix the export", "--write", "--yes", "--detach")


@pytest.fixture
def project(waggle):
    waggle.commit("first", {"poem.txt": POEM, "src/app.py": "x = 1\n", ".gitignore": "build/\n.env\n"})
    return waggle.project


def changed(waggle, *run_id):
    return {file["path"]: file["status"] for file in waggle.json("runs", "diff", *run_id)["files"]}


def state_of(waggle):
    git = waggle.project / ".git"
    refs = waggle.git("for-each-ref", "refs/heads", "refs/tags", "refs/stash")
    return contents(waggle.project), (git / "index").read_bytes(), (git / "HEAD").read_bytes(), refs


def traces(waggle):
    """What is left of Waggle's worktrees, in the repository and on disk."""
    folders = [*waggle.project.glob(".git/worktrees/*"), *waggle.home.glob(".local/share/waggle/worktrees/*")]
    return [*folders, *waggle.git("for-each-ref", "refs/waggle").splitlines()]


def test_a_worktree_starts_from_what_the_user_sees_and_touches_nothing_of_theirs(waggle, claude, project):
    waggle.commit("more", {"gone.txt": "x", "local.cfg": "old", ".gitattributes": "*.bat text\n"})
    put(project, {"staged.txt": "1", "build/forced": "f", "local.cfg": "mine", "run.bat": "a\r\nb\r\n"})
    waggle.git("add", "-f", "staged.txt", "build/forced")
    waggle.git("update-index", "--skip-worktree", "local.cfg")
    put(project, {"staged.txt": "2", "src/app.py": "x = 2\n", "notes/new.md": "new", ".env": "A=1"})
    (project / "gone.txt").unlink()
    before = state_of(waggle)

    write(waggle, claude, "true")

    assert contents(worktree(claude)) == {name: file for name, file in before[0].items() if name != ".env"}
    assert state_of(waggle) == before
    assert changed(waggle) == {}
    folder = waggle.home / ".local/share/waggle/worktrees"
    assert worktree(claude).is_relative_to(folder) and folder.stat().st_mode & 0o777 == 0o700
    assert "nothing to apply" in waggle.refusal("runs", "apply", "--yes")


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_a_repository_with_no_commit_yet(waggle, claude, hashing):
    shutil.rmtree(waggle.project / ".git")
    waggle.git("init", "-q", f"--object-format={hashing}")
    put(waggle.project, {"a.txt": "a\n"})
    write(waggle, claude, "cat a.txt a.txt > b.txt")
    waggle("runs", "apply", "--yes")
    assert (waggle.project / "b.txt").read_text() == "a\na\n"
    assert waggle.git("status", "--short") == "?? a.txt\n?? b.txt"


def test_an_agent_can_settle_the_merge_that_the_user_is_in(waggle, claude, project):
    waggle.git("checkout", "-qb", "other")
    waggle.commit("theirs", {"src/app.py": "x = 2\n"})
    waggle.git("checkout", "-q", "main")
    waggle.commit("ours", {"src/app.py": "x = 3\n"})
    with pytest.raises(subprocess.CalledProcessError):
        waggle.git("merge", "other")

    write(waggle, claude, "grep -q '<<<<' src/app.py; echo 'x = 5' > src/app.py")
    waggle("runs", "apply", "--yes")

    assert (project / "src/app.py").read_text() == "x = 5\n"
    assert waggle.git("status", "--short") == "UU src/app.py"


def test_every_kind_of_change_is_shown_and_applied(waggle, claude, project):
    waggle.commit("more", {"old.txt": "bye\n", "run.sh": "true\n", "becomes-folder": "f", "becomes-file/a": "aa"})
    write(
        waggle,
        claude,
        r"""
        mv poem.txt verse.txt; rm old.txt; chmod +x run.sh; mkdir build; echo kept > build/kept
        git add -A; git add -f build/kept; git commit -qm 'by the agent'
        printf '\0\1\2' > logo.bin; ln -s /etc/hostname link; echo junk > build/junk; mkfifo pipe
        echo a > "$(printf 'tab\tline\n"é*')"; echo b > "$(printf 'latin\351')"; echo c > ./-n
        rm -r becomes-*; mkdir becomes-folder; echo d > becomes-folder/d; echo e > becomes-file
        git init -q nested; echo g > nested/g; echo 'y = 2' >> src/app.py
        """,
    )
    expected = {name: file for name, file in contents(worktree(claude)).items() if name != "build/junk"}
    twin = shutil.copytree(project, waggle.root / "twin")

    files = {file.pop("path"): tuple(file.values()) for file in waggle.json("runs", "diff")["files"]}
    added = ["build/kept", "link", 'tab\tline\n"é*', "latin\\xe9", "-n", "becomes-folder/d", "becomes-file", "nested/g"]
    assert files == {
        **dict.fromkeys(added, ("added", 1, 0, None)),
        **dict.fromkeys(["old.txt", "becomes-folder", "becomes-file/a"], ("deleted", 0, 1, None)),
        "verse.txt": ("renamed", 0, 0, "poem.txt"),
        "run.sh": ("modified", 0, 0, None),
        "logo.bin": ("added", None, None, None),
        "src/app.py": ("modified", 1, 0, None),
    }
    assert "poem.txt → verse.txt" in waggle("runs", "diff", "--stat").stdout
    with waggle.start("runs", "diff") as patch:
        subprocess.run(["git", "apply"], stdin=patch.stdout, cwd=twin, env=waggle.env, check=True)
    assert contents(twin) == expected

    waggle("runs", "apply", "--yes")
    assert contents(project) == expected
    assert traces(waggle) == []


def test_a_long_patch_is_cut_for_display_only(waggle, claude, project):
    write(waggle, claude, "seq 200000 > numbers")
    shown = waggle.json("runs", "diff")
    assert shown["truncated"] and len(shown["patch"]) == 500_000
    assert waggle("runs", "diff").stdout.endswith("+200000\n")


def test_apply_merges_into_what_the_user_has_now(waggle, claude, project):
    put(project, {"draft.txt": "only in the snapshot\n" + POEM, "crlf.txt": "a\r\nb\r\n"})
    (project / "crlf.txt").chmod(0o600)
    waggle.git("config", "core.autocrlf", "input")
    write(waggle, claude, r"sed -i 's/line 20/agent/' poem.txt draft.txt; printf 'c\r\n' >> crlf.txt")
    waggle.git("mv", "poem.txt", "verse.txt")
    waggle.git("commit", "-qm", "rename")
    put(project, {"verse.txt": POEM.replace("line 1\n", "staged\n"), "draft.txt": POEM})
    waggle.git("add", "verse.txt")
    waggle.git("reflog", "expire", "--expire=now", "--all")
    waggle.git("gc", "-q", "--prune=now")
    before = state_of(waggle)

    assert "--yes" in waggle.refusal("runs", "apply")
    assert state_of(waggle) == before
    waggle("runs", "apply", "--yes")

    assert (project / "verse.txt").read_text() == POEM.replace("line 1\n", "staged\n").replace("line 20", "agent")
    assert (project / "draft.txt").read_text() == POEM.replace("line 20", "agent")
    assert (project / "crlf.txt").read_bytes() == b"a\r\nb\r\nc\r\n"
    assert (project / "crlf.txt").stat().st_mode & 0o777 == 0o600
    assert state_of(waggle)[1:] == before[1:]


@pytest.mark.parametrize(
    ("agent", "user", "named"),
    [
        ("echo 2 > src/app.py; rm poem.txt", {"src/app.py": "3", "poem.txt": "p"}, "poem.txt, src/app.py;"),
        (": > .gitignore; echo 1 > .env; echo 1 > build", {".env": "A=1", "build/out": "o"}, ".env, build;"),
        ("mkdir x; echo 1 > x/y", {"x": "a file"}, "in x;"),
    ],
)
def test_a_conflict_changes_nothing_and_names_the_files(waggle, claude, project, agent, user, named):
    write(waggle, claude, f"echo new > harmless.txt; {agent}")
    put(project, user)
    before = state_of(waggle)

    assert named in waggle.refusal("runs", "apply", "--yes")

    assert state_of(waggle) == before
    assert "harmless.txt" in changed(waggle)


def test_three_runs_write_at_once_and_all_are_applied(waggle, claude, project):
    meeting = waggle.root / "meeting"
    meeting.mkdir()
    act(
        claude,
        f"touch {meeting}/$WAGGLE_RUN_ID; until [ $(ls {meeting} | wc -l) = 3 ]; do sleep 0.1; done\n"
        f'n=$(ls {meeting} | grep -n $WAGGLE_RUN_ID | cut -d: -f1); sed -i "$((n * 6))s/line/edit/" poem.txt',
    )
    proposals = [waggle.propose("fix the export", access="workspace-write") for _ in range(3)]
    runs = [waggle.confirm(proposal, allowWrite=True, env=waggle.env)["run"] for proposal in proposals]
    assert [waggle.wait_for(run)["status"] for run in runs] == ["completed"] * 3

    for applying in [waggle.start("runs", "apply", run["id"], "--yes") for run in runs]:
        applying.communicate()

    assert (project / "poem.txt").read_text().count("edit") == 3
    assert traces(waggle) == []


@pytest.mark.parametrize(("command", "verdict"), [("apply", "applied"), ("discard", "discarded")])
def test_work_is_settled_once_and_not_while_a_run_uses_it(waggle, claude, project, command, verdict):
    claude.behave("open('new.txt', 'w').close(); note('wrote', True); time.sleep(600)")
    run = waggle.json(*DETACHED)
    eventually(lambda: claude.noted("wrote"))
    assert "still using" in waggle.refusal("runs", command, "--yes")
    waggle("runs", "cancel")

    settled = waggle.json("runs", command, "--yes")["worktree"]

    assert (settled["state"], (project / "new.txt").exists()) == (verdict, command == "apply")
    assert settled["settledAt"] and waggle.json("runs", "diff")["worktree"] == settled
    assert [entry["metadata"]["runId"] for entry in waggle.feed(f"changes:{verdict}")] == [run["id"]]
    for again in ("apply", "discard"):
        assert f"was {verdict} on" in waggle.refusal("runs", again, "--yes")
    assert traces(waggle) == []


def test_only_what_the_user_saw_is_applied(waggle, claude, project):
    write(waggle, claude, "echo 1 > new.txt")
    terminal = waggle.terminal("runs", "apply")
    terminal.expect("Apply this")
    put(worktree(claude), {"later.txt": "unseen"})
    terminal.sendline("y")
    terminal.expect("changed since you looked")
    assert not (project / "new.txt").exists()


def test_nothing_that_an_agent_or_a_repository_holds_makes_waggles_git_run_a_program(waggle, claude, project):
    ran = waggle.root / "ran"
    trap = script(waggle.root / "trap", f'echo "$0 $*" >> {ran}')
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        (project / ".git/hooks" / hook).symlink_to(trap)
    settings = ["core.fsmonitor", "diff.external", "diff.x.textconv", "merge.x.driver", "filter.x.clean"]
    for name in (*settings, "filter.x.smudge"):
        waggle.git("config", name, trap)
    put(project, {".gitattributes": "* filter=x diff=x merge=x\n"})
    write(
        waggle,
        claude,
        f"""
        sed -i 's/line 20/agent/' poem.txt; echo '* -diff filter=y' > src/.gitattributes; echo 'z = 1' >> src/app.py
        rm .git; git init -q; git init -q src
        for name in core.fsmonitor filter.y.clean; do git config $name {trap}; git -C src config $name {trap}; done
        """,
    )
    put(project, {"poem.txt": POEM.replace("line 1\n", "user\n")})

    assert "+z = 1" in waggle.json("runs", "diff")["patch"]
    act(claude, "test -f .git")
    waggle("runs", "resume", "--yes")
    waggle("runs", "apply", "--yes")

    assert (project / "poem.txt").read_text() == POEM.replace("line 1\n", "user\n").replace("line 20", "agent")
    assert not ran.exists()


def test_an_agents_links_are_not_followed(waggle, claude, project):
    outside = waggle.root / "outside"
    put(outside, {"app.py": "private"})
    write(waggle, claude, f"rm -r src .git; ln -s {outside} src; ln -s {project}/.git .git")
    assert changed(waggle) == {"src": "added", "src/app.py": "deleted"}
    assert "private" not in waggle("runs", "diff").stdout
    waggle("runs", "discard", "--yes")
    assert (outside / "app.py").exists() and waggle.git("status", "--short") == "" and traces(waggle) == []


def test_a_submodule_is_plain_files_and_changes_land_in_its_checkout(waggle, claude, project):
    library = waggle.repository("library")
    waggle.commit("first", {"lib.py": "a\n"}, cwd=library)
    add = ["git", "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor/lib"]
    subprocess.run(add, cwd=project, env=waggle.env | {"PATH": SYSTEM_PATH}, check=True)
    waggle.commit("add the library")
    put(project, {"vendor/lib/extra.py": "b\n"})

    write(waggle, claude, "cat vendor/lib/extra.py >> vendor/lib/lib.py")
    assert changed(waggle) == {"vendor/lib/lib.py": "modified"}
    waggle("runs", "apply", "--yes")

    assert waggle.git("status", "--short", cwd=project / "vendor/lib") == "M lib.py\n?? extra.py"


def test_a_linked_worktree_of_the_users_gets_the_changes_and_keeps_its_record(waggle, claude, project):
    linked, absent = waggle.root / "linked", waggle.root / "unplugged"
    for folder in (linked, absent):
        waggle.git("worktree", "add", "-q", folder)
    shutil.rmtree(absent)
    write(waggle, claude, "echo 1 > new.txt", cwd=linked / "src")
    waggle("runs", "apply", "--yes")
    assert (linked / "src/new.txt").exists() and not (project / "src/new.txt").exists()
    assert sorted(path.name for path in traces(waggle)) == ["linked", "unplugged"]


def test_work_outlives_a_purge(waggle, claude, project):
    write(waggle, claude, "echo 1 > new.txt")
    waggle("purge", "--yes")
    (left,) = waggle.json("runs", "worktrees")["worktrees"]
    waggle("runs", "apply", left["site"]["id"][:8], "--yes")
    assert (project / "new.txt").exists()


def test_clean_up_spares_all_work_and_young_worktrees(waggle, claude, project):
    old = [write(waggle, claude, action) for action in ("true", "echo 1 > new.txt")]
    with closing(sqlite3.connect(waggle.waggle_home / "waggle.db")) as db, db:
        db.execute("UPDATE worktrees SET worktree = json_set(worktree, '$.usedAt', '2020-01-01T00:00:00Z')")
    young = write(waggle, claude, "true")
    write(waggle, claude, "rm -r $PWD")
    assert "is gone" in waggle.refusal("runs", "diff")

    waggle("runs", "discard", "--yes")

    kept = {each["site"]["id"] for each in waggle.json("runs", "worktrees")["worktrees"]}
    assert kept == {old[1]["worktreeId"], young["worktreeId"]}
    assert sum(Path(start["cwd"]).exists() for start in claude.starts) == 2


def test_outside_git_and_for_a_read_only_run_there_is_a_reason(waggle, claude):
    shutil.rmtree(waggle.project / ".git")
    assert "not in git" in waggle.refusal("setup", "--command", "true", "--yes")
    write(waggle, claude, "echo 1 > new.txt")
    for command in (["diff"], ["apply", "--yes"], ["discard", "--yes"]):
        assert "not in git" in waggle.refusal("runs", *command)
    assert (waggle.project / "new.txt").exists()
    waggle("run", "review the export", "--yes")
    assert "read-only" in waggle.refusal("runs", "diff", waggle.json("runs", "show")["id"])


def test_worktrees_keep_out_of_temporary_folders_and_waggles_home():
    def chosen(data_home, waggle_home="/home/ann/.waggle"):
        return str(worktrees_folder({"HOME": "/srv/ann", "XDG_DATA_HOME": data_home}, Path(waggle_home)))

    assert chosen("/data") == "/data/waggle/worktrees"
    for unfit in (chosen(""), chosen("relative"), chosen("/tmp/data"), chosen("/data", "/data/waggle")):
        assert unfit == "/srv/ann/.local/share/waggle/worktrees"
    with pytest.raises(Conflict, match="XDG_DATA_HOME"):
        chosen("", "/srv/ann/.local/share/waggle")


def test_a_setup_is_suggested_and_stored_only_once_confirmed(waggle, project):
    waggle.commit("npm", {"package.json": '{"scripts": {"test": "node t.js"}}', "package-lock.json": "{}"})
    put(project, {".env": "A=1", ".venv/.gitignore": "*", ".venv/bin/python": "", "pytest.ini": ""})
    suggested = "--copy .env --copy .venv --command 'npm ci' --verify 'npm test && .venv/bin/python -m pytest'"
    assert suggested in waggle("setup").stdout
    assert "--yes" in waggle.refusal("setup", "--copy", ".env")
    assert waggle.json("setup")["setup"] is None

    waggle("setup", "--copy", "../.env", "--copy", "../.venv/", "--command", "make", "--yes", cwd=project / "src")
    waggle("setup", "--verify", "make test", "--command", "", "--yes")
    for path, reason in {"..": "not a part", ".git": "not a part", "nil": "There is no", "src": "not ignore"}.items():
        assert reason in waggle.refusal("setup", "--copy", path, "--yes")
    assert "secret" in waggle.refusal("setup", "--command", f"GITHUB_TOKEN={TOKEN} npm ci", "--yes")

    assert waggle.json("setup")["setup"] == {"copies": [".env", ".venv"], "command": None, "verify": "make test"}
    assert waggle.json("setup", "--clear", "--yes")["setup"] is None


def test_nothing_of_the_setup_enters_the_diff_or_leads_to_the_originals(waggle, claude, project):
    put(project, {".env": "A=1", "build/lib/a": "original"})
    (project / "build/absolute").symlink_to(project / "build/lib/a")
    command = "echo preparing; echo made > generated.txt; echo locked >> poem.txt; echo log > build/log"
    waggle("setup", "--copy", ".env", "--copy", "build", "--command", command, "--yes")
    before = contents(project)

    write(
        waggle,
        claude,
        "cat generated.txt > new.txt; : > .gitignore; git add -A\n"
        "for name in .env build/absolute build/lib/a build/new generated.txt; do echo agent >> $name; done",
    )

    assert "preparing" in waggle("runs", "logs").stdout
    assert changed(waggle) == {".gitignore": "modified", "new.txt": "added"}
    waggle("runs", "apply", "--yes")
    assert contents(project) == before | {".gitignore": (b"", 0o600), "new.txt": (b"made\n", 0o600)}


def test_a_failed_setup_is_not_a_failed_verification(waggle, claude, project):
    waggle("setup", "--command", "echo no registry >&2; exit 3", "--verify", "true", "--yes")
    run = write(waggle, claude, "true", expect=1)
    assert (run["status"], run["failure"]["kind"], run["verification"]) == ("failed", "crashed", "none")
    assert "exit code 3" in run["failure"]["message"] and "  no registry" in waggle("runs", "logs").stdout
    assert claude.starts == [] and traces(waggle) == []


@pytest.mark.parametrize(
    "end", [lambda waggle: waggle("runs", "cancel"), lambda waggle: waggle.kill_sidecar(signal.SIGKILL)]
)
def test_a_setup_that_was_cut_short_is_never_taken_for_ready(waggle, claude, project, end):
    pid = waggle.root / "pid"
    waggle("setup", "--command", f"[ -s {pid} ] || {{ echo $$ > {pid}; sleep 600; }}; echo 1 > ready", "--yes")
    waggle(*DETACHED)
    eventually(lambda: pid.exists() and pid.read_text())

    end(waggle)

    eventually(lambda: not is_alive(int(pid.read_text())))
    assert "has no worktree" in waggle.refusal("runs", "diff")
    act(claude, "cp ready new.txt")
    waggle("runs", "resume", "--yes")
    waggle("runs", "apply", "--yes")
    assert (project / "new.txt").exists() and traces(waggle) == []
