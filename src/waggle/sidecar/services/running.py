"""Executors, proposals and runs."""

import os
import threading

from waggle.agents.roster import Roster
from waggle.agents.sub_agents import SubAgents
from waggle.agents.team import Supplies
from waggle.dispatch.continuing import Waits
from waggle.dispatch.handoffs import Handoffs
from waggle.dispatch.handoffs.openings import Openings
from waggle.dispatch.mail import Mailboxes
from waggle.dispatch.planner import Planner
from waggle.dispatch.plans import Plans
from waggle.dispatch.proposals import Proposals
from waggle.executor import Env
from waggle.memory.executor import MemoryExecutor
from waggle.memory.links import Links
from waggle.routing.registry import Registry
from waggle.runs.supervisor import Supervisor
from waggle.runs.tool_executor import ToolExecutor
from waggle.runs.worktrees import Worktrees
from waggle.runs.worktrees.settling import Settling
from waggle.settings import Home
from waggle.sidecar.services.keeping import Keeping
from waggle.tools import load_tools
from waggle.tools.login_shell import BASICS, login_environment


class Running(Keeping):
    def __init__(self, home: Home) -> None:
        super().__init__(home)
        store, memory, records, redactor = self.store, self.memory, self.records, self.redactor
        policies, gate = self.policies, self.gate
        self.agent_variables = {name: tool.id for tool in load_tools().values() for name in tool.session_variables}
        self._login_env: Env | None = None
        self._asking_shell = threading.Lock()
        self.sub_agents = SubAgents(store, self.signals, memory.shelf, redactor)
        self.sub_agents.recover()
        links = Links(store, memory.workspaces)
        self.mailboxes = Mailboxes(store, memory.workspaces, links, policies, gate, self.receipts, records, redactor)
        supplies = Supplies(
            memory, policies, gate, self.receipts, redactor, records, self.sub_agents, self.mailboxes, self.recall
        )
        tools = [tool.adapter for tool in load_tools().values() if tool.adapter]
        self.registry = registry = Registry(
            store, [*(ToolExecutor(tool, tools) for tool in tools), MemoryExecutor(memory)], Roster(home, supplies)
        )
        self.worktrees = Worktrees(store, home)
        self.settling = Settling(store, self.worktrees, records, self.signals, self.amending.record_fate)
        self.handoffs = Handoffs(store, memory, records, self.worktrees, redactor)
        self.openings = Openings(home, self.handoffs, policies, gate)
        self.supervisor = Supervisor(store, records, memory.shelf, redactor, self.worktrees)
        self.supervisor.recover()
        self.plans = Plans(store)
        self.planner = Planner(memory, registry, policies, gate, redactor, records, self.worktrees, self.handoffs)
        self.proposals = Proposals(
            home, store, redactor, memory, policies, gate, registry, self.planner, self.plans, records, self.supervisor
        )
        self.waits = Waits(store, records, self.proposals, lambda: self.login_env)

    def warm_up(self) -> None:
        super().warm_up()
        self.waits.recover()
        self.openings.sweep()
        threading.Thread(target=self.settling.sweep, name="worktrees", daemon=True).start()
        threading.Thread(target=lambda: self.login_env, name="login-shell", daemon=True).start()

    @property
    def login_env(self) -> Env:
        with self._asking_shell:  # The user's rc files run once, however many threads want it.
            return self._login_env or self.renew_login_env()

    def renew_login_env(self) -> Env:
        """A key that has just been put in the shell's profile then works without a restart."""
        self._login_env = self.ask_login_shell()
        return self._login_env

    def ask_login_shell(self) -> Env:
        own = dict(os.environ)
        if own.keys() & self.agent_variables.keys():  # An agent's shell started us; its keys are not the user's choice.
            own = {name: own[name] for name in BASICS if name in own}
        return login_environment(own) | {"WAGGLE_HOME": str(self.home.path)}
