"""What a confined command can and cannot do, whoever runs it."""

import os
import shutil
import sys
from pathlib import Path
from socket import AF_UNIX, create_server
from threading import Event

import pytest

from support.components import ROOT, require
from support.programs import script
from support.writing import SYSTEM_PATH, put
from waggle.runs.shell import run_shell
from waggle.tools import sandbox
from waggle.tools.sandbox import Confinement, confine, obstacle, seatbelt_profile

ENV = {"PATH": SYSTEM_PATH}
ANOTHER_USER = ["unshare", "--map-user=1000", "--map-group=1000"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are bubblewrap's")


@pytest.fixture(params=[[], ANOTHER_USER], ids=["as-is", "not-root"])
def confined(request, tmp_path):
    require(not obstacle(ENV), "there is no working sandbox: install bubblewrap")

    def run(command, **rules):
        argv = confine(["sh", "-c", command], Confinement(**rules), tmp_path, ENV)
        return run_shell([*request.param, *argv], tmp_path, ENV, Event()).output.split()

    return run


def access(*names):
    """Prints r and w for each file that can be read and written."""
    check = "printf $f:; grep -q text $f && printf r; echo new >> $f && grep -q new $f && printf w; echo"
    return f"for f in {' '.join(names)}; do {check}; done"


def test_the_inner_rule_decides(confined, tmp_path):
    names = ["plain", "key", "home/key", "home/work/file", "home/work/.git", "home/work/keys/key", "home/docs/file"]
    put(tmp_path, dict.fromkeys(names, "text"))
    (tmp_path / "link").symlink_to("home")
    seen = confined(
        access(*names),
        writable=[tmp_path / "home/work"],
        read_only=[tmp_path / name for name in ("home/work/.git", "home/docs", "missing")],
        hidden=[tmp_path / name for name in ("home/work/keys", "home/key", "link", "key", "missing", "plain/below")],
    )
    assert [each.partition(":")[2] for each in seen] == ["r", "", "", "rw", "r", "", "r"]


def test_a_link_in_a_writable_folder_uncovers_nothing(confined, tmp_path):
    put(tmp_path, {"keys/inner/key": "text", "work/file": ""})
    (tmp_path / "work/.git").symlink_to(tmp_path / "keys/inner")
    rules = {"writable": [tmp_path / "work"], "read_only": [tmp_path / "work/.git"], "hidden": [tmp_path / "keys"]}
    assert confined(access("work/.git/key"), **rules) == ["work/.git/key:"]


def test_it_has_no_privilege_and_sees_no_other_process(confined):
    command = f"""
        grep CapEff /proc/self/status
        test -e /proc/{os.getpid()} || echo alone
        test -w /proc/sys/vm/swappiness || echo fixed
    """
    assert confined(command) == ["CapEff:", "0" * 16, "alone", "fixed"]


def test_a_socket_that_went_away_is_passed_over_and_the_others_stay_covered(tmp_path):
    require(not obstacle(ENV), "there is no working sandbox: install bubblewrap")
    gone, kept = tmp_path / "a", tmp_path / "b"
    with create_server(str(gone), family=AF_UNIX), create_server(str(kept), family=AF_UNIX):
        argv = confine(["stat", "-c", "%F", "b"], Confinement(), tmp_path, ENV)
        gone.unlink()
        assert run_shell(argv, tmp_path, ENV, Event()).output == "character special file"


def test_a_sandbox_that_is_missing_or_broken_is_an_obstacle(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "SYSTEM_FOLDER", tmp_path)
    env = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    assert "install bubblewrap" in obstacle(env)
    script(tmp_path / "bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1")
    assert "No permissions to create new namespace" in obstacle(env)
    require(shutil.which("bwrap"), "bubblewrap is not installed")
    script(tmp_path / "bwrap", f'echo >> {tmp_path}/probes; exec {shutil.which("bwrap")} "$@"')
    assert (obstacle(env), obstacle(env), (tmp_path / "probes").read_text()) == (None, None, "\n")


@pytest.mark.real
def test_the_copy_that_codex_bundles_serves(tmp_path, monkeypatch):
    codex = ROOT / "clis/node_modules/.bin/codex"
    require(codex.exists(), "codex is not installed: run scripts/test")
    monkeypatch.setattr(sandbox, "SYSTEM_FOLDER", tmp_path)
    (tmp_path / "codex").symlink_to(codex)
    env = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    argv = confine(["/bin/sh", "-c", "echo > file || echo refused"], Confinement(), tmp_path, env)
    assert "codex" in argv[0] and run_shell(argv, tmp_path, env, Event()).output == "refused"


def test_the_macos_profile_puts_inner_rules_last_and_quotes_paths():
    profile = seatbelt_profile(Confinement(writable=[Path('/u/a "b"')], hidden=[Path("/u")]))
    assert profile.splitlines()[-2:] == [
        '(deny file-read-data file-write* (subpath "/u"))',
        '(allow file-read* file-write* (subpath "/u/a \\"b\\""))',
    ]
