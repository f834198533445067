"""What acts with no command from the user: hooks, signals, workflows, schedules and auto mode."""

from waggle.dispatch.diffusion import Diffusion
from waggle.dispatch.hooks.capture import Capture
from waggle.dispatch.hooks.context import Context
from waggle.dispatch.hooks.handler import Hooks
from waggle.dispatch.hooks.sessions import Sessions
from waggle.dispatch.responses import Responder
from waggle.dispatch.signals import Dispatcher
from waggle.settings import Home
from waggle.sidecar.services.running import Running
from waggle.signals.shares import Shares
from waggle.workflows.auto.allowance import Allowance
from waggle.workflows.auto.book import Rulebook
from waggle.workflows.auto.service import Auto
from waggle.workflows.auto.stopping import Stopping
from waggle.workflows.auto.switch import Switch
from waggle.workflows.auto.taking import Taking
from waggle.workflows.drafting import Drafting
from waggle.workflows.ledger import Ledger
from waggle.workflows.schedules.service import Schedules
from waggle.workflows.service import Workflows


class Reacting(Running):
    def __init__(self, home: Home) -> None:
        super().__init__(home)
        store, memory, signals, records = self.store, self.memory, self.signals, self.records
        ledger, drafting = Ledger(store, records, signals), Drafting(self.proposals, self.config)
        rules, switch = Rulebook(store), Switch(home.stopped, store)
        allowance = Allowance(rules, switch)
        self.workflows = Workflows(home.path / "workflows.db", ledger, drafting, allowance, lambda: self.login_env)
        self.schedules = Schedules(self.workflows, self.ask_login_shell)
        taking = Taking(rules, switch, self.proposals, self.receipts, signals, lambda: self.login_env, self.config)
        stopping = Stopping(switch, self.supervisor, self.workflows)
        self.auto = Auto(rules, switch, taking, stopping, self.schedules, self.renew_login_env)
        self.proposals.admissions.append(stopping.admission)
        self.shares = Shares(store)
        self.dispatcher = Dispatcher(store, signals, self.shares, self.skills, self.receipts)
        self.diffusion = Diffusion(self.skills, records, self.dispatcher, self.gate)
        self.supervisor.on_ended.extend([self.diffusion.notice, self.diffusion.take_distilled])
        self.responder = Responder(
            memory,
            self.skills,
            self.policies,
            self.recall,
            self.registry,
            self.planner,
            taking.delegate,
            lambda: self.login_env,
            self.config,
        )
        self.hooks = Hooks(
            home,
            store,
            memory.workspaces,
            self.policies,
            Sessions(store),
            Capture(memory, signals, self.receipts, self.redactor),
            Context(memory, self.shares, self.gate, self.mailboxes),
            self.registry,
            records,
            self.config,
        )

    def warm_up(self) -> None:
        super().warm_up()
        self.auto.stopping.recover()
        self.workflows.recover()
        self.schedules.recover()

    def wind_down(self) -> None:
        """Start nothing more."""
        self.schedules.stop()
        self.workflows.stop()
