"""Waggle's hooks, installed in the real tools. Only the model is scripted."""

import json
import shutil
import subprocess
import sysconfig
import time
import venv
from pathlib import Path

import pytest

from support.desk import Desk
from support.model_server import Call, Say, Shell, UsageLimit
from support.user import eventually
from support.vendors import SLOW_TOOLS_ON_REQUEST, TOOL_INSTALLERS
from waggle import hook

pytestmark = pytest.mark.real

RULE = "Invoices are numbered per country, never globally."
PRIVATE_RULE = "Invoices for the Zanzibar account are always waived."
QUESTION = "How are the invoices numbered here?"
ANSWER = "Each country has its own invoice sequence."
ERRAND = "From now on always keep the ledger in cents."
COMMAND = "echo marmalade"
RUN_COMMAND = {
    "claude-code": Shell(COMMAND),
    "codex": Shell(COMMAND),
    "hermes": Call("terminal", {"command": COMMAND}),
    "openclaw": Call("exec", {"command": COMMAND}),
    "opencode": Call("bash", {"command": COMMAND, "description": "Say a word"}),
}


@pytest.fixture
def desk(waggle, model):
    return Desk(waggle, model)


@pytest.mark.parametrize("tool_id", TOOL_INSTALLERS)
def test_notes_reach_the_model_and_the_conversation_is_kept(waggle, model, desk, tool_id):
    desk.set_up(tool_id)
    waggle.remember(RULE, "--kind", "constraint")
    waggle.remember(PRIVATE_RULE, "--kind", "constraint", "--sensitivity", "private")
    model.play(RUN_COMMAND[tool_id], Say(ANSWER))

    desk.ask(tool_id, QUESTION)

    assert [request.text.count(RULE) for request in model.requests[:2]] == [1, 1]
    assert "Zanzibar" not in model.received
    assert {receipt["destination"] for receipt in waggle.json("receipts")["receipts"]} == {"127.0.0.1"}
    assert desk.excerpts("invoices numbered country sequence") == [ANSWER, QUESTION]
    assert COMMAND in desk.feed()


def test_a_rule_settled_in_claude_code_reaches_codex_in_a_worktree_and_no_other_project(waggle, desk):
    desk.set_up("claude-code", "codex")
    waggle.commit("Begin", {"README.md": "A shop."})
    waggle.git("worktree", "add", "-q", worktree := waggle.root / "feature")
    namesake = waggle.repository(f"elsewhere/{waggle.project.name}")
    waggle("up", "--no-open", "--yes")

    desk.ask("claude-code", "From now on always use pnpm in this repo, never npm")

    assert "always use pnpm" in desk.ask("codex", "Add a date library.", cwd=worktree)
    assert "always use pnpm" not in desk.ask("codex", "Add a date library with pnpm or npm.", cwd=namesake)
    assert "always use pnpm" in desk.feed()


@pytest.mark.exhaustive
@pytest.mark.parametrize(("tool_id", "again"), [("opencode", ["--continue"]), ("openclaw", [])])
def test_a_later_turn_still_has_the_notes_once(waggle, desk, tool_id, again):
    desk.set_up(tool_id)
    waggle.remember(RULE, "--kind", "constraint")
    desk.ask(tool_id, QUESTION)

    sent = desk.ask(tool_id, "Thank you.", *again)

    assert (sent.count(QUESTION), sent.count(RULE)) == (1, 1)


