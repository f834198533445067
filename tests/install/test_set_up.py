"""Completion, the login service, and a venv that moves."""

import os
import plistlib
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

import waggle as package
from support.components import require
from support.configs import snapshot
from support.user import WAGGLE, eventually
from waggle.client.login_service import LoginService
from waggle.settings import Home, own_python

SHELLS = {
    "bash": (["--norc", "--noprofile"], 'eval "$(waggle completion bash)"'),
    "zsh": (["--no-rcs"], 'autoload compinit; compinit -u -D; eval "$(waggle completion zsh)"'),
    "fish": (["--no-config"], "waggle completion fish | source"),
}


def program(name):
    require(found := shutil.which(name), f"{name} is not on PATH: install your system's package")
    return found


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_and_tools_with_no_sidecar(waggle, shell):
    options, line = SHELLS[shell]
    (waggle.bin / "waggle").symlink_to(WAGGLE)
    waggle.env["TERM"] = "dumb"
    assert line.rpartition("; ")[2] in waggle("completion").stdout

    with waggle.terminal(*options, program=program(shell)) as terminal:
        terminal.sendline(line)
        terminal.sendline("waggle hoo\tunin\therm\t")
        terminal.expect("Hermes.* has no hooks")

    assert not (waggle.waggle_home / "sidecar.lock").exists()


def test_the_login_service_is_valid_holds_no_key_and_is_reversible(waggle):
    (waggle.home / ".config").mkdir()
    before, unit = snapshot(waggle), waggle.home / ".config/systemd/user/waggle.service"
    assert "no systemctl" in waggle.refusal("service", "install", "--yes")
    assert not unit.exists()
    (waggle.bin / "systemctl").symlink_to(program("systemctl"))
    # Offline, systemctl only makes links under this home, and talks to no manager.
    waggle.env |= {"SYSTEMD_OFFLINE": "1", "ANTHROPIC_API_KEY": "hunter2"}
    assert "pass --yes" in waggle.refusal("service", "install")

    assert waggle.json("service", "install", "--yes")["problem"] is None

    assert (unit.parent / "default.target.wants/waggle.service").samefile(unit)
    assert "hunter2" not in unit.read_text()
    env = waggle.env | {"XDG_RUNTIME_DIR": str(waggle.root), "SYSTEMD_LOG_LEVEL": "debug"}
    command = [program("systemd-analyze"), "--user", "verify", "--man=no", unit]
    as_parsed = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    assert f"Environment: WAGGLE_HOME={waggle.waggle_home}\n" in as_parsed
    assert "-P -m waggle serve --at-login" in as_parsed

    assert [step["kind"] for step in waggle.json("uninstall", "--yes")["steps"]] == ["service"]
    assert snapshot(waggle) == before


def test_the_login_service_is_found_from_a_shell_with_other_variables(waggle):
    (waggle.bin / "systemctl").symlink_to(program("systemctl"))
    waggle.env["SYSTEMD_OFFLINE"] = "1"
    unit = Path(waggle.json("service", "install", "--yes", env={"XDG_CONFIG_HOME": f"{waggle.home}/etc"})["path"])

    assert (unit.is_relative_to(waggle.home / "etc"), waggle.json("service")["installed"]) == (True, True)
    waggle("uninstall", "--yes", "--purge")
    assert list((waggle.home / "etc").iterdir()) == []


def test_the_login_service_gives_way_to_another_sidecar_and_to_down(waggle):
    agent = plistlib.loads(LoginService(Home(waggle.waggle_home), waggle.env, "darwin").text.encode())
    assert agent["ProgramArguments"][0] == own_python()

    def log_in():
        return subprocess.Popen(agent["ProgramArguments"], env=agent["EnvironmentVariables"] | {"HOME": waggle.home})

    with log_in() as first:
        eventually((waggle.waggle_home / "sidecar.json").exists)
        assert log_in().wait() == 0
        assert waggle.json("status")["pid"] == first.pid
        waggle("down")
    assert (first.returncode, log_in().wait()) == (0, 0)  # Any other ending would have it started again.
    assert "listening" in (waggle.waggle_home / "sidecar.log").read_text()


def test_doctor_notices_a_moved_venv_and_up_repairs_it(waggle):
    def run(folder, *args):
        command = [folder / "bin/python", "-m", "waggle", *args]
        return subprocess.run(command, cwd=waggle.project, env=waggle.env, capture_output=True, text=True).stdout

    venv.create(old := waggle.root / "old venv", symlinks=True)
    (packages,) = old.glob("lib/*/site-packages")
    (packages / "waggle").symlink_to(Path(package.__file__).parent)
    (packages / "dependencies.pth").write_text(os.path.relpath(sysconfig.get_path("purelib"), packages))
    for feature in ("hooks", "mcp"):
        run(old, feature, "install", "cursor", "--yes")
    run(old, "token")
    new = old.rename(waggle.root / "new venv")

    problems = [line for line in run(new, "doctor").splitlines() if "old venv" in line and "which is gone" in line]
    assert [line.split("  ")[1] for line in problems] == ["cursor hooks", "cursor MCP", "sidecar"]

    (new / "bin/waggle").touch()  # as installing does
    run(new, "up", "--no-open", "--yes")
    assert "old venv" not in run(new, "doctor")
