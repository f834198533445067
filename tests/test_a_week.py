"""A freelancer's week with the real Claude Code and Codex. Only the models' replies are scripted.

Every command is one that the docs or an earlier command's output names, and no id comes from anywhere but the screen.
"""

import contextlib
import csv
import io
import json
import re
import shlex
import subprocess
import time
from datetime import UTC, datetime

import click
import pexpect
import psutil
import pytest

from support.crashes import processes_of
from support.model_server import Hang, ModelServer, Say, Shell, UsageLimit, Write
from support.user import eventually, is_alive
from support.vendors import install_claude_code, install_codex

pytestmark = pytest.mark.real

SETTINGS = (
    '{\r\n\t"permissions": {"allow": ["Bash(ls:*)"]},\r\n'
    '\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}\r\n}'
)
BANKS_RULE = "Never log account numbers in the ledger service."
NIGHT_S = 12
"""Time enough to meet a limit and ask to wait for it, before the power goes."""


class Freelancer:
    """Works for a shop, which is the scratch user's own project, and for a bank, which forbids OpenAI."""

    def __init__(self, waggle, anthropic, openai):
        self.waggle, self.anthropic, self.openai = waggle, anthropic, openai
        self.shop, self.bank = waggle.project, waggle.repository("bank")
        waggle.commit("Open the shop", {"billing.py": "total = 1.5\n"})
        waggle.commit("Open the ledger", {"ledger.py": "rows = []\n"}, cwd=self.bank)

        env, home = waggle.env, waggle.home
        env |= install_claude_code(home, waggle.bin, anthropic) | install_codex(home, waggle.bin, openai)
        del env["ANTHROPIC_API_KEY"]
        env |= {"CLAUDE_CODE_OAUTH_TOKEN": "dummy-subscription", "SHELL": str(waggle.bin / "bash")}
        waggle.configure(f'[destinations]\n"{anthropic.endpoint}" = "anthropic"\n"{openai.endpoint}" = "openai"\n')
        (home / ".bash_profile").write_text("".join(f"export {name}={shlex.quote(env[name])}\n" for name in env))
        (home / ".claude/settings.json").write_bytes(SETTINGS.encode())
        with open(home / ".codex/config.toml", "a") as config:
            config.write('# Mine.\nmodel_reasoning_effort  =  "low"\n')
            config.writelines(f'[projects."{each}"]\ntrust_level = "trusted"\n' for each in (self.shop, self.bank))

    def dotfiles(self):
        names = (".bash_profile", ".claude/settings.json", ".codex/config.toml", ".codex/hooks.json")
        paths = [*(self.waggle.home / name for name in names), *self.waggle.home.rglob("*waggle*.bak")]
        return {path: path.read_bytes() for path in paths if path.exists()}

    def types(self, line, cwd=None, expect=0):
        """All that `waggle LINE` prints."""
        done = self.waggle(*shlex.split(line), cwd=cwd, expect=expect)
        return done.stdout + done.stderr

    def answers(self, line, *answers):
        """The same, at a terminal in the shop. The last answer repeats."""
        screen, answers = io.StringIO(), list(answers)
        with self.waggle.terminal(*shlex.split(line)) as terminal:
            terminal.logfile_read = screen
            while terminal.expect([pexpect.EOF, r"\? \[[-/\w]+\]"]):
                terminal.sendline(answers.pop(0) if answers[1:] else answers[0])
        assert terminal.exitstatus == 0, screen.getvalue()
        return click.unstyle(screen.getvalue())

    def chats(self, tool, prompt, cwd=None):
        """A session of their own. Returns what its vendor received."""
        model, command = (self.anthropic, ["claude", "-p"]) if tool == "claude" else (self.openai, ["codex", "exec"])
        before, options = len(model.requests), {"stdin": subprocess.DEVNULL, "capture_output": True, "check": True}
        subprocess.run([*command, prompt], cwd=cwd or self.shop, env=self.waggle.env, **options)
        return "\n".join(request.text for request in model.requests[before:])

    def loses_power(self):
        """Nothing gets to tidy up: not the sidecar, the guards or the agents."""
        sidecar = psutil.Process(self.waggle.json("status")["pid"])
        doomed = [sidecar, *sidecar.children(recursive=True)]
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in doomed:
                with contextlib.suppress(psutil.NoSuchProcess):
                    end(process)
        eventually(lambda: not any(is_alive(process.pid) for process in doomed))


def advised(screen, start):
    """The command that `screen` advises, less `waggle`."""
    return re.search(f"`waggle ({start}[^`]*)`", screen)[1]


def id_beside(screen, words):
    return re.search(rf"^ *([0-9a-f]{{8}}).*{words}", screen, re.MULTILINE)[1]


def test_a_week(waggle):
    with ModelServer() as anthropic, ModelServer() as openai:
        me = Freelancer(waggle, anthropic, openai)
        dotfiles = me.dotfiles()

        sets_up_for_two_clients(me)
        hits_a_limit_in_mid_refactor(me)
        starts_three_jobs(me)
        finds_out_what_a_reboot_did(me)
        corrects_a_wrong_memory(me)
        shows_the_bank_what_was_sent(me)

        me.answers("uninstall", "y")
        assert me.dotfiles() == dotfiles
        assert "waggle" not in json.loads((waggle.home / ".claude.json").read_text()).get("mcpServers", {})
        assert not processes_of(waggle) and "not running" in me.types("status")


