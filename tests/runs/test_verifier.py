"""The verifier judges the worktree's code, and that code gets neither keys nor a way out."""

import json
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support.components import require
from support.sockets import sockets_coming_and_going
from support.user import eventually
from support.writing import SYSTEM_PATH, act, contents, put, worktree, write
from waggle.tools import sandbox

TOKEN = "ghp_" + "Zq81LmNx7TbV4cRw" * 2 + "9KdE"
# A build backend that needs nothing from a registry. Its two kinds of editable wheel are those of hatch and setuptools.
BACKEND = """
import os, zipfile

FINDER = '''
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, %r) if name == "calc" else None
sys.meta_path.append(Finder)
'''

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    source = os.path.abspath("src")
    files = {
        "path": {"_calc.pth": source},
        "finder": {"calc.pth": "import __editable___calc", "__editable___calc.py": FINDER % f"{source}/calc.py"},
    }[config_settings["kind"]] | {
        "calc-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: calc\\nVersion: 1\\n",
        "calc-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
        "calc-1.dist-info/entry_points.txt": "[console_scripts]\\ncalc = calc:main\\n",
        "calc-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(f"{wheel_directory}/calc-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return "calc-1-py3-none-any.whl"
"""


@pytest.fixture(autouse=True)
def project(waggle):
    require(not sandbox.obstacle(waggle.env), "there is no working sandbox: install bubblewrap")
    waggle.commit("first", {"a.txt": "a\n", ".gitignore": ".venv\nnode_modules\n__pycache__\n"})
    return waggle.project


def output(run):
    return run["evidence"][-1]["output"]


def test_done_with_failing_tests_is_a_failure_with_evidence(waggle, claude):
    put(
        waggle.project, {"check": f"i=0; while [ $((i += 1)) -lt 30000 ]; do echo $i; done; echo {TOKEN} >&2; echo end"}
    )
    waggle("setup", "--verify", "sh check; exit 4", "--yes")

    run = write(waggle, claude, "true", expect=1)

    assert (run["status"], run["verification"], run["evidence"][0]["exitCode"]) == ("completed", "failed", 4)
    assert output(run).splitlines()[-3::2] == ["29999", "end"] and len(output(run)) < 13_000
    assert TOKEN.encode() not in waggle.stored_bytes()


def test_it_writes_only_in_the_worktree_and_its_own_folders(waggle, claude, project):
    places = f"here .git $TMPDIR/t $XDG_CACHE_HOME/c /tmp/{waggle.root.name} ~/h {project}/a.txt {project}/.git/x ../up"
    check = f'for place in {places}; do (echo x >> $place) 2>/dev/null && echo "${{place##*/}}"; done; true'

    run = write(waggle, claude, "true", "--verify", check)
    assert output(run).split() == ["here", "t", "c", waggle.root.name]
    assert not Path("/tmp", waggle.root.name).exists()

    before = contents(project)
    run = waggle.json("run", "review the export", "--yes", "--verify", check)
    assert output(run).split() == ["t", "c", waggle.root.name] and contents(project) == before


def test_it_sees_no_keys(waggle, claude):
    files = [".ssh/id", ".aws/credentials", ".netrc", ".codex/auth.json", ".config/gh/hosts.yml", ".waggle/note"]
    put(waggle.home, {**dict.fromkeys(files, "confidential\n"), "plain": "readable\n"})
    env = {"ANTHROPIC_API_KEY": "confidential", "NODE_AUTH_TOKEN": "confidential", "ODD_NAME": "confidential"}
    check = f"env; cat /proc/*/environ; cd; cat plain {' '.join(files)}; true"

    run = write(waggle, claude, "true", "--verify", check, env=env | {"NODE_ENV": "test", "PYTHON_EXTRA": TOKEN})

    assert "readable" in output(run) and "NODE_ENV=test" in output(run)
    assert "confidential" not in output(run) and "PYTHON_EXTRA" not in output(run)


def test_it_reaches_its_own_loopback_and_no_server_outside(waggle, claude):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as session:
        session.bind(str(waggle.root / "s"))
        session.listen()
        probe = f"""
import socket
own = socket.create_server(("127.0.0.2", 0))
print(socket.socket().connect_ex(own.getsockname()) == 0, socket.socket().connect_ex({server.getsockname()}) == 0)
print(socket.socket(socket.AF_UNIX).connect_ex({session.getsockname()!r}) == 0)
"""
        put(waggle.project, {"probe.py": probe})
        run = write(waggle, claude, "true", "--verify", shlex.join([sys.executable, "probe.py"]))
    assert output(run).split() == ["True", "False", "False"]


