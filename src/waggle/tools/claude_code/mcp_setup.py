"""Claude Code lists the user's servers in `.claude.json`, and refuses a headless call that no rule allows."""

from waggle.executor import Env
from waggle.tools.claude_code import settings
from waggle.tools.claude_code.dialect import DIALECT
from waggle.tools.claude_code.hook_setup import HOOK_SETUP
from waggle.tools.config_files import Table
from waggle.tools.editing.document import Document
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.json_format import JSON
from waggle.tools.mcp_setup import NAME, McpSetup, Server, Session
from waggle.tools.routes import Address

ALLOW, RULE = ("permissions", "allow"), f"mcp__{NAME}__*"


class ClaudeCodeMcp(McpSetup):
    moved_by = HOOK_SETUP.moved_by
    client_names = ("claude-code",)
    approves_calls = True

    def config(self, files: Draft, env: Env) -> Document:
        return files.open(settings.state_path(env), JSON, uncopied=True)

    def entry(self, server: Server, env: Env) -> Table:
        return {"type": "stdio", **super().entry(server, env)}

    def address(self, session: Session) -> Address:
        return DIALECT.address({"cwd": str(session.folder)}, session.env)

    def add(self, files: Draft, env: Env, server: Server) -> None:
        super().add(files, env, server)
        if RULE not in _settings(files, env).items(*ALLOW):
            _settings(files, env).append(ALLOW, RULE)

    def remove(self, files: Draft, env: Env) -> None:
        super().remove(files, env)
        if not self.registered(files, env):
            _settings(files, env).discard(ALLOW, lambda rule: rule == RULE)


def _settings(files: Draft, env: Env) -> Document:
    return files.open(settings.config_dir(env) / "settings.json", JSON)


MCP_SETUP = ClaudeCodeMcp("claude-code")
