"""This machine's part in a team. None of it runs until the user joins one."""

from waggle.settings import Home
from waggle.sidecar.services.reacting import Reacting
from waggle.team.accounting import Accounting
from waggle.team.copies import Copies
from waggle.team.membership import Membership
from waggle.team.messages import Messages
from waggle.team.outbox import Outbox
from waggle.team.runner import Runner
from waggle.team.service import Team
from waggle.team.sharing import Sharing
from waggle.team.sync import Sync
from waggle.team.tasks import Tasks


class Teaming(Reacting):
    def __init__(self, home: Home) -> None:
        super().__init__(home)
        store, shelf, signals = self.store, self.memory.shelf, self.signals
        self.membership = membership = Membership(store, self.memory.workspaces, self.policies, home.team_token)
        outbox = Outbox(store, self.gate, membership)
        self.sharing = sharing = Sharing(store, shelf, signals, membership, outbox)
        self.messages = Messages(self.dispatcher, self.skills, self.redactor, membership, outbox)
        self.tasks = Tasks(store, signals, self.redactor, membership, outbox)
        self.runner = runner = Runner(
            self.proposals, membership, outbox, sharing, lambda: self.login_env, self.config, self.auto.switch
        )
        accounting = Accounting(store, self.records, self.receipts, membership, outbox)
        copies = Copies(store, shelf, self.amending, self.erasure, membership)
        self.sync = Sync(membership, outbox, sharing, copies, self.messages, self.tasks, accounting, runner)
        self.team = Team(self.sync, signals)

        self.policies.team_limits = membership.limits
        self.proposals.admissions.append(accounting.admission)
        self.dispatcher.on_team_post.append(self.messages.forward)
        self.supervisor.on_ended.extend([self.amending.hold_for_review, lambda _: store.after_commit(self.sync.nudge)])
        self.memory.workspaces.on_named.append(membership.match)
        self.auto.switch.on_change.append(lambda _: self.sync.nudge())
        shelf.on_superseded.append(sharing.follow_correction)
        shelf.on_retired.append(lambda _: outbox.filled.set())
        membership.on_matched.append(self.team.report_match)
        outbox.on_refused.extend([sharing.unlink_refused, self.tasks.drop_refused, self.team.report_refusal])

    def warm_up(self) -> None:
        super().warm_up()
        if self.membership.enrolment:
            self.sync.start()

    def wind_down(self) -> None:
        super().wind_down()
        self.sync.halt()