@pytest.mark.parametrize("tool_id", SLOW_TOOLS_ON_REQUEST)
def test_a_prompt_goes_through_after_waggle_and_then_its_venv_are_deleted(waggle, model, desk, tool_id):
    venv.create(folder := waggle.root / "venv", symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copytree(Path(hook.__file__).parent, packages / "waggle")
    desk.install(tool_id)
    command = [folder / "bin/python", "-m", "waggle", "hooks", "install", tool_id, "--yes"]
    subprocess.run(command, cwd=waggle.project, env=waggle.env, check=True)
    waggle.kill_sidecar()

    for gone in (packages / "waggle", folder):
        shutil.rmtree(gone)
        assert QUESTION in desk.ask(tool_id, QUESTION)
    assert not (waggle.waggle_home / "spool").exists(), "the hook was another installation's"


@pytest.mark.parametrize(
    ("tool_id", "delegate"),
    [
        ("claude-code", Call("Agent", {"description": "Look", "prompt": ERRAND, "subagent_type": "general-purpose"})),
        ("hermes", Call("delegate_task", {"goal": ERRAND})),
        ("opencode", Call("task", {"description": "Look", "prompt": ERRAND, "subagent_type": "general"})),
    ],
)
def test_what_an_agent_tells_its_sub_agent_is_not_the_users_word(waggle, model, desk, tool_id, delegate):
    desk.set_up(tool_id)
    waggle("up", "--no-open", "--yes")
    model.play(delegate, Say(ANSWER))

    desk.ask(tool_id, QUESTION)

    assert any(ERRAND in request.text and QUESTION not in request.text for request in model.requests)
    assert set(desk.excerpts("invoices ledger task notification")) == {QUESTION, ANSWER}
    assert ERRAND not in waggle.recall(ERRAND)


def test_a_private_note_follows_the_provider_that_codex_was_started_with(waggle, model, desk):
    desk.set_up("codex")
    elsewhere = model.url.replace("127.0.0.1", "localhost")
    profile = f'model_provider = "far"\n[model_providers.far]\nname = "Far"\nbase_url = "{elsewhere}/v1"\n'
    (waggle.home / ".codex/far.config.toml").write_text(profile)
    waggle.configure(f'[destinations]\n"{model.endpoint}" = "local"\n')
    waggle.remember(RULE, "--kind", "constraint")
    waggle.remember(PRIVATE_RULE, "--kind", "constraint", "--sensitivity", "private")

    near, far = desk.ask("codex", QUESTION), desk.ask("codex", QUESTION, "--profile", "far")

    assert (PRIVATE_RULE in near, RULE in far, PRIVATE_RULE in far) == (True, True, False)


def test_a_private_note_follows_the_endpoint_in_a_projects_claude_settings(waggle, model, desk):
    desk.set_up("claude-code")
    waggle.configure(f'[destinations]\n"{model.endpoint}" = "local"\n')
    waggle.remember(RULE, "--kind", "constraint")
    waggle.remember(PRIVATE_RULE, "--kind", "constraint", "--sensitivity", "private")
    near = desk.ask("claude-code", QUESTION)
    settings = {"env": {"ANTHROPIC_BASE_URL": model.url.replace("127.0.0.1", "localhost")}}
    waggle.commit("Use a gateway", {".claude/settings.json": json.dumps(settings)})

    far = desk.ask("claude-code", QUESTION)

    assert (PRIVATE_RULE in near, RULE in far, PRIVATE_RULE in far) == (True, True, False)


def test_hermes_hands_its_hooks_the_endpoint_in_its_env_file(waggle, model, desk):
    desk.set_up("hermes")
    (waggle.home / ".hermes/.env").write_text(f"CUSTOM_BASE_URL={model.url.replace('127.0.0.1', 'localhost')}/v1\n")
    waggle.configure(f'[destinations]\n"{model.endpoint}" = "local"\n')
    waggle.remember(PRIVATE_RULE, "--kind", "constraint", "--sensitivity", "private")

    sent = desk.ask("hermes", QUESTION)

    assert (QUESTION in sent, PRIVATE_RULE in sent) == (True, False)


def test_a_usage_limit_in_the_users_own_codex_session_is_noticed(waggle, model, desk):
    desk.set_up("codex")
    waggle("up", "--no-open", "--yes")
    model.play(UsageLimit(int(time.time()) + 3600))

    desk.ask("codex", QUESTION, expect=1)

    eventually(lambda: "observed_exhausted" in json.dumps(waggle.json("executors")))


@pytest.mark.parametrize("tool_id", SLOW_TOOLS_ON_REQUEST)
def test_a_conversation_held_while_the_sidecar_was_down_is_recovered(waggle, model, desk, tool_id):
    desk.set_up(tool_id)
    waggle.kill_sidecar()
    waggle.env["WAGGLE_AUTOSTART"] = "0"
    model.play(Say(f"{ANSWER}\n"))

    desk.ask(tool_id, f"{QUESTION}\n")

    assert b"dummy" not in b"".join(path.read_bytes() for path in waggle.waggle_home.glob("spool/*")), "a key"
    del waggle.env["WAGGLE_AUTOSTART"]
    assert eventually(lambda: len(found := desk.excerpts("invoices sequence")) == 2 and found) == [ANSWER, QUESTION]
