"""Short commands are run by the sidecar for speed. Nobody should be able to tell."""

import json
import os
import signal
import socket

import pytest

from support.user import eventually
from waggle import __version__
from waggle.__main__ import HOSTED
from waggle.client.transport import is_listening

IN_CLAUDE = {"CLAUDECODE": "1"}


def imports_click(waggle, *args, env=None):
    env = {"PYTHONPROFILEIMPORTTIME": "1", **(env or {})}
    return "click" in outcome(waggle, *args, env=env)[1]


def outcome(waggle, *args, env):
    with waggle.start(*args, env=env) as process:
        return *process.communicate(), process.returncode


@pytest.mark.parametrize("env", [{}, IN_CLAUDE, {"WAGGLE_WORKSPACE_ID": "named"}], ids=["user", "agent", "named"])
def test_the_sidecar_prints_what_the_command_would(waggle, claude, env):
    note = waggle.remember("The café \x1b[31m opens at nine", env=env)
    waggle.remember("The café safe is behind the clock", "--sensitivity", "private")
    waggle.remember("The café of another project", cwd=waggle.repository("other"))
    waggle("run", "fix the till", "--yes", "--no-memory", env={} if env == IN_CLAUDE else env)
    commands = [("recall", "café"), ("recall", "café", "--json", "--limit", "1"), ("recall", "--loud", "café")]
    commands += [("notes", "show", note), ("notes", "pin", "nothing"), ("policy", "show"), ("runs", "--json")]
    if not env:
        commands += [name.removesuffix(" *").split() for name in sorted(HOSTED - {"remember *", "recall *"})]

    assert not any(imports_click(waggle, *args, env=env) for args in commands)
    hosted = [outcome(waggle, *args, env=env) for args in commands]
    (waggle.waggle_home / "commands.sock").unlink()

    assert imports_click(waggle, "status")
    assert hosted == [outcome(waggle, *args, env=env) for args in commands]
    assert "opens at nine" in hosted[0][0] and ("behind the clock" in hosted[0][0]) == (not env)
    assert {status for _, _, status in hosted} == {0, 1, 2}


def test_a_command_that_the_sidecar_took_is_never_run_again_and_one_that_it_left_runs_once(waggle, monkeypatch):
    pid = waggle.json("recall", "warm") and waggle.json("status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    with waggle.start("remember", "Bees dance", env={"PYTHONPROFILEIMPORTTIME": "1"}) as late:
        next(line for line in late.stderr if "click" in line)
        os.kill(pid, signal.SIGCONT)
        late.communicate()

    monkeypatch.chdir(waggle.waggle_home)
    os.unlink("commands.sock")
    with (
        socket.create_server("commands.sock", family=socket.AF_UNIX) as dying,
        waggle.start("remember", "Bees") as lost,
    ):
        with dying.accept()[0] as connection, connection.makefile("rb") as request:
            request.read()
            connection.sendall(b"+")
        assert "stopped answering" in lost.communicate()[1]

    assert (late.returncode, lost.returncode) == (0, 1)
    assert [note["content"] for note in waggle.json("notes")["notes"]] == ["Bees dance"]


def test_a_mistake_is_explained_and_a_terminal_gets_colour(waggle):
    waggle.remember("The café opens at nine")

    assert "The query is empty" in waggle.refusal("recall", " ")
    assert "No such option" in waggle("recall", "--loud", "café", expect=2).stderr
    assert "after `--`" in waggle("remember", "- Tabs in Makefiles", expect=2).stderr
    assert "- Tabs in Makefiles" in waggle("remember", "--", "- Tabs in Makefiles").stdout
    assert "Usage:" in waggle("recall", "--help").stdout
    assert "\x1b[1m" in waggle.terminal("recall", "café").read()
    assert "version" in waggle("--version", "status").stdout
    assert "Nothing of the kind" in waggle("receipts", "--to", "show").stdout
    waggle.env["NO_COLOR"] = "1"
    assert "\x1b" not in waggle.terminal("recall", "café").read()


def test_a_command_during_a_shutdown_starts_another_sidecar(waggle):
    waggle.remember("Bees dance")
    sidecar = json.loads((waggle.waggle_home / "sidecar.json").read_text())
    with socket.create_connection(("127.0.0.1", waggle.api.base_url.port)) as lingering:
        head = f"Host: localhost\r\nAuthorization: {waggle.api.headers['authorization']}\r\nContent-Length: 9"
        lingering.sendall(f"POST /api/workspaces HTTP/1.1\r\n{head}\r\n\r\n".encode())
        waggle.api.get("/health")
        os.kill(sidecar["pid"], signal.SIGTERM)
        eventually(lambda: not is_listening(sidecar["socket"]))

        waggle.remember("Bees hum")

    assert len(waggle.recall("bees")) == 2


def test_it_answers_only_the_owner(waggle, monkeypatch):
    monkeypatch.chdir(waggle.waggle_home)

    def ask(token):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect("commands.sock")
            connection.sendall(
                "\0".join([__version__, token, str(waggle.project), "1", "", "", "1", "status"]).encode()
            )
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()

    assert ask(waggle("token").stdout.strip()).startswith(b"+Waggle")
    assert ask(waggle("token", env=IN_CLAUDE).stdout.strip()) == b""
