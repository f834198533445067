"""Which team this machine is in, and which of its workspaces are the team's. All of it is known offline."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from waggle.egress.gate import Audience
from waggle.egress.policy import Policies, TeamLimits
from waggle.errors import Conflict, Forbidden, Unauthorized
from waggle.executor import TEAM, Access
from waggle.git import GitFailed
from waggle.memory.workspaces import Workspace, Workspaces
from waggle.settings import write_private
from waggle.store import Store
from waggle.team.hub_client import HubClient
from waggle.team.protocol import Standing
from waggle.team.remotes import remotes
from waggle.team.rules import limits_for
from waggle.wire import Model

_TABLES = ("team_workspaces", "team_notes", "team_outbox", "team_tasks", "team_claims", "team_charges")


class Enrolment(Model):
    url: str
    authority: str | None = None
    """The certificate of a private authority, trusted for this hub alone."""
    standing: Standing


class TeamWorkspace(Model):
    workspace_id: str
    repository: str
    mark: str
    reading: int
    read_up_to: int
    runner: Access | None
    agents_post: bool

    @property
    def reading_key(self) -> str:
        """A stream that was opened under another key would skip entries."""
        return f"{self.workspace_id} {self.mark} {self.reading}"


class Membership:
    def __init__(self, store: Store, workspaces: Workspaces, policies: Policies, token_file: Path) -> None:
        self._store = store
        self._workspaces = workspaces
        self._policies = policies
        self._token_file = token_file
        self._hub: HubClient | None = None
        self._limits: dict[str, TeamLimits] = {}
        stored = store.value("SELECT value FROM facts WHERE name = 'team'")
        self.enrolment = Enrolment.model_validate_json(stored) if stored else None
        self.on_matched: list[Callable[[Workspace, str], None]] = []

    @property
    def joined(self) -> Enrolment:
        if self.enrolment is None:
            raise Conflict("This machine is in no team; `waggle team join` takes an invitation.")
        return self.enrolment

    @property
    def standing(self) -> Standing:
        return self.joined.standing

    @property
    def hub(self) -> HubClient:
        joined = self.joined
        if self._hub is None:
            if not self._token_file.exists():
                raise Unauthorized(f"{self._token_file} is missing; join with a new invitation, or leave the team.")
            self._hub = HubClient(joined.url, joined.authority, self._token_file.read_text().strip())
        return self._hub

    def is_called(self, team_id: str) -> bool:
        """Whether a signal's `teamId` means this team."""
        enrolment = self.enrolment
        return bool(enrolment and team_id.lower() in (TEAM, enrolment.standing.team, enrolment.standing.team_id))

    def enrol(self, enrolment: Enrolment, token: str) -> None:
        write_private(self._token_file, token)
        self._hub = None
        self._save(enrolment)

    def update(self, standing: Standing) -> None:
        if standing != self.standing:
            self._save(self.joined.model_copy(update={"standing": standing}))

    def end(self) -> None:
        with self._store.transaction():
            for table in _TABLES:
                self._store.change(f"DELETE FROM {table}")
            self._store.change("DELETE FROM facts WHERE name GLOB 'team*'")
            self.enrolment = self._hub = None
        self._token_file.unlink(missing_ok=True)

    def limits(self, workspace: Workspace) -> TeamLimits | None:
        known = self._limits  # taken first, so that an old standing's limits are not kept for a new one
        if not (enrolment := self.enrolment) or not (matched := self.match(workspace)):
            return None
        if matched.repository not in known:
            me = enrolment.standing
            known[matched.repository] = limits_for(me.policy, me.member, me.role, matched.repository)
        return known[matched.repository]

    def match(self, workspace: Workspace, root: Path | None = None) -> TeamWorkspace | None:
        """A workspace that has matched stays the team's, even if its remote is then removed."""
        if (matched := self.find(workspace.id)) or not self.enrolment:
            return matched
        found, marks = remotes(root or workspace.root), self.standing.repositories
        names = [found[remote] for remote in sorted(found, key=lambda remote: remote != "origin")]
        if not (repository := next((name for name in names if name in marks), None)):
            return None
        sql = "INSERT OR IGNORE INTO team_workspaces (workspace_id, repository, mark) VALUES (?, ?, ?)"
        if self._store.change(sql, workspace.id, repository, marks[repository]):
            for listener in self.on_matched:
                listener(workspace, repository)
        return self.find(workspace.id)

    def read_again(self) -> None:
        self._store.change("UPDATE team_workspaces SET read_up_to = 0, reading = reading + 1")

    def match_all(self) -> None:
        for workspace in self._workspaces.all():
            with contextlib.suppress(GitFailed):
                self.match(workspace)

    def find(self, workspace_id: str) -> TeamWorkspace | None:
        row = self._store.row("SELECT * FROM team_workspaces WHERE workspace_id = ?", workspace_id)
        return TeamWorkspace(**row) if row else None

    def all(self) -> list[TeamWorkspace]:
        return [TeamWorkspace(**row) for row in self._store.rows("SELECT * FROM team_workspaces")]

    def require(self, workspace_id: str) -> TeamWorkspace:
        team = self.standing.team
        if matched := self.match(self._workspaces.get(workspace_id)):
            return matched
        raise Conflict(f"No git remote here is one of {team}'s repositories; an admin adds it with `waggle team add`.")

    def contributing(self, workspace_id: str) -> TeamWorkspace:
        if self.standing.role == "viewer":
            raise Forbidden("A viewer can only read; ask an admin for `waggle team role NAME member`.")
        return self.require(workspace_id)

    def change(self, workspace_id: str, **values: object) -> None:
        for name, value in values.items():
            self._store.change(f"UPDATE team_workspaces SET {name} = ? WHERE workspace_id = ?", value, workspace_id)

    def release(self, workspace_id: str) -> None:
        """Its repository is no longer the team's."""
        with self._store.transaction():
            for table in _TABLES[:4]:
                self._store.change(f"DELETE FROM {table} WHERE workspace_id = ?", workspace_id)

    def audience(self, workspace_id: str) -> Audience:
        return Audience(workspace_id, TEAM, self._policies.of(self._workspaces.get(workspace_id)))

    def _save(self, enrolment: Enrolment) -> None:
        self._store.change("INSERT OR REPLACE INTO facts VALUES ('team', ?)", enrolment.model_dump_json())
        self.enrolment = enrolment
        self._limits = {}
        self._workspaces.look_again()
