"""Readiness, fingerprints and commands, with shell scripts in the place of the tools."""

import json
import os

import psutil
import pytest

from waggle.errors import WaggleError
from waggle.tools import load_tools, probing
from waggle.tools.routes import Address, address

claude_only = pytest.mark.parametrize("tool_id", ["claude-code"])
codex_only = pytest.mark.parametrize("tool_id", ["codex"])

TESTED = {"claude-code": "2.1.361", "codex": "0.182.0"}
LOGGED_IN = {
    "claude-code": json.dumps({"loggedIn": True, "authMethod": "claude.ai", "email": "ada@example.com"}),
    "codex": "Logged in using ChatGPT",
}


def install(user, version=None, sandbox_exit_code=0):
    return user.script(
        user.program,
        f'case "$1" in --version) echo "{version or TESTED[user.tool_id]}";; sandbox) exit {sandbox_exit_code};;'
        f" *) echo '{LOGGED_IN[user.tool_id]}';; esac",
    )


def test_both_tools_are_registered():
    assert {"claude-code", "codex"} <= {tool.adapter.profile.id for tool in load_tools().values() if tool.adapter}


def test_a_subscription_goes_to_its_vendor(user):
    install(user)

    readiness = user.readiness()

    vendor = {"claude-code": "anthropic", "codex": "openai"}[user.tool_id]
    assert (readiness.auth_class, readiness.destination, readiness.endpoint) == ("subscription", vendor, None)
    assert "example.com" not in readiness.model_dump_json()


def test_a_missing_tool_names_the_install_command(user):
    readiness = user.readiness()

    assert not readiness.installed
    assert "not installed; run `npm install -g @" in readiness.remedy


@pytest.mark.parametrize("program", ["#!/bin/sh\necho 'no such module' >&2; exit 1", "#!/bin/sh\necho hi", "\x7fELF"])
def test_a_broken_tool_is_told_from_a_missing_one(user, program):
    user.write(user.program, program).chmod(0o755)

    readiness = user.readiness()

    assert (readiness.installed, readiness.healthy) == (True, False)
    assert "is broken" in readiness.remedy


def test_a_hanging_tool_is_reported_and_ended_with_its_children(user, monkeypatch):
    monkeypatch.setattr(probing, "DEADLINE_S", 1)
    user.script(user.program, f"sleep 600 & echo $! >> {user.folder}/pids; wait")

    readiness = user.readiness()

    assert (readiness.installed, readiness.healthy) == (True, False)
    assert "did not answer" in readiness.remedy
    pids = {int(pid) for pid in (user.folder / "pids").read_text().split()}
    _, alive = psutil.wait_procs([process for process in psutil.process_iter() if process.pid in pids], timeout=2)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_an_older_version_is_unsupported(user):
    install(user, "0.9.0")

    readiness = user.readiness()

    assert (readiness.supported, readiness.version) == (False, "0.9.0")
    assert "older than" in readiness.remedy


def test_a_newer_version_is_ready_with_a_notice(user):
    install(user, "10.0.0-beta.1")

    readiness = user.readiness()

    assert (readiness.healthy, readiness.supported, readiness.remedy) == (True, True, None)
    assert "10.0.0 is newer" in readiness.notices[0]


@claude_only
def test_claude_is_found_in_its_local_install(user):
    user.program = user.home / ".claude/local/claude"

    assert str(install(user)) == user.readiness().path


@codex_only
def test_a_sandbox_that_cannot_hide_files_is_disclosed(user):
    install(user, sandbox_exit_code=1)

    modes = user.readiness().modes

    assert "may be able to read Waggle's files" in modes["read-only"].notices[0]
    assert modes["read-only"].refusal is None
    assert "sandbox does not work here" in modes["workspace-write"].refusal


def test_managed_settings_outrank_the_users(user):
    install(user)
    user.configure_claude(env={"ANTHROPIC_BASE_URL": "https://mine.example"})
    user.configure_codex('openai_base_url = "https://mine.example"')
    user.write(
        user.folder / "etc/managed-settings.d/1.json", {"env": {"ANTHROPIC_BASE_URL": "https://it.example:8443"}}
    )
    user.write(user.folder / "etc/managed_config.toml", 'openai_base_url = "https://it.example:8443"')

    readiness = user.readiness()

    assert (readiness.destination, readiness.endpoint) == ("it.example", "it.example:8443")


@claude_only
@pytest.mark.parametrize("sandbox", [{"enabled": False}, {"excludedCommands": ["docker *"]}])
def test_managed_settings_that_loosen_the_sandbox_take_the_shell_away(user, sandbox):
    install(user)
    managed = user.write(user.folder / "etc/managed-settings.json", {"sandbox": sandbox})

    readiness = user.readiness()

    assert f"{managed} loosens its sandbox" in readiness.modes["workspace-write"].notices[0]
    assert "Bash" not in " ".join(user.command(user.job(readiness=readiness, writable=user.repo)).argv)