def test_sockets_that_come_and_go_do_not_keep_it_from_starting(waggle, claude):
    with sockets_coming_and_going(waggle.root):
        run = write(waggle, claude, "true", "--verify", "echo once >> starts; cat starts")
    assert output(run) == "once"


def test_a_cancelled_verifier_is_no_verdict(waggle, claude):
    act(claude, "true")
    waggle("run", "fix it", "--write", "--yes", "--detach", "--verify", "echo begun; : > begun; sleep 600")
    eventually(lambda: claude.starts and (worktree(claude) / "begun").exists())
    run = waggle.json("runs", "cancel")
    assert (run["status"], run["verification"]) == ("cancelled", "none")
    assert (run["evidence"][0]["exitCode"], output(run).split()[0]) == (None, "begun")


def test_an_npm_project_is_tested_with_the_worktrees_code(waggle, claude, project):
    require(shutil.which("npm"), "Node.js and npm are not installed")
    waggle.env["PATH"] += f":{Path(shutil.which('npm')).parent}:{SYSTEM_PATH}"
    put(waggle.root, {"shared/package.json": '{"name": "shared"}', "shared/index.js": "module.exports = 2"})
    package = {
        "workspaces": ["calc"],
        "dependencies": {"shared": "file:../shared"},
        "scripts": {"test": "node test.js"},
    }
    files = {
        "package.json": json.dumps(package),
        "calc/package.json": '{"name": "calc", "version": "1.0.0"}',
        "calc/index.js": "module.exports = 1",
        "test.js": "console.log(require.resolve('calc')); process.exit(require('calc') - require('shared'))",
    }
    waggle.commit("npm", files)
    subprocess.run(["npm", "install", "--offline", "--no-audit"], cwd=project, env=waggle.env, check=True)
    suggestion = waggle.json("setup")["suggestion"]
    assert suggestion == {"copies": ["node_modules"], "command": None, "verify": "npm test"}
    waggle("setup", "--copy", "node_modules", "--verify", "npm test", "--yes")

    assert write(waggle, claude, "true", expect=1)["verification"] == "failed"
    run = write(waggle, claude, "echo 'module.exports = 2' > node_modules/calc/index.js")

    assert run["verification"] == "passed" and f"{worktree(claude)}/calc/index.js" in output(run)
    assert [file["path"] for file in waggle.json("runs", "diff")["files"]] == ["calc/index.js"]
    assert (project / "calc/index.js").read_text() == "module.exports = 1"


def install_editable(waggle, venv, kind):
    files = {
        "backend.py": BACKEND,
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "src/calc.py": "import sys\ndef main():\n    print('original', __file__, sys.prefix)\n",
    }
    waggle.commit("python", files)
    pip = ["pip", "--python", venv / "bin/python", "install", "--no-index", "--no-build-isolation"]
    for command in (["venv", "--without-pip", venv], [*pip, f"--config-settings=kind={kind}", "-e", "."]):
        subprocess.run([sys.executable, "-m", *command], cwd=waggle.project, env=waggle.env, check=True)
    waggle.env |= {"PATH": f"{venv}/bin:{waggle.bin}", "VIRTUAL_ENV": str(venv)}


@pytest.mark.parametrize("kind", ["path", "finder"])
def test_a_copied_editable_install_leads_to_the_worktree(waggle, claude, project, kind):
    (waggle.root / "alias").symlink_to(project)
    install_editable(waggle, waggle.root / "alias/.venv", kind)
    waggle("setup", "--copy", ".venv", "--command", "calc", "--verify", "calc", "--yes")

    run = write(waggle, claude, "sed -i s/original/mended/ src/calc.py")

    where = f"{worktree(claude)}/src/calc.py {worktree(claude)}/.venv"
    assert output(run) == f"mended {where}"
    assert f"original {where}" in waggle("runs", "logs").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount namespace")
def test_an_environment_outside_the_project_finds_the_worktrees_code_too(waggle, claude):
    install_editable(waggle, waggle.home / "envs/calc", "path")
    run = write(waggle, claude, "sed -i s/original/mended/ src/calc.py", "--verify", "calc")
    assert output(run).startswith("mended")


def test_a_verifier_that_outlasts_the_time_out_fails_and_the_answer_is_kept(waggle, claude):
    waggle.commit("Start")
    run = write(waggle, claude, "echo 1 > a.txt", "--verify", "sleep 600", "--timeout", "5", expect=1)

    assert (run["status"], run["verification"], run["result"]) == ("completed", "failed", "Done.")
    assert "The verifier was ended after 5 seconds" in run["evidence"][-1]["output"]
