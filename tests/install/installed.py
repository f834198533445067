"""Waggle as it is installed outside the checkout. `scripts/test-install` makes the venvs, and names this file."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from support import user
from support.components import require
from support.desk import Desk
from support.model_server import Call, Say
from support.tab import Tab

VENV = Path(os.environ["WAGGLE_TEST_VENV"])
SOURCE = Path(__file__).parents[2] / "src"
RULE = "Invoices are numbered per country, never globally."
QUESTION = "How are the invoices numbered here?"
ANSWER = "Each country has its own invoice sequence."


@pytest.fixture
def waggle(tmp_path, monkeypatch):
    monkeypatch.setattr(user, "WAGGLE", VENV / "bin/waggle")
    person = user.User(tmp_path / "Zoë Müller")
    yield person
    person.kill_sidecar(signal.SIGTERM)


def test_every_source_file_is_installed():
    tracked = subprocess.check_output(["git", "ls-files", "waggle"], cwd=SOURCE, text=True).splitlines()
    (packages,) = VENV.glob("lib/*/site-packages")
    assert tracked and [name for name in tracked if not (packages / name).is_file()] == []


def test_the_main_job_the_page_hooks_mcp_and_uninstalling(waggle, model):
    desk = Desk(waggle, model)
    desk.install("claude-code")
    waggle.use_embedding_model()
    waggle.commit("Start", {"README.md": "A shop."})
    waggle("up", "--no-open", "--yes")
    waggle("mcp", "install", "claude-code", "--yes")
    waggle.remember(RULE, "--kind", "constraint")

    model.play(Say(ANSWER))
    assert waggle("run", QUESTION, "--executor", "claude-code", "--yes").stdout.strip() == ANSWER
    assert RULE in model.requests[0].text

    model.play(Call("mcp__waggle__recall", {"query": "invoices"}), Say())
    desk.ask("claude-code", QUESTION)
    assert {receipt["path"] for receipt in waggle.json("receipts")["receipts"]} >= {"hook", "mcp"}
    assert RULE in model.requests[-1].tool_output

    require(chromium := shutil.which("chromium"), "Chromium is not on PATH: install your system's `chromium` package")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, env={"HOME": str(waggle.root / "browser")})
        tab = Tab(browser.new_context(), waggle)
        tab.open("run", id=waggle.json("runs", "show")["id"])
        tab.sees(ANSWER)
        assert tab.faults == []

    waggle.wait_until_indexed()
    assert waggle.json("status")["indexing"]["problem"] is None
    assert str(VENV) in waggle.json("uninstall", "--purge", "--yes")["removePackage"].replace("""'"'"'""", "'")
    assert not waggle.waggle_home.exists()
    assert not (waggle.home / ".claude/settings.json").exists()


def test_the_hub_says_how_to_add_its_extra_and_works_with_it(waggle, postgres, monkeypatch):
    founding = ("hub", "admin", "acme", "ana", "--database", postgres.url)
    assert "uv pip install --python" in (message := waggle.refusal(*founding)) and "psycopg-pool" in message
    monkeypatch.setattr(user, "WAGGLE", Path(f"{VENV}[hub]", "bin/waggle"))
    assert waggle.json(*founding)["role"] == "admin"
