import json
import re
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import waggle as package
from support.user import eventually, is_alive


def test_up_status_and_down(waggle):
    assert waggle.json("status")["running"] is False

    started = waggle.json("up", "--no-open", "--yes")

    assert waggle.json("status") == started
    assert (started["running"], started["version"], started["indexing"]["pending"]) == (True, package.__version__, 0)
    waggle("down")
    eventually(lambda: not is_alive(started["pid"]))
    assert waggle.json("status")["running"] is False
    assert "was not running" in waggle("down").stderr


def test_ten_racing_commands_share_one_sidecar(waggle):
    racers = [waggle.start("remember", f"racer number {number}", "--json") for number in range(10)]

    frames = [json.loads(racer.communicate()[0]) for racer in racers]

    assert len({frame["workspaceId"] for frame in frames}) == 1
    assert len(waggle.recall("racer")) == 10
    assert (waggle.waggle_home / "sidecar.log").read_text().count("is listening") == 1


def test_a_second_serve_is_refused(waggle):
    waggle("up")
    assert "already running" in waggle.refusal("serve")
    assert waggle.json("status")["running"]


def test_autostart_can_be_switched_off(waggle):
    assert "waggle up" in waggle.refusal("recall", "anything", env={"WAGGLE_AUTOSTART": "0"})
    assert waggle.json("status")["running"] is False


def test_a_chosen_port_that_is_taken_is_an_error(waggle):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = str(squatter.getsockname()[1])
        assert f"Port {port} cannot be used" in waggle.refusal("up", env={"WAGGLE_PORT": port})


def test_the_default_port_gives_way(waggle):
    try:
        squatter = socket.create_server(("127.0.0.1", 3333))
    except OSError:
        squatter = socket.socket()  # Something else has it already, which does as well.
    with squatter:
        assert not waggle.json("up", env={"WAGGLE_PORT": ""})["url"].endswith(":3333")


def test_an_older_sidecar_is_replaced(waggle):
    older = waggle.root / "older/waggle"
    shutil.copytree(Path(package.__file__).parent, older)
    (older / "__init__.py").write_text('__version__ = "0.0.9"\n')
    old = waggle.json("up", env={"PYTHONPATH": str(older.parent)})
    waggle.remember("Deploys happen on Tuesdays", env={"PYTHONPATH": str(older.parent)})
    assert old["version"] == "0.0.9"

    assert waggle.recall("deploys") == ["Deploys happen on Tuesdays"]

    assert waggle.json("status")["version"] == package.__version__
    eventually(lambda: not is_alive(old["pid"]))


def test_a_home_too_deep_for_a_socket_works(waggle):
    deep = waggle.root / ("deep é " * 20).strip()
    shutil.move(waggle.waggle_home, deep)
    waggle.waggle_home, waggle.env["WAGGLE_HOME"] = deep, str(deep)
    waggle.remember("It still works")
    assert waggle.recall("works") == ["It still works"]


def test_what_waggle_acknowledged_is_stored_through_kill_9(waggle):
    notes = [{"content": f"acknowledged note {number}"} for number in range(200)]
    waggle.post("/api/memory/frames", 201, workspaceId=waggle.workspace_id, frames=notes)

    waggle.kill_sidecar()

    assert len(waggle.json("recall", "acknowledged", "--limit", 1000)["results"]) == 200


def make_newer(store):
    with closing(sqlite3.connect(store)) as db:
        db.execute("PRAGMA user_version = 9999")


def overwrite_middle(store):
    data = store.read_bytes()
    store.write_bytes(data[:8192] + b"\xff" * 16384 + data[8192 + 16384 :])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (make_newer, "newer Waggle"),
        (overwrite_middle, "damaged"),
        (lambda store: store.write_bytes(b""), "damaged"),
        (lambda store: store.write_bytes(store.read_bytes()[:20_000]), "damaged"),
        (lambda store: store.write_text("not a database " * 100), "damaged"),
    ],
)
def test_a_store_that_cannot_be_read_is_refused_and_untouched(waggle, spoil, cause):
    waggle.remember("Something worth keeping")
    waggle("down")
    store = waggle.waggle_home / "waggle.db"
    spoil(store)
    before = store.read_bytes()

    assert cause in waggle.refusal("recall", "keeping")
    assert cause in waggle("doctor", expect=1).stdout
    assert store.read_bytes() == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[routing\n", "line 2"),
        ("[routing]\nprefre = 'codex'", "routing.prefre"),
        ("runs.timeout_seconds = -1", "runs."),
    ],
)
def test_broken_config_gets_one_sentence_and_loses_nothing(waggle, text, cause):
    waggle.remember("Something worth keeping")
    waggle.configure(text)

    while_running = waggle.refusal("propose", "why?")
    waggle("down")
    at_start = waggle.refusal("up")

    assert while_running == at_start
    assert re.search(rf"config\.toml cannot be used \(.*{cause}", at_start)
    waggle.configure()
    assert waggle.recall("keeping") == ["Something worth keeping"]


def test_config_as_people_save_it(waggle, claude):
    text = '\ufeff# mine\r\n\r\n[Search]\r\n\tModel = ""\r\n[Routing]\r\nPrefer = "Claude-Code"  # always\r\n'
    (waggle.waggle_home / "config.toml").write_bytes(text.encode())
    assert waggle.json("propose", "fix the bug")["scores"][0]["parts"]["preference"] == 1


def test_the_home_is_private(waggle):
    waggle("up")
    modes = {name: (waggle.waggle_home / name).stat().st_mode & 0o777 for name in (".", "token", "waggle.db")}
    assert modes == {".": 0o700, "token": 0o600, "waggle.db": 0o600}


def test_doctor_names_the_step_that_enables_each_executor(waggle):
    checks = {check["name"]: check for check in waggle.json("doctor")["checks"]}
    assert checks["memory"]["level"] == "ok"
    assert "install" in checks["claude-code"]["message"]
    assert "install" in checks["codex"]["message"]
