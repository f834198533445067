import shutil

from support.user import eventually
from waggle.memory.places import git_entries


def test_worktrees_subfolders_and_symlinks_share_a_workspace(waggle):
    waggle.commit("Start", {"src/app.py": ""})
    waggle.git("worktree", "add", "-q", waggle.root / "feature")
    (waggle.root / "link").symlink_to(waggle.project)

    folders = [waggle.project / "src", waggle.root / "feature", waggle.root / "feature/src", waggle.root / "link"]

    assert {waggle.open_workspace(folder) for folder in folders} == {waggle.workspace_id}


def test_two_folders_of_one_name_do_not(waggle):
    first, second = waggle.repository("a/api"), waggle.repository("b/api")
    waggle.remember("The first api uses Postgres", cwd=first)
    assert waggle.recall("Postgres", cwd=second) == []


def test_another_repository_at_the_same_path_is_a_new_workspace(waggle):
    waggle.commit("Start the first client's work")
    waggle.remember("The first client pays late")
    first = waggle.workspace_id
    other = waggle.repository("other")
    waggle.commit("Start something else", cwd=other)
    shutil.rmtree(waggle.project)
    waggle.git("clone", "-q", other, waggle.project, cwd=waggle.root)

    assert "another project" in waggle.post("/api/route-proposals", 409, workspaceId=first, prompt="why?")["error"]
    assert waggle.recall("client") == []
    assert waggle.recall("pays late", env={"WAGGLE_WORKSPACE_ID": first}) == ["The first client pays late"]


def test_a_fresh_clone_of_the_same_repository_keeps_its_memory(waggle):
    waggle.commit("Start")
    waggle.remember("Releases are signed")
    shutil.move(waggle.project, waggle.root / "upstream")
    waggle.git("clone", "-q", waggle.root / "upstream", waggle.project, cwd=waggle.root)
    assert waggle.recall("signed") == ["Releases are signed"]


def test_a_folder_keeps_its_memory_through_git_init_and_rewritten_history(waggle):
    folder = waggle.root / "plain"
    folder.mkdir()
    waggle.remember("Releases are signed", cwd=folder)
    waggle.git("init", "-q", cwd=folder)
    waggle.git("remote", "add", "origin", waggle.root / "upstream", cwd=folder)
    waggle.commit("Start", cwd=folder)
    assert waggle.recall("signed", cwd=folder) == ["Releases are signed"]

    waggle.git("commit", "-q", "--amend", "--allow-empty", "-m", "Begin", cwd=folder)
    waggle.git("reflog", "expire", "--expire=now", "--all", cwd=folder)
    waggle.git("gc", "-q", "--prune=now", cwd=folder)
    assert waggle.recall("signed", cwd=folder) == ["Releases are signed"]


def test_a_workspace_can_be_named_by_hand(waggle):
    named = {"WAGGLE_WORKSPACE_ID": "client a"}
    waggle.remember("Shared between two repositories", env=named)
    assert waggle.recall("shared") == []
    assert waggle.recall("shared", cwd=waggle.repository("other"), env=named) == ["Shared between two repositories"]


def test_a_repository_that_git_cannot_read_for_a_while_keeps_its_memory_and_policy(waggle):
    waggle.commit("Start")
    waggle.remember("Releases are signed")
    waggle("policy", "deny", "anthropic")
    config = waggle.project / ".git/config"
    intact = config.read_text()

    config.unlink()  # A change to `.git` itself, so that git is asked again.
    config.write_text(intact + "[oops")
    assert "bad config" in waggle.refusal("recall", "signed")
    config.write_text(intact)

    assert waggle.recall("signed") == ["Releases are signed"]
    assert waggle.json("policy", "show")["denied"] == ["anthropic"]


def test_a_moved_repository_keeps_its_memory_and_a_copy_does_not_get_it(waggle):
    waggle.commit("Start")
    waggle.remember("Releases are signed")

    assert waggle.recall("signed", cwd=shutil.copytree(waggle.project, waggle.root / "copy")) == []
    assert waggle.recall("signed", cwd=waggle.project.rename(waggle.root / "moved")) == ["Releases are signed"]
    waggle.project.mkdir()
    assert waggle.recall("signed") == []


def test_a_commit_shows_where_refs_are_kept_in_a_reftable(tmp_path):
    """git 2.45 and later can lock and replace its refs in that folder alone."""
    (tables := tmp_path / ".git/reftable").mkdir(parents=True)
    before = git_entries(str(tmp_path))

    def commit():
        (tables / "tables.list.lock").touch()
        (tables / "tables.list.lock").replace(tables / "tables.list")

    eventually(lambda: commit() or git_entries(str(tmp_path)) != before, timeout_s=10)
