"""Builds the parts of the sidecar and joins them."""

import os
import threading
from functools import cached_property

from waggle.agents.roster import Roster
from waggle.agents.sub_agents import SubAgents
from waggle.agents.team import Supplies
from waggle.config import Config, read_toml
from waggle.dispatch.amending import Amending
from waggle.dispatch.continuing import Waits
from waggle.dispatch.diffusion import Diffusion
from waggle.dispatch.erasure import Erasure
from waggle.dispatch.handoffs import Handoffs
from waggle.dispatch.handoffs.openings import Openings
from waggle.dispatch.hooks.capture import Capture
from waggle.dispatch.hooks.context import Context
from waggle.dispatch.hooks.handler import Hooks
from waggle.dispatch.hooks.sessions import Sessions
from waggle.dispatch.importing.importer import Importer
from waggle.dispatch.mail import Mailboxes
from waggle.dispatch.planner import Planner
from waggle.dispatch.plans import Plans
from waggle.dispatch.proposals import Proposals
from waggle.dispatch.responses import Responder
from waggle.dispatch.signals import Dispatcher
from waggle.egress.gate import Gate
from waggle.egress.policy import Policies
from waggle.egress.recall import Recall
from waggle.egress.receipts import Receipts
from waggle.executor import Env
from waggle.memory import Memory
from waggle.memory.conflicts import Conflicts
from waggle.memory.curation import Curation
from waggle.memory.executor import MemoryExecutor
from waggle.memory.frames import Frame
from waggle.memory.links import Links
from waggle.memory.skills import Skills
from waggle.routing.registry import Registry
from waggle.runs.records import Records
from waggle.runs.supervisor import Supervisor
from waggle.runs.tool_executor import ToolExecutor
from waggle.runs.worktrees import Worktrees
from waggle.runs.worktrees.settling import Settling
from waggle.scan.secrets import Redactor
from waggle.settings import Home
from waggle.sidecar.auth import Keys
from waggle.sidecar.feed_pages import FeedPages
from waggle.signals.feed import Feed
from waggle.signals.log import Activity, SignalLog
from waggle.signals.shares import Shares
from waggle.store import Store
from waggle.tools import load_tools
from waggle.tools.login_shell import BASICS, login_environment
from waggle.wire import one_line
from waggle.workflows.drafting import Drafting
from waggle.workflows.ledger import Ledger
from waggle.workflows.schedules.service import Schedules
from waggle.workflows.service import Workflows


class Services:
    def __init__(self, home: Home, url: str) -> None:
        self.home = home
        self.url = url
        config = self.config()
        self.store = store = Store(home.store)
        self.keys = Keys(home.token)
        self.redactor = redactor = Redactor(home.cache)
        self.memory = memory = Memory(store, redactor, config.search.model)
        self.signals = signals = SignalLog(store, redactor)
        self.policies = policies = Policies(store)
        self.receipts = Receipts(store)
        self.gate = gate = Gate(redactor, self.receipts)
        self.recall = Recall(memory.search, policies, gate)
        self.agent_variables = {name: tool.id for tool in load_tools().values() for name in tool.session_variables}
        tools = [tool.adapter for tool in load_tools().values() if tool.adapter]
        self.records = Records(store, signals)
        self.sub_agents = SubAgents(store, signals, memory.shelf, redactor)
        self.sub_agents.recover()
        links = Links(store, memory.workspaces)
        self.mailboxes = Mailboxes(
            store, memory.workspaces, links, policies, gate, self.receipts, self.records, redactor
        )
        supplies = Supplies(
            memory, policies, gate, self.receipts, redactor, self.records, self.sub_agents, self.mailboxes, self.recall
        )
        self.registry = registry = Registry(
            store, [*(ToolExecutor(tool, tools) for tool in tools), MemoryExecutor(memory)], Roster(home, supplies)
        )
        self.worktrees = Worktrees(store, home)
        self.handoffs = Handoffs(store, memory, self.records, self.worktrees, redactor)
        self.openings = Openings(home, self.handoffs, policies, gate)
        self.supervisor = Supervisor(store, self.records, memory.shelf, redactor, self.worktrees)
        self.supervisor.recover()
        self.plans = Plans(store)
        planner = Planner(memory, registry, policies, gate, redactor, self.records, self.worktrees, self.handoffs)
        self.proposals = Proposals(
            home, store, redactor, memory, policies, gate, registry, planner, self.plans, self.records, self.supervisor
        )
        self.waits = Waits(store, self.records, self.proposals, lambda: self.login_env)
        ledger, drafting = Ledger(store, self.records, signals), Drafting(self.proposals, self.config)
        self.workflows = Workflows(home.path / "workflows.db", ledger, drafting, lambda: self.login_env)
        self.schedules = Schedules(self.workflows, self._ask_login_shell)
        self.feed = Feed(store)
        self.feed_pages = FeedPages(self.feed)
        self.skills = Skills(store)
        shares = Shares(store)
        self.dispatcher = Dispatcher(store, signals, shares, self.skills, self.receipts)
        self.diffusion = Diffusion(self.skills, self.records, self.dispatcher, gate)
        self.supervisor.on_ended.extend([self.diffusion.notice, self.diffusion.take_distilled])
        self.responder = Responder(
            memory,
            self.skills,
            policies,
            self.recall,
            registry,
            planner,
            self.proposals,
            lambda: self.login_env,
            self.config,
        )
        capture, context = (
            Capture(memory, signals, self.receipts, redactor),
            Context(memory, shares, gate, self.mailboxes),
        )
        self.hooks = Hooks(
            home,
            store,
            memory.workspaces,
            policies,
            Sessions(store),
            capture,
            context,
            registry,
            self.records,
            self.config,
        )
        self.curation = Curation(store, memory.shelf)
        self.conflicts = Conflicts(store, memory.shelf, memory.search)
        self.amending = Amending(store, memory.shelf, self.curation, self.conflicts, self.records)
        memory.shelf.on_superseded.append(self.amending.retire_stale_results)
        self.settling = Settling(self.worktrees, self.records, signals, self.amending.record_fate)
        self.erasure = Erasure(store, memory.shelf, self.records)
        memory.shelf.on_added.append(lambda _: self.conflicts.check_new())
        self.importer = Importer(home, store, memory, policies, signals, self.config)
        memory.shelf.on_noted.append(self._report_note)

    def _report_note(self, note: Frame, count: int) -> None:
        text = one_line(note.content, 240) + (f" (and {count - 1:,} more)" if count > 1 else "")
        metadata = {"frameId": note.id, "kind": note.kind, "source": note.source}
        self.signals.report(Activity("memory:saved", text, note.workspace_id, metadata), note.sensitivity)

    def config(self) -> Config:
        return read_toml(self.home.config, Config)

    def warm_up(self) -> None:
        self.waits.recover()
        self.openings.sweep()
        threading.Thread(target=self.settling.sweep, name="worktrees", daemon=True).start()
        self.workflows.recover()
        self.schedules.recover()
        threading.Thread(target=self.redactor.warm, name="secret-rules", daemon=True).start()
        threading.Thread(target=lambda: self.login_env, name="login-shell", daemon=True).start()
        self.memory.start()
        self.importer.resume()

    @cached_property
    def login_env(self) -> Env:
        return self._ask_login_shell()

    def _ask_login_shell(self) -> Env:
        own = dict(os.environ)
        if own.keys() & self.agent_variables.keys():  # An agent's shell started us; its keys are not the user's choice.
            own = {name: own[name] for name in BASICS if name in own}
        return login_environment(own) | {"WAGGLE_HOME": str(self.home.path)}
