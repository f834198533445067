"""The command does right by the shell that it is called from, whichever shell has started the sidecar."""

import json
import os
import subprocess
from datetime import datetime
from zoneinfo import ZoneInfo

from support.user import WAGGLE

EAST, WEST = {"TZ": "Pacific/Kiritimati"}, {"TZ": "Pacific/Pago_Pago"}  # never on one date


def test_times_and_schedules_follow_the_callers_zone(waggle, claude):
    note = waggle.json("remember", "The walrus cache is in Postgres", env=EAST)
    run = waggle.json("run", "Explain the walrus cache", "--executor", "claude-code", "--yes")
    east, west = (datetime.fromisoformat(note["createdAt"]).astimezone(ZoneInfo(env["TZ"])) for env in (EAST, WEST))
    started = datetime.fromisoformat(run["createdAt"]).astimezone(west.tzinfo)

    assert f"{west:%F}" in waggle("notes", "show", note["id"], env=WEST).stdout
    assert f"{started:%F %R}" in waggle("runs", "list", env=WEST).stdout
    assert [len(waggle.json("receipts", "--since", f"{east:%Y%m%d}", env=env)["receipts"]) for env in (EAST, WEST)] == [
        1,
        0,
    ]
    add = ("schedule", "add", "@yearly", "Why the walrus cache?", "--executor", "memory", "--yes")
    assert waggle.json(*add, env=WEST)["zone"] == WEST["TZ"]
    assert waggle.json(*add)["zone"] != EAST["TZ"]


def test_output_that_cannot_be_written_or_spelt_is_no_crash(waggle):
    waggle.remember("Zürich 発注書")

    def run(*args, **options):
        env = waggle.env | {"PYTHONIOENCODING": "latin-1"}
        return subprocess.run([WAGGLE, *args], env=env, cwd=waggle.project, stderr=subprocess.PIPE, **options)

    for _ in ("run by the sidecar", "run here"):
        assert "Zürich ???".encode("latin-1") in run("recall", "Zürich", stdout=subprocess.PIPE).stdout
        with open("/dev/full", "w") as full:
            for args in (("recall", "Zürich"), ("export",)):
                failed = run(*args, stdout=full)
                assert (failed.returncode, failed.stderr) == (1, b"Error: [Errno 28] No space left on device.\n")
        (waggle.waggle_home / "commands.sock").unlink(missing_ok=True)


def test_a_mistake_in_the_shell_is_named(waggle):
    assert json.loads(waggle("runs", "--json", "list").stdout)["runs"] == []
    assert "line break" in waggle.refusal("remember", "Bees", cwd=waggle.repository("two\nlines"))
    assert "not UTF-8" in waggle.refusal("remember", "Bees", cwd=waggle.repository(os.fsdecode(b"caf\xe9")))
    assert "WAGGLE_WORKSPACE_ID" in waggle.refusal("notes", env={"WAGGLE_WORKSPACE_ID": "a/b"})
    assert "2027-01-31" in waggle("receipts", "--since", "yesterday", expect=2).stderr
    new = waggle.json("notes", "correct", old := waggle.remember("Bees hum"), "Bees dance")["id"]
    assert f"pin {new} instead" in waggle.refusal("notes", "pin", old)
