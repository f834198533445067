"""Codex's servers, in `config.toml`. A server gets only the variables that its entry lists."""

import glob
import re
from pathlib import Path

from waggle.executor import Env
from waggle.tools.codex.config import codex_home
from waggle.tools.codex.dialect import DIALECT
from waggle.tools.codex.hook_setup import HOOK_SETUP
from waggle.tools.config_files import Table, text_at
from waggle.tools.editing.document import Document
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.toml_format import TOML
from waggle.tools.mcp_setup import McpSetup, Server, Session
from waggle.tools.routes import Address

FORWARDED = ["CODEX_HOME", "CODEX_OSS_BASE_URL", "CODEX_OSS_PORT", "WAGGLE_WORKSPACE_ID", "WAGGLE_RUN_ID"]
_MOVED = re.compile(r"\x00(-c|--config)\x00?[^\x00]*base_url")
"""An endpoint that is set on the command line shows in no file."""


class CodexMcp(McpSetup):
    moved_by = HOOK_SETUP.moved_by
    servers_at = ("mcp_servers",)
    client_names = ("codex-mcp-client",)
    approves_calls = True

    def config(self, files: Draft, env: Env) -> Document:
        return files.open(codex_home(env).absolute() / "config.toml", TOML)

    def entry(self, server: Server, env: Env) -> Table:
        return super().entry(server, env) | {"env_vars": FORWARDED, "default_tools_approval_mode": "approve"}

    def address(self, session: Session) -> Address:
        """A call names its thread, whose rollout shows what `--profile` or `--oss` chose.

        If it is not there, the session has another CODEX_HOME than ours, or keeps no record.
        """
        env = session.env
        if _MOVED.search("\0".join(session.argv)):
            return Address()
        if (thread := text_at(session.meta, "threadId")) is None:
            return DIALECT.address({"transcript_path": None}, env)
        rollouts = codex_home(env).glob(f"sessions/*/*/*/rollout-*-{glob.escape(Path(thread).name)}.jsonl")
        rollout = max(rollouts, default=None)
        return DIALECT.address({"transcript_path": str(rollout)}, env) if rollout else Address()


MCP_SETUP = CodexMcp("codex")
