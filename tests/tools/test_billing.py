"""The route that a proposal names is the one that the real CLI takes."""

import json

import pytest

from support.model_server import ANSWER
from support.vendors import ANTHROPIC_KEY, OPENAI_KEY

pytestmark = pytest.mark.real
claude_only = pytest.mark.parametrize("tool_id", ["claude-code"])
codex_only = pytest.mark.parametrize("tool_id", ["codex"])


def route_and_credential(user, model, foreign=()):
    readiness = user.readiness()
    assert user.run(readiness=readiness, foreign=foreign).outcome.result == ANSWER
    credential = model.requests[-1].credential
    assert (readiness.destination, readiness.endpoint) == ("127.0.0.1", model.endpoint)
    assert not credential or credential[-6:] not in readiness.model_dump_json()
    return readiness.auth_class, readiness.billing_route, credential


def subscribe_to_claude(user):
    login = {"accessToken": "dummy-login", "expiresAt": 4e12, "scopes": ["user:inference"], "subscriptionType": "max"}
    user.write("../.claude/.credentials.json", {"claudeAiOauth": login})


def test_a_logged_out_tool_names_the_login_command(user, model):
    user.env = {name: value for name, value in user.env.items() if not name.endswith("_API_KEY")}
    user.env["OPENAI_API_KEY"] = "ignored by both"

    readiness = user.readiness()

    assert (readiness.healthy, readiness.authenticated, readiness.auth_class) == (True, False, "none")
    assert {"claude-code": "`claude auth login`", "codex": "`codex login`"}[user.tool_id] in readiness.remedy


def test_a_settings_file_with_a_bom_and_crlf_is_used(user, model):
    path = (
        user.configure_claude(model="chosen")
        if user.tool_id == "claude-code"
        else user.configure_codex('model="chosen"')
    )
    user.write(path, "\ufeff" + path.read_text().replace("\n", "\r\n") + "\r\n")

    assert (user.readiness().model, user.run().outcome.model) == ("chosen", "chosen")


@pytest.mark.parametrize("fault", ["syntax", "type"])
def test_a_broken_settings_file_makes_the_tool_unready(user, model, fault):
    path = user.configure_claude(model=5) if user.tool_id == "claude-code" else user.configure_codex("model = 5")
    if fault == "syntax":
        user.write(path, path.read_text() + ",")

    readiness = user.readiness()

    assert (readiness.installed, readiness.healthy, readiness.destination) == (True, False, "unknown")
    assert str(path) in readiness.remedy


def test_the_config_folder_can_be_moved(user, model):
    user.configure_claude(model="chosen")
    user.configure_codex('model = "chosen"')
    for folder, variable in {".claude": "CLAUDE_CONFIG_DIR", ".codex": "CODEX_HOME"}.items():
        user.env[variable] = str((user.home / folder).rename(user.home / variable))

    assert (user.readiness().model, user.run().outcome.model) == ("chosen", "chosen")


@claude_only
@pytest.mark.parametrize(
    ("env", "settings", "expected"),
    [
        ({}, {}, ("subscription", "Claude subscription", "dummy-login")),
        ({"ANTHROPIC_API_KEY": ANTHROPIC_KEY}, {}, ("api_key", "ANTHROPIC_API_KEY", ANTHROPIC_KEY)),
        ({"ANTHROPIC_AUTH_TOKEN": "dummy-1"}, {}, ("gateway", "ANTHROPIC_AUTH_TOKEN", "dummy-1")),
        (
            {"CLAUDE_CODE_OAUTH_TOKEN": "dummy-2"},
            {},
            ("subscription", "Claude subscription (CLAUDE_CODE_OAUTH_TOKEN)", "dummy-2"),
        ),
        (
            {"OPENAI_API_KEY": "dummy-3"},
            {"apiKeyHelper": "echo $OPENAI_API_KEY"},
            ("api_key", "apiKeyHelper", "dummy-3"),
        ),
        (
            {"ANTHROPIC_API_KEY": "dummy-4"},
            {"apiKeyHelper": "echo dummy-5"},
            ("api_key", "ANTHROPIC_API_KEY and apiKeyHelper", "dummy-4"),
        ),
        (
            {"ANTHROPIC_API_KEY": "dummy-6"},
            {"env": {"ANTHROPIC_API_KEY": "dummy-7"}},
            ("api_key", "ANTHROPIC_API_KEY", "dummy-7"),
        ),
    ],
    ids=["login", "key", "gateway", "token", "helper", "key and helper", "env block"],
)
def test_what_replaces_a_claude_subscription(user, model, env, settings, expected):
    subscribe_to_claude(user)
    del user.env["ANTHROPIC_API_KEY"]
    user.env |= env
    user.configure_claude(**settings)

    assert route_and_credential(user, model, foreign={"OPENAI_API_KEY"}) == expected


