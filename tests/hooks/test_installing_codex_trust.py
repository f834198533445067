"""The real Codex is the judge of which hooks it trusts."""

import json
import subprocess

import pytest

from support.vendors import install_codex

pytestmark = pytest.mark.real


@pytest.fixture
def codex(waggle, model):
    waggle.env |= install_codex(waggle.home, waggle.bin, model)
    return Codex(waggle)


class Codex:
    def __init__(self, user):
        self.user = user
        self.hooks_file = user.home / ".codex/hooks.json"

    def ask(self, method, params):
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": method, "params": params},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["codex", "app-server"], env=self.user.env, cwd=self.user.project, **pipes) as server:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            return next(reply["result"] for reply in map(json.loads, server.stdout) if reply.get("id") == 2)

    def hooks(self):
        return self.ask("hooks/list", {"cwds": [str(self.user.project)]})["data"][0]["hooks"]

    def trust(self, *commands):
        state = {h["key"]: {"trusted_hash": h["currentHash"]} for h in self.hooks() if h["command"] in commands}
        self.ask(
            "config/batchWrite", {"edits": [{"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": state}]}
        )

    def statuses(self):
        return [("ours" if "hook.py" in h["command"] else h["command"], h["trustStatus"]) for h in self.hooks()]

    def edit(self, change):
        content = json.loads(self.hooks_file.read_text())
        change(content["hooks"])
        self.hooks_file.write_text(json.dumps(content))


def group(*commands):
    return {"hooks": [{"type": "command", "command": command} for command in commands]}


@pytest.mark.parametrize("named", [False, True])
def test_codex_trusts_our_hooks_and_no_others(waggle, codex, named):
    (waggle.home / ".codex").rename(waggle.home / "dotfiles")
    (waggle.home / ".codex").symlink_to("dotfiles")
    waggle.env["WAGGLE_HOME"] = str(waggle.home / 'zoë\'s "home"')
    if named:
        waggle.env["CODEX_HOME"] = f"{waggle.home}/.codex/"
    codex.hooks_file.write_text(json.dumps({"hooks": {"Stop": [group("theirs")]}}))

    waggle("hooks", "install", "codex", "--yes")

    assert sorted(codex.statuses()) == [("ours", "trusted")] * 7 + [("theirs", "untrusted")]


def test_our_hooks_are_trusted_as_the_user_has_tuned_them(waggle, codex):
    def tune(hooks):
        for (ours,) in hooks.values():
            ours["matcher"] = "Bash"
            ours["hooks"][0] |= {"timeout": 9, "statusMessage": "Remembering"}

    waggle("hooks", "install", "codex", "--yes")
    codex.edit(tune)
    assert waggle.json("hooks", "verify", "codex", expect=1)["trusted"] is False

    waggle("hooks", "install", "codex", "--yes")

    assert codex.statuses() == [("ours", "trusted")] * 7


def test_uninstalling_voids_nobody_elses_trust(waggle, codex):
    def add_theirs(hooks):
        hooks["Stop"] += [group("after", "unreviewed"), group("last")]
        hooks["SessionStart"][0]["hooks"] += group("beside")["hooks"]

    codex.hooks_file.write_text(json.dumps({"hooks": {"Stop": [group("before")]}}))
    waggle("hooks", "install", "codex", "--yes")
    codex.edit(add_theirs)
    codex.trust("before", "after", "last", "beside")

    waggle("hooks", "uninstall", "codex", "--yes")

    trusted = dict.fromkeys(["before", "after", "last", "beside"], "trusted")
    assert dict(codex.statuses()) == trusted | {"unreviewed": "untrusted"}
    assert (waggle.home / ".codex/config.toml").read_text().count("trusted_hash") == 4


@pytest.mark.parametrize(
    ("name", "start"),
    [("hooks.json", "\ufeff"), ("config.toml", "\ufeff"), ("config.toml", "features.hooks = false\n")],
)
def test_verify_agrees_with_codex_about_what_silences_hooks(waggle, codex, name, start):
    waggle("hooks", "install", "codex", "--yes")
    path = waggle.home / ".codex" / name
    path.write_text(start + path.read_text())

    waggle("hooks", "verify", "codex", expect=0 if codex.hooks() else 1)
