"""Builds the parts of the sidecar and joins them."""

import os
import threading
from functools import cached_property

from waggle.config import Config, read_toml
from waggle.dispatch.planner import Planner
from waggle.dispatch.plans import Plans
from waggle.dispatch.proposals import Proposals
from waggle.egress.gate import Gate
from waggle.egress.policy import Policies
from waggle.egress.receipts import Receipts
from waggle.executor import Env
from waggle.memory import Memory
from waggle.memory.executor import MemoryExecutor
from waggle.routing.registry import Registry
from waggle.runs.records import Records
from waggle.runs.supervisor import Supervisor
from waggle.runs.tool_executor import ToolExecutor
from waggle.scan.secrets import Redactor
from waggle.settings import Home
from waggle.sidecar.auth import Keys
from waggle.store import Store
from waggle.tools import load_tools
from waggle.tools.login_shell import BASICS, login_environment


class Services:
    def __init__(self, home: Home, url: str) -> None:
        self.home = home
        self.url = url
        config = self.config()
        self.store = store = Store(home.store)
        self.keys = Keys(home.token)
        self.redactor = redactor = Redactor(home.cache)
        self.memory = memory = Memory(store, redactor, config.search.model)
        self.policies = policies = Policies(store)
        self.receipts = Receipts(store)
        self.gate = gate = Gate(redactor, self.receipts)
        self.agent_variables = {name: tool.id for tool in load_tools().values() for name in tool.session_variables}
        tools = [tool.adapter for tool in load_tools().values() if tool.adapter]
        self.registry = registry = Registry(
            store, [*(ToolExecutor(tool, tools) for tool in tools), MemoryExecutor(memory, config.search.model)]
        )
        self.records = Records(store)
        self.supervisor = Supervisor(store, self.records, memory.shelf, redactor)
        self.plans = Plans(store)
        planner = Planner(memory, registry, policies, gate, redactor)
        self.proposals = Proposals(
            home, store, redactor, memory, policies, gate, registry, planner, self.plans, self.supervisor
        )

    def config(self) -> Config:
        return read_toml(self.home.config, Config)

    def warm_up(self) -> None:
        threading.Thread(target=self.redactor.warm, name="secret-rules", daemon=True).start()
        self.memory.meanings.start()

    @cached_property
    def login_env(self) -> Env:
        own = dict(os.environ)
        if own.keys() & self.agent_variables.keys():  # An agent's shell started us; its keys are not the user's choice.
            own = {name: own[name] for name in BASICS if name in own}
        return login_environment(own)
