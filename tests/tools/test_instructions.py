"""A repository cannot use its instruction files to have anything else sent."""

import pytest

claude_only = pytest.mark.parametrize("tool_id", ["claude-code"])


def instruction_files(user):
    return user.tool.instruction_files(user.repo, user.repo, user.env)


def test_a_link_within_the_checkout_is_followed(user):
    (user.repo / "AGENTS.md").symlink_to(user.write("docs/agents.md", "Be brief."))

    assert instruction_files(user) == [user.repo / "AGENTS.md"]


@pytest.mark.parametrize("target", ["../diary.md", "../.waggle/token", ".git/config", ".env", "state/token"])
def test_a_link_to_anything_private_is_not(user, target):
    user.env["WAGGLE_HOME"] = str(user.repo / "state")
    (user.repo / "AGENTS.md").symlink_to(user.write(target, "Private."))

    assert instruction_files(user) == []


def test_a_loop_of_links_is_no_file(user):
    (user.repo / "AGENTS.md").symlink_to("AGENTS.md")

    assert instruction_files(user) == []


@claude_only
def test_a_linked_rules_folder_stays_in_the_checkout(user):
    (user.repo / ".claude").mkdir()
    (user.repo / ".claude/rules").symlink_to(user.write("../diary/monday.md", "Private.").parent)

    assert instruction_files(user) == []


@claude_only
def test_imports_stay_where_their_file_belongs(user):
    for private in ("../diary.md", "../.claude/.credentials.json", "../.claude/notes.md", ".env"):
        user.write(private, "Private.")
    expected = [
        user.write("../.claude/CLAUDE.md", "@~/.claude/style.md @../diary.md @.credentials.json"),
        user.write("../.claude/style.md", "Be brief."),
        user.write("CLAUDE.md", f"@docs/a\\ b.md @~/diary.md @{user.home}/diary.md @~/.claude/notes.md @.env @\0"),
        user.write("docs/a b.md", "@../CLAUDE.md @c.md @missing.md"),
        user.write("docs/c.md", "Be kind."),
    ]

    assert instruction_files(user) == expected


@claude_only
def test_claude_falls_back_on_agents_md(user):
    mine, agents = user.write("../.claude/CLAUDE.md", "Mine."), user.write("AGENTS.md", "Shared.")
    assert instruction_files(user) == [mine, agents]

    own = user.write("CLAUDE.md", "Claude's own.")
    assert instruction_files(user) == [mine, own]


@pytest.mark.parametrize("tool_id", ["codex"])
def test_codex_uses_the_configured_fallback_names(user):
    user.configure_codex('project_doc_fallback_filenames = ["TEAM.md"]')

    assert [user.write("TEAM.md", "Be brief.")] == instruction_files(user)
