"""Runs the manual's examples at a terminal, saying yes to every question."""

import re
import subprocess
import sys
import tomllib

import pexpect
import pytest

from support.chat_model import ChatModel
from support.hooked import HookedSession
from support.manual import PAGES, ROOT, blocks
from support.model_server import Say
from support.teams import REPOSITORY
from support.user import WAGGLE, eventually
from support.vendors import install_codex

pytestmark = pytest.mark.real

ELSEWHERE = ("hub.md", "install.md", "claude-code.md", "codex.md")
"""Their commands install things, or are not Waggle's. The tests of the hub, of installing and of each tool run them."""
NOT_RUN = re.compile(
    r"scripts/|\$dir|^dir=|support.fuzzing"  # They install things, or take minutes.
    r"|^waggle feed( --unacked)? +#|waggle launch|waggle handoff --to"  # They keep the terminal.
    r"|waggle models add|waggle tools kill|waggle team join|waggle skills share"  # They need what is not here.
)


def page(name):
    return ROOT / "docs" / name


def run_examples(user, source, placeholders):
    for line in (line for block in blocks(source, "sh") for line in block.splitlines()):
        if not NOT_RUN.search(line):
            for written, real in placeholders.items():
                line = re.sub(rf"(?<!\w){re.escape(written)}\b", lambda _, real=real: real(), line)
            answer_yes(user.terminal("-c", line, program=user.bin / "bash"), line)
    for block in blocks(source, "python"):
        subprocess.run([sys.executable, "-c", block], cwd=user.project, env=user.env, check=True)


def answer_yes(terminal, line):
    said = ""
    while question := terminal.expect([pexpect.EOF, r"\[[yY]/[nN]\]", r"Which executor\? \[1\]"]):
        said += terminal.before
        terminal.sendline("y" if question == 1 else "1")
    terminal.close()
    assert terminal.exitstatus == 0, f"{line}\n{said}{terminal.before}"


def furnish(user):
    (user.bin / "waggle").symlink_to(WAGGLE)
    for name in ("pytest", "npm"):
        (user.project / "bin").mkdir(exist_ok=True)
        (user.project / "bin" / name).write_text("#!/bin/sh\n")
        (user.project / "bin" / name).chmod(0o755)
    (user.bin / "curl").symlink_to("/usr/bin/curl")
    user.env["PATH"] += f":{user.project}/bin"
    (workflow,) = blocks(page("workflows.md"), "yaml")
    files = {"fix.yaml": workflow, "release.yaml": workflow.replace("  bug: ", "  bug: It hangs ")}
    user.commit(
        "Start",
        files | {"docs/notes.md": "Uploads are retried.", "task.md": "Explain it", ".gitignore": "node_modules"},
    )
    (user.project / "node_modules").mkdir()
    (user.project / "task.md").write_text("Explain the uploads")
    user.repository("api")


def test_the_examples_for_one_person(waggle, claude, model):
    waggle.env |= install_codex(waggle.home, waggle.bin, model)
    furnish(waggle)
    claude.behave("if 'worktree' in os.getcwd(): open(f'{uuid.uuid4()}.txt', 'w').write('new')\nfinish()")
    with ChatModel() as chat:
        chat.play(Say())
        waggle.configure(chat.table(local=True))
        waggle("token")  # A sidecar that a hook started would not have the keys.
        HookedSession(waggle).prompt("Look into the uploads")
        placeholders = {
            "3fa2c1d8": lambda: waggle.remember("The queue is in Redis"),
            "3f2a": lambda: waggle.json("runs", "show")["id"],
            "6d8f7f25": lambda: waggle.json("receipts")["receipts"][0]["id"],
            "127.0.0.1:3333": lambda: f"127.0.0.1:{waggle.api.base_url.port}",
        }
        for source in PAGES:
            if source.name not in (*ELSEWHERE, "teams.md", "adapters.md"):
                run_examples(waggle, source, placeholders)
                waggle("auto", "start")


def test_the_examples_for_a_team(crowd, hubs):
    (ana,) = crowd.team(hubs, "ana")
    furnish(ana)
    placeholders = {"LINK": lambda: re.findall(r'"head": "(\w+)', (ana.project / "audit.jsonl").read_text())[0]}

    run_examples(ana, page("teams.md"), placeholders)

    (policy,) = blocks(page("teams.md"), "toml")
    ana.set_policy(policy.replace("github.com/acme/payments", REPOSITORY))
    eventually(lambda: ana.json("policy", "show")["team"]["only"] == ["anthropic", "gateway.example.com"])


def test_the_example_of_an_adapter(waggle):
    site, source = waggle.root / "site", page("adapters.md")
    for block in blocks(source, "python"):
        (file := site / block.split()[1]).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(block)
    ((group, points),) = tomllib.loads(blocks(source, "toml")[0])["project"]["entry-points"].items()
    (installed := site / "waggle_parrot-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: waggle-parrot\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in points.items()))
    (waggle.bin / "waggle").symlink_to(WAGGLE)
    waggle.env["PYTHONPATH"] = str(site)

    (line,) = blocks(source, "sh")
    answer_yes(waggle.terminal("-c", line, program=waggle.bin / "bash"), line)

    assert waggle.json("runs", "show")["result"] == "Pieces of eight"
    waggle("doctor")


def test_the_examples_of_settings(waggle):
    for source in (each for each in PAGES if each.name not in ("teams.md", "adapters.md")):
        for block in blocks(source, "toml"):
            is_policy = block.startswith("[policy]")
            (waggle.project / ".waggle.toml" if is_policy else waggle.waggle_home / "config.toml").write_text(block)
            assert waggle.json("policy", "show")["problem"] is None
            waggle("executors")
