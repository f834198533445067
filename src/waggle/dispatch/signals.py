"""The signal dispatcher: records what agents post, with whatever each subtype entails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import msgspec

from waggle.egress.receipts import Receipts
from waggle.errors import Forbidden
from waggle.memory.frames import Sensitivity
from waggle.memory.skills import Skill, Skills
from waggle.signals.claims import claim
from waggle.signals.log import SignalLog, workspace_of
from waggle.signals.protocol import Message, Post, check, subject, text_at
from waggle.signals.shares import Shares
from waggle.store import Store
from waggle.tools import load_tools
from waggle.wire import new_id, one_line

MERELY_RECORDED = frozenset({"discovery", "model_recipe", "knowledge_match"})


@dataclass(frozen=True)
class Sender:
    """The user or one of their scripts, unless it has a destination: then it is an agent, tied to its workspace."""

    workspace_id: str | None = None
    destination: str | None = None
    tool: str | None = None


@dataclass(frozen=True)
class Dispatcher:
    store: Store
    log: SignalLog
    shares: Shares
    skills: Skills
    receipts: Receipts
    on_team_post: list[Callable[[Message, str, Sensitivity, Sender], None]] = field(default_factory=list)
    """Told, inside the transaction, of a message that names a team, and of its workspace. It may refuse it."""

    def record(self, posts: Sequence[Post], sender: Sender, *, in_haste: bool = False) -> list[Message]:
        """All or none."""
        for post in posts:
            check(post)
        posts = self.log.cleaned(posts, in_haste=in_haste)
        workspace_ids = [workspace_of(post, sender.workspace_id) for post in posts]
        sensitivity: Sensitivity = "normal"
        if sender.destination and sender.workspace_id:
            if set(workspace_ids) - {sender.workspace_id}:
                raise Forbidden("An agent can post only to the workspace that it works in.")
            sensitivity = self.receipts.exposure(sender.workspace_id, sender.destination)
            posts = [msgspec.structs.replace(post, sender_id=post.sender_id or sender.tool) for post in posts]
        with self.store.transaction():
            messages = self.log.append(posts, workspace_ids, sensitivity)
            for post, message, workspace_id in zip(posts, messages, workspace_ids, strict=True):
                if message.subtype not in MERELY_RECORDED:
                    self._follow_up(message, workspace_id, sensitivity)
                if post.team_id:
                    for listener in self.on_team_post:
                        listener(message, workspace_id, sensitivity, sender)
        return messages

    def receive(self, post: Post, message_id: str, workspace_id: str, sensitivity: Sensitivity) -> None:
        """Record what was posted on another machine. Nothing answers it, and nothing passes it on."""
        check(post)
        with self.store.transaction():
            (message,) = self.log.append(self.log.cleaned([post]), [workspace_id], sensitivity, message_id)
            self._follow_up(message, workspace_id, sensitivity)

    def _follow_up(self, message: Message, workspace_id: str, sensitivity: Sensitivity) -> None:
        match message.subtype:
            case "task_claim":
                claim(self.store, message)
            case "routed_share":
                tools = {recipient.user_id for recipient in message.routing or ()} & load_tools().keys()
                self.shares.add(message, workspace_id, tools, sensitivity)
            case "skill_share":
                self.skills.keep(_skill(message, workspace_id, sensitivity))


def _skill(message: Message, workspace_id: str, sensitivity: Sensitivity) -> Skill:
    return Skill(
        id=new_id(),
        workspace_id=workspace_id,
        name=one_line(subject(message), 200),
        text=text_at(message.content, "content") or msgspec.json.format(msgspec.json.encode(message.content)).decode(),
        shared_by=message.sender_id,
        sensitivity=sensitivity,
        run_id=None if text_at(message.content, "content") else text_at(message.content, "runId"),
        created_at=message.created_at,
    )
