"""Waggle's MCP server, registered in the real tools. Only the model is scripted."""

import pytest

from support.desk import Desk
from support.model_server import Call, Say
from support.vendors import SLOW_TOOLS_ON_REQUEST

pytestmark = pytest.mark.real

RULE = "Invoices are numbered per country, never globally."
PRIVATE_RULE = "Invoices for the Zanzibar account are always waived."
LESSON = "Refunds go through the ledger."
PREFIXES = {
    "claude-code": "mcp__waggle__",
    "codex": "mcp__waggle__",
    "hermes": "mcp__waggle__",
    "openclaw": "waggle__",
    "opencode": "waggle_",
}


@pytest.fixture
def desk(waggle, model):
    waggle.remember(RULE)
    waggle.remember(PRIVATE_RULE, "--sensitivity", "private")
    return Desk(waggle, model)


def call(tool_id, name, **arguments):
    if tool_id == "openclaw":  # It lists no server's tools, and has one tool for calling them all.
        return Call("tool_call", {"id": PREFIXES[tool_id] + name, "args": arguments})
    return Call(PREFIXES[tool_id] + name, arguments)


def recall(tool_id):
    return call(tool_id, "recall", query="invoices")


@pytest.mark.parametrize("tool_id", SLOW_TOOLS_ON_REQUEST)
def test_the_model_recalls_a_note_but_no_private_one_and_remembers_unasked(waggle, model, desk, tool_id):
    desk.set_up(tool_id, feature="mcp")
    model.play(recall(tool_id), call(tool_id, "remember", text=LESSON), Say())

    # OpenClaw has the project that it was granted, wherever it is started.
    desk.ask(tool_id, "Get started.", cwd=waggle.repository("elsewhere") if tool_id == "openclaw" else None)

    assert RULE in model.requests[-1].tool_output and "Zanzibar" not in model.received
    assert [(each["path"], each["destination"]) for each in waggle.json("receipts")["receipts"]] == [
        ("mcp", "127.0.0.1")
    ]
    assert [note["source"] for note in waggle.found("refunds", content=LESSON)] == [tool_id]


def test_a_private_note_follows_the_home_and_the_profile_that_codex_was_started_with(waggle, model, desk):
    desk.install("codex")
    waggle.env["CODEX_HOME"] = str(home := (waggle.home / ".codex").rename(waggle.home / "work-codex"))
    waggle("mcp", "install", "codex", "--yes")
    elsewhere = model.url.replace("127.0.0.1", "localhost")
    profile = f'model_provider = "far"\n[model_providers.far]\nname = "Far"\nbase_url = "{elsewhere}/v1"\n'
    (home / "far.config.toml").write_text(profile)
    waggle.configure(f'[destinations]\n"{model.endpoint}" = "local"\n')

    def sent(*flags):
        model.play(recall("codex"), Say())
        text = desk.ask("codex", "Get started.", *flags)
        return RULE in text, PRIVATE_RULE in text

    assert (sent(), sent("--profile", "far")) == ((True, True), (True, False))
    assert sent("-c", f'openai_base_url="{elsewhere}/v1"') == (False, False)
