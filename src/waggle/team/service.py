"""Joining a team, leaving it, and saying how things stand."""

import socket
import time
from collections import deque
from dataclasses import dataclass, field

from pydantic import ValidationError

from waggle.errors import Conflict, Unauthorized, Unavailable, WaggleError
from waggle.memory.workspaces import Workspace
from waggle.signals.log import Activity, SignalLog
from waggle.team.hub_client import HubClient, checked_url
from waggle.team.membership import Enrolment, TeamWorkspace
from waggle.team.protocol import Joined, Joining, Standing
from waggle.team.sync import Sync
from waggle.wire import Model

HAND_OVER_S = 2


class TeamStatus(Model):
    standing: Standing | None = None
    """None if this machine is in no team."""
    url: str | None = None
    connected: bool = False
    problem: str | None = None
    unsent: int = 0
    workspaces: list[TeamWorkspace] = []


@dataclass(frozen=True)
class Team:
    sync: Sync
    signals: SignalLog
    _refusals: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=100))

    def status(self) -> TeamStatus:
        sync = self.sync
        if not (enrolment := sync.membership.enrolment):
            return TeamStatus()
        return TeamStatus(
            standing=enrolment.standing,
            url=enrolment.url,
            connected=sync.connected,
            problem=next(map(str, list(sync.problems.values())), None),
            unsent=sync.outbox.count(),
            workspaces=sync.membership.all(),
        )

    def join(self, url: str, code: str, machine: str | None, authority: str | None) -> None:
        """A machine whose token was revoked may join again. As the same member it keeps what it has."""
        url, membership = checked_url(url), self.sync.membership
        with self.sync.sending:
            before = membership.enrolment and membership.enrolment.standing
            if before and not self.sync.is_refused:
                raise Conflict(f"This machine is in the team {before.team}; `waggle team leave` comes first.")
            joining = Joining(code=code, machine=machine or socket.gethostname()).model_dump_json()
            try:
                joined = Joined.model_validate_json(HubClient(url, authority).call("POST", "/join", joining))
            except ValidationError:
                raise Unavailable(f"What answers at {url} is not a Waggle hub; check the address.") from None
            self.sync.stop()
            if before and (before.team_id, before.member) != (joined.standing.team_id, joined.standing.member):
                self._forget_team()
            membership.enrol(Enrolment(url=url, authority=authority, standing=joined.standing), joined.token)
            self.sync.start()
            membership.match_all()

    def leave(self, *, force: bool) -> None:
        """Revokes this machine's token, and erases its copies of teammates' notes."""
        membership = self.sync.membership
        with self.sync.sending:
            for each in membership.all():
                membership.change(each.workspace_id, runner=None)
            self.sync.runner.abandon()
            self.sync.accounting.pack_charges()
            try:
                self.sync.send()
                membership.hub.call("DELETE", f"/machines/{membership.standing.machine_id}")
            except Unauthorized:
                pass  # It is revoked already.
            except WaggleError as error:
                if not force:
                    raise type(error)(f"{error} With --force this machine leaves without telling the hub.") from None
            self.sync.stop()
            self._forget_team()

    def hand_over(self, key: str) -> bool:
        """Give a change in the outbox a moment to reach the hub. False if it has to wait there."""
        deadline_s = time.monotonic() + HAND_OVER_S
        while self.sync.connected and self.sync.outbox.holds(key) and time.monotonic() < deadline_s:
            time.sleep(0.002)
        is_sent = not self.sync.outbox.holds(key)
        if reason := dict(self._refusals).get(key):
            self._refusals.remove((key, reason))
            raise Conflict(reason)
        return is_sent

    def report_match(self, workspace: Workspace, repository: str) -> None:
        text = f"{workspace.name} is the team's {repository}: its policy, budgets and audit now cover this workspace."
        self.signals.report(Activity("team:matched", text, workspace.id))
        self.sync.outbox.filled.set()

    def report_refusal(self, key: str, workspace_id: str | None, reason: str) -> None:
        self._refusals.append((key, reason))
        text = f"The hub did not take something from this machine. {reason}"
        self.signals.report(Activity("team:refused", text, workspace_id, {"priority": "critical"}))

    def _forget_team(self) -> None:
        for each in self.sync.membership.all():
            self.sync.copies.erase_teammates(each.workspace_id)
        self.sync.membership.end()