@claude_only
@pytest.mark.parametrize("in_settings", [True, False])
def test_claudes_endpoint_follows_settings_then_the_state_file_then_the_environment(user, model, in_settings):
    elsewhere = f"http://localhost:{model.server_port}/wrong"
    user.env["ANTHROPIC_BASE_URL"] = elsewhere
    user.write("../.claude.json", {"env": {"ANTHROPIC_BASE_URL": elsewhere if in_settings else model.url}})
    user.configure_claude(env={"ANTHROPIC_BASE_URL": model.url} if in_settings else {})

    assert route_and_credential(user, model) == ("api_key", "ANTHROPIC_API_KEY", ANTHROPIC_KEY)
    assert model.requests[0].headers["host"] == model.endpoint


@claude_only
def test_a_run_that_would_bill_another_account_is_ended(user, model):
    subscribe_to_claude(user)
    confirmed = user.tool.readiness(user.env | {"ANTHROPIC_API_KEY": ""})

    outcome = user.run(readiness=confirmed).outcome

    assert (outcome.result, outcome.failure.kind) == (None, "auth")
    assert "Claude subscription" in outcome.failure.message


@claude_only
@pytest.mark.parametrize(
    ("env", "destination"),
    [
        ({"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"}, "bedrock-runtime.eu-west-1.amazonaws.com"),
        ({"CLAUDE_CODE_USE_BEDROCK": "1"}, "unknown"),
        ({"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "global"}, "aiplatform.googleapis.com"),
        ({"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_RESOURCE": "acme"}, "acme.services.ai.azure.com"),
    ],
)
def test_a_cloud_provider_is_not_anthropic(user, model, env, destination):
    user.configure_claude(env=env)

    readiness = user.readiness()

    assert (readiness.auth_class, readiness.destination) == ("cloud_provider", destination)


@codex_only
def test_codex_api_key_wins_over_a_stored_login(user, model):
    user.write("../.codex/auth.json", json.dumps({"auth_mode": "apikey", "OPENAI_API_KEY": "sk-dummy-stored-123456"}))
    assert route_and_credential(user, model) == ("api_key", "CODEX_API_KEY", OPENAI_KEY)

    user.env["OPENAI_API_KEY"] = user.env.pop("CODEX_API_KEY")
    stored = ("api_key", "the API key stored by `codex login`", "sk-dummy-stored-123456")
    assert route_and_credential(user, model) == stored


@codex_only
@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        ('env_key = "ANTHROPIC_API_KEY"', ("gateway", "ANTHROPIC_API_KEY (provider acme)", ANTHROPIC_KEY)),
        ('experimental_bearer_token = "dummy-1"', ("gateway", "the token of provider acme", "dummy-1")),
        ("requires_openai_auth = true", ("api_key", "CODEX_API_KEY", OPENAI_KEY)),
        ("", ("none", "provider acme, with no credential", "")),
    ],
)
def test_a_custom_provider_has_its_own_credential_and_endpoint(user, model, provider, expected):
    user.env["ANTHROPIC_API_KEY"] = ANTHROPIC_KEY
    user.write(
        "../.codex/config.toml",
        f'model_provider = "acme"\nopenai_base_url = "http://localhost:{model.server_port}"\n'
        "analytics.enabled = false\n"
        f'[model_providers.acme]\nname = "Acme"\nbase_url = "{model.url}/v1"\n{provider}',
    )

    assert route_and_credential(user, model, foreign={"ANTHROPIC_API_KEY"}) == expected


@codex_only
def test_a_providers_key_may_come_from_codexs_env_file(user, model):
    provider = f'name = "Acme", base_url = "{model.url}/v1", env_key = "ACME_KEY"'
    user.configure_codex(f'model_provider = "acme"\nmodel_providers.acme = {{ {provider} }}')
    user.write("../.codex/.env", "ACME_KEY=dummy-1")

    assert user.readiness().authenticated
    assert route_and_credential(user, model) == ("gateway", "ACME_KEY (provider acme)", "dummy-1")


@codex_only
def test_a_profile_chosen_in_the_config_is_refused_as_codex_refuses_it(user, model):
    user.configure_codex('profile = "work"\n[profiles.work]\nmodel_provider = "ollama"')

    readiness = user.readiness()

    assert (readiness.healthy, readiness.destination) == (False, "unknown")
    assert "profile" in readiness.remedy