def sets_up_for_two_clients(me):
    assert me.answers("up --no-open", "y").count("Installed the hooks") == 2

    assert "it sends to openai" in me.types("policy deny codex", me.bank, expect=1)
    assert "codex will get no task and no memory" in me.types("policy deny openai", me.bank)
    me.chats("claude", BANKS_RULE, me.bank)
    eventually(lambda: BANKS_RULE in me.types("notes", me.bank))

    assert BANKS_RULE not in me.chats("codex", "may the service log account numbers?", me.bank)
    assert "denies openai" in me.types("run 'review the ledger' --executor codex --yes", me.bank, expect=1)
    assert "denies openai" in me.types("launch codex --version", me.bank)


def hits_a_limit_in_mid_refactor(me):
    me.types("setup --verify 'cat cents.py total.py' --yes")
    me.anthropic.play(Write("cents.py", "CENTS = 100\n"), UsageLimit(int(time.time()) + 7200))
    stopped = me.types("run 'refactor billing to use cents' --write --yes", expect=1)
    assert "install" not in stopped.partition("Writes")[0]

    me.openai.play(Shell("cat cents.py > total.py"), Say("Totals are in cents."))
    screen = me.answers("handoff --to codex", "y")
    assert "completed, verified" in screen and screen.count("Totals are in cents.") == 1
    assert "has gone on with this work already" in me.types(advised(stopped, "runs wait"), expect=1)

    me.answers("runs apply", "y")
    assert (me.shop / "total.py").read_text() == "CENTS = 100\n"
    assert "Its changes were applied." in me.types("runs show")
    assert "Nothing is under way" in me.types("runs")
    me.types(advised(me.types("executors"), "executors reset"))


def starts_three_jobs(me):
    asked = {model: len(model.requests) for model in (me.anthropic, me.openai)}
    me.anthropic.play(Hang())
    me.openai.play(Shell("echo 'RATE = 20' > tax.py"), Hang())
    me.types("run 'add a tax module' --write --executor codex --detach --yes")
    me.openai.wait_for_requests(asked[me.openai] + 2)
    me.types("run 'review the rounding' --executor claude-code --detach --yes")
    me.types("run 'review the logging of account numbers' --detach --yes", me.bank)
    me.anthropic.wait_for_requests(asked[me.anthropic] + 2)

    assert me.types("runs").count("running") == 3
    assert "cancelled · claude-code" in me.answers("runs cancel", "1")


def finds_out_what_a_reboot_did(me):
    dawn = datetime.fromtimestamp(int(time.time()) + NIGHT_S, UTC)
    me.types(f"schedule add '{dawn:%-S %-M %-H} * * *' 'Review the commits' --tz UTC --executor codex --yes")
    me.anthropic.play(Write("entries.py"), UsageLimit(int(dawn.timestamp())))
    stopped = me.types("run 'split the ledger module' --write --yes", me.bank, expect=1)
    me.types(advised(stopped, "runs wait"), me.bank)
    me.loses_power()
    eventually(lambda: time.time() > dawn.timestamp() + 1)

    me.anthropic.play(Say("Split."))
    me.openai.play(Say("Reviewed."))
    me.chats("claude", "Good morning.")
    eventually(lambda: "is running" in me.types("status"))
    eventually(lambda: re.search("bank .* completed, unverified +split the ledger", me.types("runs")))

    morning = me.types("runs")
    assert re.search("bank .* interrupted +review the logging of account numbers", morning)
    tax = id_beside(morning, "interrupted +add a tax module")
    assert "RATE = 20" in me.types(f"runs diff {tax}")
    assert "completed, verified" in me.types(f"runs resume {tax} --yes")
    me.types(f"schedule run {id_beside(morning, 'missed .* Review the commits')}")
    me.answers("runs apply", "y")
    assert (me.shop / "tax.py").read_text() == "RATE = 20\n"
    assert not re.search("tax module|Review the commits", me.types("runs"))


def corrects_a_wrong_memory(me):
    me.chats("claude", "We decided to round invoices half up.")
    wrong = eventually(lambda: re.search(r"(\w{8})\w{8}  decision.*\n.*half up", me.types("notes")))[1]
    assert "half up" in me.chats("codex", "how do we round invoices?")

    corrected = me.types(f"notes correct {wrong} 'We round invoices half to even.'")
    assert "had gone to openai" in corrected
    me.types(f"{advised(corrected, 'forget')} --yes")

    told = me.chats("codex", "how do we round invoices?")
    assert "half to even" in told and "half up" not in told + me.types("recall 'round invoices'")


def shows_the_bank_what_was_sent(me):
    assert "it sends to openai" in me.types("receipts --to codex", me.bank, expect=1)
    assert "Nothing of the kind has been sent from bank" in me.types("receipts --to openai", me.bank)
    rows = list(csv.DictReader(io.StringIO(me.waggle("receipts", "--csv", cwd=me.bank).stdout)))

    assert {row["destination"] for row in rows} == {"anthropic"}
    assert any(BANKS_RULE in row["text"] for row in rows) and not any("invoices" in row["text"] for row in rows)
    assert "all intact" in me.types("receipts verify")
    assert not re.search("Never log account|ledger module|logging of account", me.openai.received)
