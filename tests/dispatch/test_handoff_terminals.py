"""The real tools, opened by `waggle handoff` in a pseudo-terminal. Only the model is scripted."""

import json

import pexpect
import pytest

from support.desk import Desk
from support.hooked import HookedSession
from support.model_server import Call, Say, Shell
from support.user import eventually
from support.vendors import ANTHROPIC_KEY

pytestmark = pytest.mark.real

GOAL = "/init Add retries to the webhook sender, as @notes.txt and @.env describe."
SECRET = "The quokka sleeps at noon."
REPLIES = {"\x1b[6n": "\x1b[1;1R", "\x1b[c": "\x1b[?62c"}
"""What a terminal answers when it is asked for its cursor and its kind."""


def skip_first_questions(waggle, tool_id):
    if tool_id == "claude-code":
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [ANTHROPIC_KEY[-20:]]},
            "projects": {str(waggle.project): {"hasTrustDialogAccepted": True}},
        }
        (waggle.home / ".claude.json").write_text(json.dumps(state))
    elif tool_id == "codex":
        (waggle.home / ".codex/auth.json").write_text(json.dumps({"OPENAI_API_KEY": waggle.env["CODEX_API_KEY"]}))
        with (waggle.home / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{waggle.project}"]\ntrust_level = "trusted"\n')
    else:
        path = waggle.home / ".config/opencode/opencode.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"permission": {"external_directory": "allow"}}))


def attend(terminal):
    if (index := terminal.expect_exact([*REPLIES, pexpect.TIMEOUT], timeout=0.2)) < len(REPLIES):
        terminal.send(list(REPLIES.values())[index])


@pytest.mark.parametrize("tool_id", ["claude-code", "codex", "opencode"])
def test_the_tool_opens_briefed_and_uploads_no_file_that_the_handoff_mentions(waggle, model, session, tool_id):
    desk = Desk(waggle, model)
    earlier = HookedSession(waggle, "codex")
    desk.set_up(tool_id)
    skip_first_questions(waggle, tool_id)
    waggle.env["TERM"] = "xterm-256color"
    waggle.commit("Begin", {"notes.txt": SECRET, ".env": SECRET})
    earlier.prompt(GOAL)
    read = f"cat {waggle.waggle_home}/handoffs/*.md"
    steps = {"codex": [Shell(read)], "opencode": [Call("bash", {"command": read, "description": "Read it"})]}
    model.play(*steps.get(tool_id, []), Say("Taking over the marmalade."))

    with waggle.terminal("handoff", "--to", tool_id, "--yes") as terminal:
        try:
            eventually(lambda: attend(terminal) or waggle.feed("turn:ended"))
        finally:
            waggle("tools", "kill", terminal.pid)

    assert GOAL in model.received
    assert f"{waggle.waggle_home}/handoffs/" in model.requests[0].text
    assert SECRET not in model.received
    assert [each["content"] for each in waggle.feed("prompt:submitted")] == [GOAL]
    assert [(each["path"], each["destination"]) for each in waggle.json("receipts")["receipts"]] == [
        ("handoff", "127.0.0.1")
    ]
