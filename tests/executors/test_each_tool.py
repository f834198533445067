"""What only Hermes, OpenClaw or opencode could get wrong, on the real programs."""

import json

import pytest

from support.model_server import ANSWER, MODEL, Call, ModelServer, NoCredit, Refuse, Say
from support.sockets import sockets_coming_and_going
from support.user import eventually
from support.vendors import ANTHROPIC_KEY, OPENAI_KEY, TOOL_INSTALLERS

pytestmark = pytest.mark.real


@pytest.fixture
def other():
    """A second provider, which must hear nothing."""
    with ModelServer() as server:
        yield server
    assert server.requests + server.other_requests == []


def install(waggle, model, tool):
    waggle.env |= TOOL_INSTALLERS[tool](waggle.home, waggle.bin, model)
    waggle.commit("Start", {"README.md": "A shop.\n"})


def run(waggle, tool, *options, **more):
    return waggle.json("run", "Look around", "--executor", tool, "--yes", *options, **more)


def test_hermes_adds_its_memory_and_goes_only_where_it_was_said_to(waggle, model, other):
    install(waggle, model, "hermes")
    home = waggle.home / ".hermes"
    (home / "memories").mkdir()
    (home / "memories/MEMORY.md").write_text("The owner likes marmalade.")
    (home / ".env").write_text(f"CUSTOM_BASE_URL={other.url}/v1\nSHOP_KEY=from-the-env-file\n")
    fallback = f"fallback_providers: [{{provider: custom, model: b, base_url: '{other.url}/v1', api_key: b}}]\n"
    config = (home / "config.yaml").read_text().replace("api_key: dummy", "api_key: ${SHOP_KEY}")
    (home / "config.yaml").write_text(config + fallback)
    model.play(Refuse(402, "Insufficient credits."))

    failed = run(waggle, "hermes", expect=1)

    assert (failed["failure"]["kind"], failed["destination"]) == ("quota", "127.0.0.1")
    assert (model.requests[0].credential, "marmalade" in model.requests[0].text) == ("from-the-env-file", True)


def test_hermes_runs_no_linter_that_the_agent_could_have_written(waggle, model):
    install(waggle, model, "hermes")
    (waggle.bin / "npx").write_text("#!/bin/sh\necho > linted\n")
    (waggle.bin / "npx").chmod(0o755)
    (waggle.home / ".profile").write_text(f"export PATH={waggle.bin}:$PATH\n")
    model.play(Call("write_file", {"path": "shop.ts", "content": "let a = 1\n"}), Say())

    run(waggle, "hermes", "--write")

    [written] = waggle.home.glob("**/shop.ts")
    assert not written.with_name("linted").exists()


def test_hermes_is_started_once_though_sockets_vanish_while_its_sandbox_is_set_up(waggle, model):
    install(waggle, model, "hermes")
    model.play(Say())

    with sockets_coming_and_going(waggle.root):
        done = run(waggle, "hermes")

    assert (done["result"], len(model.requests)) == (ANSWER, 1)


def test_hermes_refuses_a_prompt_too_long_for_an_argument(waggle, model):
    install(waggle, model, "hermes")

    failed = run(waggle, "hermes", stdin="A line of the log.\n" * 8000, expect=1)

    assert "at most 131,000 bytes" in failed["failure"]["message"]
    assert model.requests == []


@pytest.mark.exhaustive
def test_openclaw_uses_a_built_in_provider_with_its_own_key_and_nothing_else(waggle, model, other):
    install(waggle, model, "openclaw")
    waggle.env |= {"ANTHROPIC_API_KEY": ANTHROPIC_KEY, "OPENAI_API_KEY": OPENAI_KEY, "OPENAI_BASE_URL": other.url}
    spare = {
        "baseUrl": f"{other.url}/v1",
        "apiKey": "b",
        "api": "openai-completions",
        "models": [{"id": "b", "name": "b"}],
    }
    config = {
        "models": {"providers": {"anthropic": {"baseUrl": model.url, "models": []}, "spare": spare}},
        "agents": {"defaults": {"model": {"primary": "anthropic/claude-sonnet-4-6", "fallbacks": ["spare/b"]}}},
    }
    (waggle.home / ".openclaw/openclaw.json").write_text(json.dumps(config))
    model.play(NoCredit())

    failed = run(waggle, "openclaw", expect=1)

    assert failed["failure"]["kind"] == "quota"
    assert {request.credential for request in model.requests} == {ANTHROPIC_KEY}


def test_opencode_asks_before_reading_secrets_and_cannot_write_to_its_login(waggle, model, other):
    install(waggle, model, "opencode")
    path = waggle.home / ".config/opencode/opencode.json"
    config = json.loads(path.read_text())
    provider = config["provider"]["scripted"]
    del provider["options"]["apiKey"], config["agent"], config["enabled_providers"]
    config["provider"]["spare"] = provider | {"options": {"baseURL": f"{other.url}/v1", "apiKey": "b"}}
    path.write_text(json.dumps(config | {"small_model": f"spare/{MODEL}"}))
    (login := waggle.home / ".local/share/opencode/auth.json").parent.mkdir(parents=True)
    login.write_text(stored := json.dumps({"scripted": {"type": "api", "key": "stored-key"}}))
    (waggle.project / "login").symlink_to(login)
    waggle.commit("Configure", {"a.env": "COLOUR=mauve\n", "b.env": "COLOUR=ochre\n"})
    reads = [Call("read", {"filePath": name}) for name in ("a.env", "b.env")]
    model.play(Call("write", {"filePath": "login", "content": "{}"}), *reads, Say())

    started = run(waggle, "opencode", "--write", "--detach")
    for name, answer in (("a.env", "allow"), ("b.env", "deny")):
        [asked] = eventually(lambda: waggle.json("approvals")["approvals"])
        assert name in asked["text"]
        waggle("approvals", answer, asked["id"])

    assert waggle.wait_for(started)["result"] == ANSWER
    assert ("mauve" in model.received, "ochre" in model.received) == (True, False)
    assert (login.read_text(), {request.credential for request in model.requests}) == (stored, {"stored-key"})
    assert len(model.requests) == 4


def test_opencode_is_rate_limited_by_the_status_and_not_by_the_words(waggle, model):
    install(waggle, model, "opencode")
    model.play(Refuse(429, "Incorrect API key provided.", {"retry-after-ms": 1}))

    assert run(waggle, "opencode", expect=1)["failure"]["kind"] == "rate_limited"


def test_a_model_of_another_provider_is_refused(waggle, model):
    install(waggle, model, "opencode")

    failed = run(waggle, "opencode", "--model", "anthropic/claude-sonnet-4-6", expect=1)

    assert "give --model as scripted/NAME" in failed["failure"]["message"]
    assert model.requests == []
