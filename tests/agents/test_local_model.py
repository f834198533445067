"""A real model behind a real server. docs/agents.md says how to set them up."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from support.components import ROOT
from support.user import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(900)]

FOLDER = Path(os.environ.get("WAGGLE_TEST_LOCAL_MODEL_DIR") or ROOT / "local-model")
MODEL = str(FOLDER / "model")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    home = tmp_path_factory.mktemp("server")
    command = [FOLDER / "venv/bin/transformers", "serve", MODEL, "--host", "127.0.0.1", "--port", str(port)]
    env = {"HOME": str(home), "PATH": os.defpath, "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}

    def listens():
        assert server.poll() is None, (home / "log").read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with (home / "log").open("w") as log, subprocess.Popen(command, env=env, stdout=log, stderr=log) as server:
        try:
            eventually(listens, timeout_s=600)
            yield f'[models.default]\nbase_url = "http://127.0.0.1:{port}/v1"\nmodel = "{MODEL}"\nlocal = true\n'
        finally:
            server.kill()


def ask(waggle, task, *options, **more):
    return waggle.json("run", task, "--private", "--yes", *options, **more)


def test_a_private_task_is_answered_from_a_private_note(waggle, table):
    waggle.configure(f"{table}tools = false")
    note = waggle.remember("The name of the staging server is Osprey.", "--sensitivity", "private")

    run = ask(waggle, "What is the name of the staging server?", "--executor", f"local:{MODEL}")

    assert (run["status"], run["destination"], run["frameIds"]) == ("completed", "local", [note])
    assert "osprey" in run["result"].lower()
    assert run["usage"]["inputTokens"] > 100 and run["usage"]["outputTokens"] > 0


def test_the_server_takes_a_personas_tools_and_a_cut_off_reply_is_a_failure(waggle, table):
    waggle.configure(f"{table}max_tokens = 3")
    run = ask(waggle, "Write a long essay about bees", expect=1)
    assert "cut off" in run["failure"]["message"]
