"""Run by `test_discovery_in_a_namespace_of_its_own`."""

import os
import socket
import tomllib

import pytest

from support.chat_model import ChatModel
from support.isolate import is_isolated
from support.model_server import ANSWER, MODEL


def on_port(port):
    assert is_isolated() and os.readlink("/proc/self/ns/net") != os.environ["OUTER_NAMESPACE"]
    server = ChatModel()
    server.socket.close()
    server.socket = socket.create_server(("127.0.0.1", port))
    return server


@pytest.fixture
def ollama():
    with on_port(11434) as server:
        server.documents["/v1/models"] = {"data": [{"id": name} for name in ("big", "qwen3:latest", "nomic-embed")]}
        server.documents["/api/tags"] = {"models": [{"name": "big", "remote_host": "https://ollama.com"}]}
        yield server


def test_a_server_is_found_only_on_request_and_added_only_with_consent(waggle, ollama):
    config = waggle.waggle_home / "config.toml"
    config.write_bytes(before := b'\xef\xbb\xbf# Mine\r\nsearch.model = "" # none\r\n')
    with on_port(1234), on_port(8080) as web_app:
        web_app.documents["/v1/models"] = ["not", "a", "model", "server"]
        waggle.json("executors")
        waggle.propose("Write a poem")
        assert not ollama.other_requests

        found = [(each["server"], each["model"], each["cloud"]) for each in waggle.json("models")["discovered"]]
    assert found == [("Ollama", "big", True), ("Ollama", "qwen3:latest", False), ("LM Studio", MODEL, False)]
    assert "waggle models add qwen3:latest" in waggle("doctor").stdout
    assert "waggle models add qwen3:latest" in waggle("up", "--no-open", "--yes").stderr
    assert "--yes" in waggle.refusal("models", "add", "qwen3")
    assert "big, qwen3:latest" in waggle.refusal("models", "add", "--yes")
    assert config.read_bytes() == before

    waggle("models", "add", "qwen3", "--yes")
    assert "already has" in waggle.refusal("models", "add", "--name", "Default", "--yes")
    waggle("models", "add", "--yes")

    assert config.read_bytes().startswith(before)
    tables = tomllib.loads(config.read_text("utf-8-sig"))["models"]
    assert {name: table["local"] for name, table in tables.items()} == {"default": True, "big": False}
    assert [each["destination"] == "local" for each in waggle.json("models")["models"]] == [True, False]
    assert waggle.json("run", "Write a poem", "--private", "--yes")["result"] == ANSWER


def test_set_up_offers_a_model_that_is_not_in_the_cloud(waggle, ollama):
    terminal = waggle.terminal("up", "--no-open")
    terminal.expect("qwen3:latest.*only if it runs on this machine")
    terminal.sendline("y")
    terminal.expect(r"Added \[models.default\]")
    terminal.read()

    assert waggle.json("models")["models"][0]["destination"] == "local"