@claude_only
def test_an_early_version_writes_without_a_shell(user):
    install(user, "2.1.248")

    mode = user.readiness().modes["workspace-write"]

    assert (mode.refusal, mode.switched_off[0]) == (None, "shell")
    assert "sandbox of 2.1.248" in mode.notices[0]


@codex_only
def test_a_managed_sandbox_that_would_replace_ours_is_refused(user):
    install(user)
    user.write(user.folder / "etc/managed_config.toml", 'sandbox_mode = "workspace-write"')

    assert "would replace Waggle's sandbox" in user.readiness().remedy


@codex_only
@pytest.mark.parametrize(
    ("config", "destination", "authenticated"),
    [
        ('model_provider = "ollama"', "localhost", True),
        ('chatgpt_base_url = "https://proxy.example"', "unknown", True),
        (
            'model_provider = "a"\nmodel_providers.a = { base_url = "https://a.example", env_key = "A" }',
            "a.example",
            False,
        ),
    ],
)
def test_codexs_destination_follows_its_config(user, config, destination, authenticated):
    install(user)
    user.configure_codex(config)

    readiness = user.readiness()

    assert (readiness.destination, readiness.authenticated) == (destination, authenticated)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://API.anthropic.com/", Address("anthropic")),
        (
            "https://api.openai.com.evil.example/v1",
            Address("api.openai.com.evil.example", "api.openai.com.evil.example"),
        ),
        ("http://api.openai.com:81", Address("api.openai.com", "api.openai.com:81")),
        ("https://ada:hunter2@gateway.example/v1?key=1", Address("gateway.example", "gateway.example")),
        ("http://[::1]:8080", Address("::1", "[::1]:8080")),
        ("https://evil.example\\@api.anthropic.com", Address()),
        ("http://local/", Address()),
        ("http://anthropic/", Address()),
        ("gateway.example:80", Address()),
        ("http://host:port", Address()),
    ],
)
def test_a_destination_is_the_host_really_addressed(url, expected):
    assert address(url) == expected


def test_the_fingerprint_changes_with_whatever_bears_on_the_route(user):
    def claude_changes():
        yield user.configure_claude(model="opus")
        yield user.write("../.claude/.credentials.json", "{}")
        yield user.write("../.claude.json", {"oauthAccount": {}})
        yield user.write(user.folder / "etc/managed-settings.json", {})
        yield user.env.update(ANTHROPIC_BASE_URL="https://gateway.example")

    def codex_changes():
        yield user.configure_codex('model_provider = "a"\nmodel_providers.a.env_key = "ACME_KEY"')
        yield user.write("../.codex/auth.json", "{}")
        yield user.env.update(ACME_KEY="dummy")
        yield user.env.update(CODEX_API_KEY="dummy")
        yield user.configure_codex("not toml")

    seen = [user.tool.fingerprint(user.env)]
    install(user)
    seen.append(user.tool.fingerprint(user.env))
    changes = {"claude-code": claude_changes, "codex": codex_changes}[user.tool_id]
    seen += [user.tool.fingerprint(user.env) for _ in changes()]

    assert len(set(seen)) == len(seen) == 7
    assert user.tool.fingerprint(user.env | {"PWD": "/", "CLAUDE_PID": "1", "CODEX_THREAD_ID": "1"}) == seen[-1]


def test_a_run_gets_no_trace_of_its_caller_and_no_other_vendors_key(user):
    kept = user.env | {"LANG": "C", "HTTPS_PROXY": "http://proxy.example"}
    dropped = ["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "CODEX_SANDBOX", "WAGGLE_TOKEN", "OTHER_KEY"]
    user.env = kept | dict.fromkeys([*dropped, "WAGGLE_RUN_ID", "GIT_DIR"], "inherited")

    command = user.command(user.job(), foreign={"OTHER_KEY"})

    assert command.env.items() >= (kept | {"WAGGLE_RUN_ID": "run-1"}).items()
    assert "inherited" not in command.env.values()


@claude_only
def test_a_key_in_the_settings_is_copied_to_neither_argv_nor_disk(user):
    settings = user.configure_claude(env={"ANTHROPIC_AUTH_TOKEN": "dummy-token"})

    command = user.command(user.job())

    assert command.env["ANTHROPIC_AUTH_TOKEN"] == "dummy-token"
    assert "dummy-token" not in " ".join(command.argv)
    assert [path for path in user.folder.rglob("*.json") if "dummy-token" in path.read_text()] == [settings]


def test_a_config_that_breaks_after_the_proposal_stops_the_launch(user):
    user.write("../.claude/settings.json", "{")
    user.configure_codex("[")

    with pytest.raises(WaggleError, match="correct that file"):
        user.command(user.job())


def test_a_pipe_in_the_place_of_a_config_is_not_opened(user):
    install(user)
    for path in (user.configure_claude(), user.configure_codex("")):
        path.unlink()
        os.mkfifo(path)

    assert user.readiness().healthy
