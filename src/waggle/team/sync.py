"""Keeps this machine and its hub in step, on three threads: one follows the log, one sends, one runs tasks."""

import logging
import random
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from pydantic import ValidationError

from waggle.client.transport import server_sent_events
from waggle.errors import Unauthorized, Unavailable, WaggleError
from waggle.signals.log import Activity
from waggle.team.accounting import Accounting
from waggle.team.copies import Copies
from waggle.team.membership import Membership, TeamWorkspace
from waggle.team.messages import Messages
from waggle.team.outbox import Outbox
from waggle.team.protocol import Following, Page, Standing, Task
from waggle.team.runner import Runner
from waggle.team.sharing import Sharing
from waggle.team.tasks import Tasks

TEND_EVERY_S = 2
MIN_RETRY_S, MAX_RETRY_S = 0.25, 15

log = logging.getLogger(__name__)


@dataclass
class Sync:
    membership: Membership
    outbox: Outbox
    sharing: Sharing
    copies: Copies
    messages: Messages
    tasks: Tasks
    accounting: Accounting
    runner: Runner
    connected: bool = False
    problems: dict[str, WaggleError] = field(default_factory=dict)
    """By thread, until it next succeeds."""
    sending: threading.RLock = field(default_factory=threading.RLock)
    taking: threading.RLock = field(default_factory=threading.RLock)
    _stopped: threading.Event = field(default_factory=threading.Event)
    _followed: frozenset[str] | None = None
    _follower: threading.Event = field(default_factory=threading.Event)
    """Set to retire the thread that follows the log. It may sleep in a read, so another starts at once."""

    def start(self) -> None:
        self.stop()
        self._stopped, self._followed = threading.Event(), None
        self.accounting.skip_earlier_receipts()
        self._repeat("send", self._tend, self.outbox.filled, self._stopped)
        self._repeat("run", self._run_tasks, self.runner.nudged, self._stopped)

    def halt(self) -> None:
        """Begin nothing more."""
        self._stopped.set()
        self._follower.set()

    def stop(self) -> None:
        """Returns once nothing is being sent or taken in."""
        with self.sending, self.taking:
            self.halt()
            self.connected = False
            self.problems.clear()
        self.nudge()

    @property
    def is_refused(self) -> bool:
        return any(isinstance(problem, Unauthorized) for problem in list(self.problems.values()))

    def send(self) -> None:
        """Hand over all that waits. What changed meanwhile is packed again before each batch."""
        with self.sending:
            self._pack()
            while self.outbox.send_some():
                self._pack()

    def refresh(self) -> None:
        """Ask the hub now, instead of waiting to be told."""
        with self.taking:
            self._stand(Standing.model_validate_json(self.membership.hub.call("GET", "/standing")))
        if not self.connected:
            self._followed = None
        self.nudge()

    def _stand(self, standing: Standing) -> None:
        with self.taking:
            for each in self.membership.all():
                if standing.repositories.get(each.repository) != each.mark:
                    self._release(each)
            with self.outbox.store.transaction():
                if standing.restored_at != self.membership.standing.restored_at:
                    self.membership.read_again()
                    self.sharing.send_again()
                self.membership.update(standing)
            self.membership.match_all()

    def _release(self, place: TeamWorkspace) -> None:
        self.copies.erase_teammates(place.workspace_id)
        self.membership.release(place.workspace_id)
        text = f"The team has dropped {place.repository}: teammates' notes are erased, with whatever was still unsent."
        self.tasks.signals.report(Activity("team:dropped", text, place.workspace_id, {"priority": "critical"}))

    def nudge(self) -> None:
        self.outbox.filled.set()
        self.runner.nudged.set()

    def _pack(self) -> None:
        self.sharing.pack_changes()
        self.accounting.pack_receipts()

    def _tend(self, stopped: threading.Event) -> float:
        self.accounting.pack_charges()
        with self.sending:
            if stopped.is_set():
                return 0
            self.membership.match_all()
            followed = frozenset(each.reading_key for each in self.membership.all())
            if followed != self._followed:
                self._follower.set()
                self._followed, self._follower = followed, threading.Event()
                self._repeat("follow", self._follow, threading.Event(), self._follower)
            # Only once the hub has said what holds now: its policy may have changed while this machine was away.
            if self.connected:
                self.send()
            else:
                self._pack()
        return TEND_EVERY_S

    def _run_tasks(self, _stopped: threading.Event) -> float:
        if self.is_refused:
            self.runner.abandon()
        return self.runner.turn() if self.connected else TEND_EVERY_S

    def _follow(self, retired: threading.Event) -> float:
        workspaces = self.membership.all()
        following = Following(
            repositories=sorted({each.repository for each in workspaces}),
            after=min((each.read_up_to for each in workspaces), default=0),
        )
        followed = {each.reading_key for each in workspaces}
        try:
            for name, data in server_sent_events(
                self.membership.hub.stream("POST", "/stream", following.model_dump_json())
            ):
                with self.taking:
                    if retired.is_set():
                        break
                    if name == "standing":
                        self._stand(Standing.model_validate(data))
                        self.connected = True
                        self.problems.pop("follow", None)
                        self.nudge()
                    elif name == "page":
                        self._take(Page.model_validate(data), followed)
        finally:
            self.connected = self.connected and retired.is_set()
        return random.uniform(0, 1)

    def _take(self, page: Page, followed: set[str]) -> None:
        """A signal must not be taken twice, so it is stored in the transaction that moves the workspace's mark."""
        for place in self.membership.all():
            if place.reading_key not in followed or place.read_up_to >= page.up_to:
                continue
            entries = [
                entry
                for entry in page.entries
                if entry.item.repository == place.repository and entry.seq > place.read_up_to
            ]
            self.copies.take(place.workspace_id, entries)
            with self.outbox.store.transaction():
                for entry in entries:
                    if isinstance(entry.item, Task):
                        self.tasks.take(place.workspace_id, entry.item)
                        self.runner.nudged.set()
                    else:
                        self.messages.take(place.workspace_id, entry)
                self.membership.change(place.workspace_id, read_up_to=page.up_to)

    def _repeat(
        self, name: str, step: Callable[[threading.Event], float], nudged: threading.Event, stopped: threading.Event
    ) -> None:
        """On a new thread, take `step` again after the seconds that it returns, or sooner when nudged."""

        def loop() -> None:
            retry_s = MIN_RETRY_S
            while not stopped.is_set():
                nudged.clear()
                try:
                    wait_s = step(stopped)
                    self.problems.pop(name, None)
                except Exception as error:  # Whatever went wrong, nothing is lost by trying again.
                    if stopped.is_set():
                        return
                    retry_s = min(2 * retry_s, MAX_RETRY_S) if name in self.problems else MIN_RETRY_S
                    self.problems[name] = _explained(error)
                    # Spread out, so that a team's machines do not all come back in the same instant.
                    wait_s = retry_s * random.uniform(0.5, 1)
                nudged.wait(wait_s)

        threading.Thread(target=loop, name=f"team-{name}", daemon=True).start()


def _explained(error: Exception) -> WaggleError:
    if isinstance(error, WaggleError):
        return error
    if isinstance(error, ValidationError):
        return Unavailable("The hub says something that this Waggle cannot read; upgrade it.")
    log.error("The team could not be kept in step", exc_info=error)
    return Unavailable("Waggle hit a fault of its own; the sidecar's log has the details.")
