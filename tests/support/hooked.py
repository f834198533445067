"""A session in one of the user's tools, as far as Waggle's hook can tell."""

import json
import subprocess
import sys
import uuid

from waggle import hook


class HookedSession:
    def __init__(self, user, tool="claude-code", cwd=None, env=None, **fields):
        self.user, self.env = user, user.env | (env or {})
        self.argv = [sys.executable, "-I", "-S", hook.__file__, user.waggle_home, tool, "--transcript"]
        self.fields = {"session_id": str(uuid.uuid4()), "cwd": str(cwd or user.project), **fields}

    def payload(self, event, **fields):
        return json.dumps({"hook_event_name": event, **self.fields, **fields}).encode()

    def relay(self, data):
        """What the hook prints. Whatever happens, it must exit 0 and keep stderr empty."""
        done = subprocess.run(self.argv, input=data, env=self.env, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    def fire(self, event, **fields):
        """The context that the hook adds."""
        printed = self.relay(self.payload(event, **fields))
        return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def prompt(self, text):
        turn = str(uuid.uuid4())
        return self.fire("UserPromptSubmit", prompt=text, prompt_id=turn, turn_id=turn)

    def answer(self, text):
        turn = str(uuid.uuid4())
        return self.fire("Stop", last_assistant_message=text, prompt_id=turn, turn_id=turn)
