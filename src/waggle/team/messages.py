"""Signals and skills, on their way to the team and from it."""

import contextlib
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from waggle.dispatch.signals import Dispatcher, Sender
from waggle.errors import BadInput, Conflict, Forbidden, WaggleError
from waggle.memory.frames import Frame, Sensitivity
from waggle.memory.skills import Skill, Skills
from waggle.scan.secrets import Redactor
from waggle.signals.log import GLOBAL, RETENTION, Activity
from waggle.signals.protocol import TYPE_OF, Message, Post, Recipient
from waggle.store import to_micros
from waggle.team.membership import Membership
from waggle.team.outbox import Outbox, as_frame
from waggle.team.protocol import Entry, SharedSkill, Signal, Withdrawal
from waggle.wire import first_problem, new_id, now, one_line, sha256

_LOCAL_FIELDS = ("workspaceId", "runId", "frameId", "frameIds")
"""They name things on one machine, and must not be taken for things on another."""


@dataclass(frozen=True)
class Messages:
    dispatcher: Dispatcher
    skills: Skills
    redactor: Redactor
    membership: Membership
    outbox: Outbox

    def forward(self, message: Message, workspace_id: str, sensitivity: Sensitivity, sender: Sender) -> None:
        """Send on a message whose `teamId` names the team. A recipient is `member`, or `member/tool`."""
        if not self.membership.is_called(message.team_id):
            return
        if workspace_id == GLOBAL:
            raise BadInput("A signal for the team is about one project; name it in content.workspaceId.")
        shared = self.membership.contributing(workspace_id)
        if sender.destination and not shared.agents_post:
            raise Forbidden("Agents may not post to the team here; the user allows it with `waggle team agents on`.")
        frame = self.outbox.cleared(as_frame(message.id, workspace_id, "", "signal", sensitivity))
        addressees = [(*each.user_id.partition("/")[::2], each.reason) for each in message.routing or ()]
        fields = {
            "content": _portable(message.content),
            "sender_id": message.sender_id,
            "reference_id": message.reference_id,
        }
        try:
            signal = Signal(
                **self._cleared(fields, frame),
                id=message.id,
                repository=shared.repository,
                subtype=message.subtype,
                sensitivity=sensitivity,
                to=[
                    {"member": member, "tool": tool or None, "reason": self._cleared(reason, frame)}
                    for member, tool, reason in addressees
                ],
            )
        except ValidationError as error:
            raise BadInput(f"This signal cannot go to the team ({first_problem(error.errors())}); mend it.") from None
        self.outbox.add(signal, frame)
        self._is_new(workspace_id, signal)

    def share_skill(self, skill: Skill, workspace_id: str) -> str:
        repository = self.membership.contributing(workspace_id).repository
        if skill.status != "approved":
            raise Conflict(f"Read it first; then `waggle skills approve {skill.id[:8]}` lets it be shared.")
        frame = self.outbox.cleared(
            as_frame(skill.id, workspace_id, skill.text, f"skill {skill.name}", skill.sensitivity)
        )
        shared = SharedSkill(
            id=self._skill_id(repository, skill),
            repository=repository,
            name=skill.name,
            text=frame.content,
            sensitivity=frame.sensitivity,
        )
        self.outbox.add(shared, frame)
        return shared.id

    def unshare_skill(self, skill: Skill, workspace_id: str) -> str:
        repository = self.membership.require(workspace_id).repository
        shared_id = skill.team_id or self._skill_id(repository, skill)
        self.outbox.add(Withdrawal(id=shared_id, repository=repository, why="unshared"))
        return shared_id

    def take(self, workspace_id: str, entry: Entry) -> None:
        me = self.membership.standing
        match entry.item:
            case Withdrawal(id=shared_id):  # One that the user has approved is theirs to discard.
                self.skills.discard_unreviewed(workspace_id, shared_id)
            case Signal() as signal if self._is_new(workspace_id, signal):
                routing = [
                    Recipient(each.tool or me.member, each.reason) for each in signal.to if each.member == me.member
                ]
                content = _portable(signal.content) | {"workspaceId": workspace_id}
                sender = one_line(f"{entry.author}/{signal.sender_id}", 200)
                post = Post(
                    TYPE_OF[signal.subtype],
                    signal.subtype,
                    content,
                    sender,
                    me.team,
                    signal.reference_id,
                    routing or None,
                )
                with contextlib.suppress(WaggleError, ValueError):  # One bad signal must not hold up the log.
                    self.dispatcher.receive(post, signal.id, workspace_id, signal.sensitivity)
            case SharedSkill() as shared if entry.machine_id != me.machine_id and not self._has(workspace_id, shared):
                skill = Skill(
                    id=new_id(),
                    workspace_id=workspace_id,
                    name=self.redactor.redact(shared.name),
                    text=self.redactor.redact(shared.text),
                    shared_by=f"{entry.author} (team)",
                    team_id=shared.id,
                    sensitivity=shared.sensitivity,
                    created_at=now(),
                )
                self.skills.keep(skill)
                text = f"{entry.author} shared the skill {skill.name}; `waggle skills show {skill.id[:8]}` prints it."
                self.dispatcher.log.report(Activity("team:skill", text, workspace_id), skill.sensitivity)

    def _is_new(self, workspace_id: str, signal: Signal) -> bool:
        """True once for each."""
        store = self.outbox.store
        store.change("DELETE FROM team_signals WHERE at < ?", to_micros(now() - 2 * RETENTION))
        return bool(
            store.change(
                "INSERT OR IGNORE INTO team_signals VALUES (?, ?, ?)", workspace_id, signal.id, to_micros(now())
            )
        )

    def _has(self, workspace_id: str, shared: SharedSkill) -> bool:
        return any((each.name, each.text) == (shared.name, shared.text) for each in self.skills.of(workspace_id))

    def _cleared(self, value: Any, frame: Frame) -> Any:
        match value:
            case dict():
                return {self._cleared(name, frame): self._cleared(item, frame) for name, item in value.items()}
            case list():
                return [self._cleared(item, frame) for item in value]
            case str():
                return self.outbox.cleared(frame.model_copy(update={"content": value})).content
            case _:
                return value

    def _skill_id(self, repository: str, skill: Skill) -> str:
        return sha256(f"{self.membership.standing.member}\0{repository}\0{skill.name}")[:32]


def _portable(content: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in content.items() if name not in _LOCAL_FIELDS}
