"""Mailboxes: short-lived messages between agents that work in linked workspaces."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from pydantic import Field

from waggle.egress.brief import without_memories, write_context
from waggle.egress.gate import Audience, Gate
from waggle.egress.policy import Policies
from waggle.egress.receipts import Receipts
from waggle.errors import BadInput, Conflict, Forbidden, TooLarge
from waggle.memory.frames import Frame, Sensitivity, as_frame, strictest
from waggle.memory.links import Links
from waggle.memory.workspaces import Workspace, Workspaces
from waggle.runs.records import Records
from waggle.scan.secrets import Redactor
from waggle.store import Store, to_micros
from waggle.wire import Model, new_id, now

ACTIVE = timedelta(minutes=15)
"""How lately a session must have been heard from for its workspace to count as having a reader."""
MAX_WAITING, MAX_READ = 100, 5
PATH = "mail"


class Outgoing(Model):
    """The arguments of `send_agent_message`."""

    workspace: str = Field(description="The name or id of a linked project.")
    message: str = Field(max_length=4000, pattern=r"\S")
    correlation_id: str | None = Field(default=None, max_length=100, description="The message that this answers.")
    ttl_seconds: int = Field(default=300, ge=1, le=86400, description="How long it waits to be read.")


class Letter(Model):
    id: str
    sender: str
    workspace_id: str
    text: str
    correlation_id: str | None
    sensitivity: Sensitivity
    sent_at: datetime


@dataclass(frozen=True)
class Mailboxes:
    store: Store
    workspaces: Workspaces
    links: Links
    policies: Policies
    gate: Gate
    receipts: Receipts
    records: Records
    redactor: Redactor
    _last_checked: dict[str, datetime] = field(default_factory=dict)

    def send(self, outgoing: Outgoing, sender: str, author: Audience, sensitivity: Sensitivity = "normal") -> str:
        recipient = self._recipient(outgoing.workspace, self.workspaces.get(author.workspace_id))
        if not self._has_reader(recipient):
            raise Conflict(f"No agent is active in {recipient.name}, so nobody would read it; tell the user instead.")
        letter = Letter(
            id=new_id(),
            sender=sender,
            workspace_id=author.workspace_id,
            text=self.redactor.redact(without_memories(outgoing.message)),
            correlation_id=outgoing.correlation_id and self.redactor.redact(outgoing.correlation_id),
            sensitivity=strictest([sensitivity, self.receipts.exposure(author.workspace_id, author.destination)]),
            sent_at=now(),
        )
        expires_at = to_micros(letter.sent_at + timedelta(seconds=outgoing.ttl_seconds))
        with self.store.transaction():
            self.store.change("DELETE FROM mail WHERE expires_at <= ?", to_micros(now()))
            if len(self._letters(recipient.id)) >= MAX_WAITING:
                raise TooLarge(f"The mailbox of {recipient.name} is full; wait until it has been read.")
            row = (letter.id, letter.workspace_id, recipient.id, expires_at, letter.model_dump_json())
            self.store.change("INSERT INTO mail VALUES (?, ?, ?, ?, ?)", *row)
        return f"Sent to {recipient.name} as message {letter.id}. It waits there for {outgoing.ttl_seconds} seconds."

    def waiting(self, reader: Audience) -> list[Frame]:
        """The oldest letters that `reader` may have, by the rules of the sender's workspace and of its own."""
        frames = []
        for letter in self._letters(reader.workspace_id):
            if letter.workspace_id in {each.id for each in self.links.of(reader.workspace_id)}:
                origin = self.workspaces.get(letter.workspace_id)
                theirs = Audience(origin.id, reader.destination, self.policies.of(origin))
                for frame in self.gate.screen([_as_frame(letter, origin)], theirs, 1).passed:
                    ours = frame.model_copy(update={"workspace_id": reader.workspace_id})
                    frames += [frame] if self.gate.screen([ours], reader, 1).passed else []
        return frames[:MAX_READ]

    def check(self, reader: Audience, *, peek: bool, run_id: str | None = None) -> tuple[str, Sequence[Frame]]:
        """What to tell the reader, and the letters in it. Unless it only peeks, each is read once."""
        self._last_checked[reader.workspace_id] = now()
        with self.store.transaction():
            if not (frames := self.waiting(reader)):
                return "There is no mail.", ()
            if not peek:
                self.store.change_many("DELETE FROM mail WHERE id = ?", [(frame.id,) for frame in frames])
            # Each workspace's receipts show its own words, and no other's.
            for origin_id in {frame.workspace_id for frame in frames}:
                theirs = [frame for frame in frames if frame.workspace_id == origin_id]
                self.gate.record(write_context(theirs), theirs, replace(reader, workspace_id=origin_id), PATH, run_id)
            text = write_context(frames)
            self.gate.record(text, frames, reader, PATH, run_id)
        return text, frames

    def _recipient(self, name: str, own: Workspace) -> Workspace:
        linked = self.links.of(own.id)
        fitting = [each for each in linked if name.lower() in (each.id.lower(), each.name.lower())]
        if len(fitting) == 1:
            return fitting[0]
        if name.lower() in (own.id.lower(), own.name.lower()):
            raise BadInput("That is your own project; use `emit_signal` or `remember` to reach the agents here.")
        choices = ", ".join(f"{each.name} ({each.id})" for each in linked) or "none"
        raise Forbidden(
            f"No single linked project is called that. Linked: {choices}. The user can add one with `waggle link`."
        )

    def _has_reader(self, workspace: Workspace) -> bool:
        lately = now() - ACTIVE
        sessions = "SELECT 1 FROM sessions WHERE workspace_id = ? AND at > ? AND NOT json_extract(session, '$.ended')"
        return (
            self._last_checked.get(workspace.id, lately) > lately
            or self.store.row(sessions, workspace.id, to_micros(lately)) is not None
            or any(run.workspace_id == workspace.id for run in self.records.unfinished())
        )

    def _letters(self, recipient_id: str) -> list[Letter]:
        sql = "SELECT letter FROM mail WHERE recipient_id = ? AND expires_at > ? ORDER BY rowid"
        return [Letter.model_validate_json(text) for (text,) in self.store.rows(sql, recipient_id, to_micros(now()))]


def _as_frame(letter: Letter, origin: Workspace) -> Frame:
    source = f"mail from {letter.sender} in {origin.name}"
    title = letter.correlation_id and f"in reply to {letter.correlation_id}"
    return as_frame(
        letter.id, origin.id, letter.text, source, letter.sensitivity, created_at=letter.sent_at, title=title
    )
