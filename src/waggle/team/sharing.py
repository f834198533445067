"""This member's notes on their way to the team: when they are shared, and whenever they change after that."""

import sqlite3
from dataclasses import dataclass

from waggle.errors import BadInput, Conflict, Forbidden, TooLarge
from waggle.memory.frames import Draft, Frame
from waggle.memory.shelf import Shelf
from waggle.signals.log import Activity, SignalLog
from waggle.store import Store
from waggle.team.membership import Membership
from waggle.team.outbox import Outbox
from waggle.team.protocol import Note, Why, Withdrawal
from waggle.wire import Model, new_id


class SharedNote(Model):
    frame: Frame
    author: str
    sent: bool


@dataclass(frozen=True)
class Sharing:
    store: Store
    shelf: Shelf
    signals: SignalLog
    membership: Membership
    outbox: Outbox

    def share(self, frame: Frame) -> str:
        """Returns what the team knows it by."""
        self.membership.contributing(frame.workspace_id)
        if frame.kind == "excerpt" or frame.origin == "repository":
            raise BadInput("Only notes are shared; put what matters into one with `waggle remember`.")
        with self.store.transaction():
            row = self._row(frame.id) or self._link(frame.workspace_id, frame.id, None)
            if row["author"] != self.membership.standing.member:
                raise Conflict(f"The team has this note already, from {row['author']}.")
            self._send(row, self.shelf.find(frame.id))
        return str(row["id"])

    def unshare(self, frame: Frame) -> str:
        me = self.membership.standing
        with self.store.transaction():
            if (row := self._row(frame.id)) is None:
                raise Conflict(f"Frame {frame.id} is not shared; `waggle team notes` lists those that are.")
            if row["author"] != me.member and me.role != "admin":
                raise Forbidden(f"Only {row['author']} or an admin can withdraw it; `waggle forget` erases your copy.")
            self._withdraw(row, "unshared")
        return str(row["id"])

    def listed(self, workspace_id: str, limit: int) -> list[SharedNote]:
        """Live ones, newest first."""
        rows = self.store.rows(
            "SELECT frame_id, author, team_notes.id NOT IN (SELECT key FROM team_outbox) FROM team_notes"
            " JOIN frames ON frames.id = frame_id WHERE team_notes.workspace_id = ? AND superseded_by IS NULL"
            " ORDER BY seq DESC LIMIT ?",
            *(workspace_id, limit),
        )
        frames = {frame.id: frame for frame in self.shelf.get([row[0] for row in rows])}
        return [
            SharedNote(frame=frames[each], author=author, sent=sent) for each, author, sent in rows if each in frames
        ]

    def is_shared(self, frame_id: str) -> bool:
        return self._row(frame_id) is not None

    def follow_correction(self, old: Frame, new: Draft, new_frame_id: str) -> None:
        """A correction that the author typed travels. One that was lifted from a conversation was never meant to."""
        row = self._row(old.id)
        if row and row["author"] == self.membership.standing.member and new.source == "user":
            self._link(old.workspace_id, new_frame_id, row["id"])

    def pack_changes(self) -> None:
        """Tell the outbox what has become of each shared note. Corrections go before what they correct."""
        sql = "SELECT * FROM team_notes WHERE changed"
        if not self.store.row(sql):
            return
        with self.store.transaction():
            rows = [row for row in self.store.rows(sql) if row["author"] == self.membership.standing.member]
            self.store.change("UPDATE team_notes SET changed = 0 WHERE changed")
            frames = {frame.id: frame for frame in self.shelf.get([row["frame_id"] for row in rows])}
            retired = {frame.id for frame in frames.values() if frame.superseded_by}
            for row in sorted(rows, key=lambda row: row["frame_id"] in retired):
                self._pack(row, frames.get(row["frame_id"]))

    def send_again(self) -> None:
        """The hub has lost some of what it was told."""
        me = self.membership.standing.member
        with self.store.transaction():
            self.store.change("UPDATE team_notes SET changed = 1 WHERE author = ? AND frame_id IS NOT NULL", me)
            for row in self.store.rows("SELECT * FROM team_notes WHERE author = ? AND frame_id IS NULL", me):
                if not self.outbox.holds(row["id"]):
                    self._withdraw(row, "unshared")

    def unlink_refused(self, key: str, workspace_id: str | None, _reason: str) -> None:
        sql = "DELETE FROM team_notes WHERE workspace_id = ? AND id = ? AND NOT is_copy"
        self.store.change(sql, workspace_id, key)

    def _pack(self, row: sqlite3.Row, frame: Frame | None) -> None:
        if frame is None:
            if self.store.row("SELECT 1 FROM forgotten WHERE frame_id = ?", row["frame_id"]):
                self._withdraw(row, "forgotten")
        elif frame.superseded_by:
            self._withdraw(row, "superseded")
        else:
            try:  # That a teammate's note contradicts it is no reason to take it back.
                self._send(row, frame.model_copy(update={"conflicts_with": []}))
            except (Forbidden, TooLarge) as refusal:
                self._withdraw(row, "restricted")
                text, about = f"Note {frame.id} is not shared with the team any more. {refusal}", {"frameId": frame.id}
                self.signals.report(Activity("team:withdrawn", text, frame.workspace_id, about))

    def _send(self, row: sqlite3.Row, frame: Frame) -> None:
        cleared = self.outbox.cleared(frame)
        fields = cleared.model_dump(include={"kind", "content", "sensitivity", "created_at"})
        self.outbox.add(
            Note(**fields, id=row["id"], repository=self._repository(row), supersedes=row["supersedes"]), cleared
        )
        self.store.change("UPDATE team_notes SET changed = 0 WHERE frame_id = ?", frame.id)

    def _withdraw(self, row: sqlite3.Row, why: Why) -> None:
        self.outbox.add(Withdrawal(id=row["id"], repository=self._repository(row), why=why))
        # A superseded note may yet be forgotten, and a teammate's goes when the withdrawal comes back from the hub.
        if why != "superseded" and row["author"] == self.membership.standing.member:
            self.store.change("UPDATE team_notes SET frame_id = NULL, changed = 0 WHERE frame_id = ?", row["frame_id"])

    def _link(self, workspace_id: str, frame_id: str, supersedes: str | None) -> sqlite3.Row:
        sql, author = "INSERT INTO team_notes VALUES (?, ?, ?, ?, 0, ?, 1) RETURNING *", self.membership.standing.member
        return self.store.rows(sql, workspace_id, new_id(), frame_id, author, supersedes)[0]

    def _row(self, frame_id: str) -> sqlite3.Row | None:
        return self.store.row("SELECT * FROM team_notes WHERE frame_id = ?", frame_id)

    def _repository(self, row: sqlite3.Row) -> str:
        return self.membership.require(row["workspace_id"]).repository
