"""The real tools, run as the user would run them."""

import json
import subprocess
import uuid

from support.vendors import TOOL_INSTALLERS

HEADLESS = {
    "claude-code": ["claude", "-p"],
    "codex": ["codex", "exec"],
    "hermes": ["hermes", "chat", "-Q", "-q"],
    "openclaw": ["openclaw", "agent", "--local", "--session-id", str(uuid.uuid4()), "-m"],
    "opencode": ["opencode", "run"],
}


class Desk:
    """The user's tools, with Waggle's hooks or its MCP server in them."""

    def __init__(self, user, model):
        self.user, self.model = user, model

    def install(self, tool_id):
        self.user.env |= TOOL_INSTALLERS[tool_id](self.user.home, self.user.bin, self.model)
        if tool_id == "openclaw":  # It works in its agent's folder, wherever it is started.
            path = self.user.home / ".openclaw/openclaw.json"
            config = json.loads(path.read_text())
            config["agents"]["defaults"] |= {"workspace": str(self.user.project), "skipBootstrap": True}
            path.write_text(json.dumps(config))

    def set_up(self, *tool_ids, feature="hooks"):
        for tool_id in tool_ids:
            self.install(tool_id)
            self.user(feature, "install", tool_id, "--yes")

    def ask(self, tool_id, prompt, *flags, cwd=None, expect=0):
        """All that the model was sent."""
        before = len(self.model.requests)
        done = subprocess.run(
            [*HEADLESS[tool_id], *flags, prompt],
            cwd=cwd or self.user.project,
            env=self.user.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == expect, done.stdout + done.stderr
        return "\n".join(request.text for request in self.model.requests[before:])

    def excerpts(self, query):
        frames = self.user.json("recall", query, "--limit", 50)["results"]
        return sorted(frame["content"] for frame in frames if frame["kind"] == "excerpt")

    def feed(self):
        return json.dumps(self.user.json("feed"))
