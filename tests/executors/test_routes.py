"""What a proposal says of Hermes, OpenClaw and opencode. Each is a script here, which only tells its version."""

import pytest

VERSIONS = {"hermes": "Hermes Agent v0.19.0 (2026.7.20)", "openclaw": "OpenClaw 2026.9.6", "opencode": "1.19.5"}
CONFIGS = {
    "hermes": ".hermes/config.yaml",
    "openclaw": ".openclaw/openclaw.json",
    "opencode": ".config/opencode/opencode.jsonc",
}
ROUTES = [
    ("hermes", "model: {provider: openrouter, default: a/b}\nfallback_model: {provider: xai}", "openrouter.ai api_key"),
    ("hermes", "\ufeffmodel:\r\n  provider: Nous\r\n  default: b\r\n", "inference-api.nousresearch.com subscription"),
    ("hermes", "model: {provider: zai, default: b}", "unknown unknown"),
    ("openclaw", "{agents: {defaults: {model: 'fast', models: {'groq/b': {alias: 'fast'}}}}}", "api.groq.com api_key"),
    ("openclaw", "{agents: {defaults: {model: 'a/b'}, entries: {me: {model: 'openai/b'}}}}", "openai unknown"),
    ("openclaw", "{agents: {defaults: {model: 'openai/b'}}, env: {OPENAI_BASE_URL: 'http://a'}}", "unknown unknown"),
    ("opencode", '{"model": "anthropic/b", /* titles */ "small_model": "xai/b"}', "anthropic unknown"),
    ("opencode", '{"model": "a/b", "provider": {"a": {"options": {"baseURL": "http://a.test"}}}}', "a.test gateway"),
]
REFUSALS = [
    ("hermes", "model: {provider: auto, default: b}", "has no provider and model chosen"),
    ("hermes", "model: {provider: copilot-acp, default: b}", "hands its turns to another agent"),
    ("hermes", "model: [", "correct that file"),
    ("openclaw", "{}", "has no provider and model chosen"),
    ("openclaw", "{$include: 'openclaw.json'}", "includes itself"),
    (
        "openclaw",
        "{agents: {defaults: {model: 'a/b', models: {'a/b': {agentRuntime: {id: 'codex'}}}}}}",
        "another agent",
    ),
    ("opencode", "", "set `model` in"),
]


def install(waggle, tool, version):
    (waggle.bin / tool).write_text(f'#!/bin/sh\n[ "$*" = --version ] && echo "{version}"\n')
    (waggle.bin / tool).chmod(0o755)


def propose(waggle, tool, config):
    (path := waggle.home / CONFIGS[tool]).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(config)
    return waggle.propose("Tidy up", preferredExecutorId=tool, env=waggle.env)


def reason(proposal, tool):
    return next(each["reason"] for each in proposal["rejected"] if each["id"] == tool)


@pytest.fixture(autouse=True)
def tools(waggle):
    for tool, version in VERSIONS.items():
        install(waggle, tool, version)


def test_the_destination_and_the_payer_follow_the_one_provider_that_a_run_uses(waggle):
    proposals = [propose(waggle, tool, config) for tool, config, _ in ROUTES]

    assert [f"{each['egress']['destination']} {each['authClass']}" for each in proposals] == [row[2] for row in ROUTES]


def test_a_tool_whose_route_or_access_cannot_be_vouched_for_is_ruled_out(waggle):
    for tool, config, words in REFUSALS:
        assert words in reason(propose(waggle, tool, config), tool)

    install(waggle, "opencode", "1.2.0")
    assert "older than 1.19.5" in reason(propose(waggle, "opencode", '{"model": "a/b"}'), "opencode")
