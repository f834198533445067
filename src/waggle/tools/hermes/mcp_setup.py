"""Hermes's servers, in `config.yaml`. A server gets only the variables that its entry sets."""

from waggle.executor import Env
from waggle.tools.config_files import Table
from waggle.tools.editing.document import Document
from waggle.tools.editing.draft import Draft
from waggle.tools.editing.yaml_format import YAML
from waggle.tools.hermes.config import ROUTE_VARIABLES, hermes_home
from waggle.tools.hermes.hook_setup import HOOK_SETUP
from waggle.tools.mcp_setup import McpSetup, Server

FORWARDED = (*ROUTE_VARIABLES, "WAGGLE_WORKSPACE_ID", "WAGGLE_RUN_ID")


class HermesMcp(McpSetup):
    moved_by = HOOK_SETUP.moved_by
    servers_at = ("mcp_servers",)
    hides_model = True

    def config(self, files: Draft, env: Env) -> Document:
        return files.open(hermes_home(env) / "config.yaml", YAML)

    def entry(self, server: Server, env: Env) -> Table:
        entry = super().entry(server, env)
        entry["env"] |= {"HERMES_HOME": str(hermes_home(env))} | {name: f"${{{name}}}" for name in FORWARDED}
        return entry


MCP_SETUP = HermesMcp("hermes")
