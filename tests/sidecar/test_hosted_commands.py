"""Commands that only read are run by the sidecar for speed. Nobody should be able to tell."""

import socket

import pytest

from waggle import __version__

IN_CLAUDE = {"CLAUDECODE": "1"}


def imports_click(waggle, *args, **options):
    env = {"PYTHONPROFILEIMPORTTIME": "1", **options.pop("env", {})}
    return "click" in waggle(*args, env=env, **options).stderr


@pytest.mark.parametrize("env", [{}, IN_CLAUDE, {"WAGGLE_WORKSPACE_ID": "named"}], ids=["user", "agent", "named"])
def test_the_sidecar_prints_what_the_command_would(waggle, claude, env):
    note = waggle.remember("The café \x1b[31m opens at nine", env=env)
    waggle.remember("The café safe is behind the clock", "--sensitivity", "private")
    waggle.remember("The café of another project", cwd=waggle.repository("other"))
    commands = [("recall", "café"), ("recall", "café", "--json", "--limit", "1"), ("status",)]
    commands += [] if env == IN_CLAUDE else [("notes", "show", note), ("policy", "show"), ("runs", "list"), ("stats",)]

    assert not any(imports_click(waggle, *args, env=env) for args in commands)
    hosted = [waggle(*args, env=env).stdout for args in commands]
    (waggle.waggle_home / "commands.sock").unlink()

    assert imports_click(waggle, "status")
    assert hosted == [waggle(*args, env=env).stdout for args in commands]
    assert "opens at nine" in hosted[0] and ("behind the clock" in hosted[0]) == (not env)


def test_a_mistake_is_explained_and_a_terminal_gets_colour(waggle):
    waggle.remember("The café opens at nine")

    assert "The query is empty" in waggle.refusal("recall", " ")
    assert "No such option" in waggle("recall", "--loud", "café", expect=2).stderr
    assert "Usage:" in waggle("recall", "--help").stdout
    assert "\x1b[1m" in waggle.terminal("recall", "café").read()


def test_it_answers_only_the_owner(waggle, monkeypatch):
    monkeypatch.chdir(waggle.waggle_home)

    def ask(token):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect("commands.sock")
            connection.sendall("\0".join([__version__, token, str(waggle.project), "1", "", "1", "status"]).encode())
            connection.shutdown(socket.SHUT_WR)
            return connection.recv(4096)

    assert ask(waggle("token").stdout.strip()).startswith(b"Waggle")
    assert ask(waggle("token", env=IN_CLAUDE).stdout.strip()) == b""
