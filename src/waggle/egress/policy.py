"""A workspace's rules about destinations."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from waggle.config import Name, Table, read_toml
from waggle.errors import BadInput
from waggle.executor import LOCAL, TEAM, UNKNOWN
from waggle.memory.workspaces import Workspace
from waggle.store import Store
from waggle.tools import load_tools
from waggle.tools.routes import destination_of_host
from waggle.wire import Model

REPOSITORY_FILE = ".waggle.toml"


def _destination(name: str) -> str:
    """A rule that names no destination would look like protection and give none."""
    if name in load_tools() and load_tools()[name].destination != name:
        raise ValueError(f"{name} is a tool, and `waggle executors` shows the destination that it sends to")
    if "," in name:
        raise ValueError("give each destination by itself, with no comma in it")
    if "://" in name or re.fullmatch(r"([^:]+|\[.+]):\d+|[^/]+\.[^/]+/.*", name):  # A destination is the whole host.
        name = urlsplit(name if "://" in name else f"//{name}").hostname or name
    return destination_of_host(name)


Destination = Annotated[Name, Field(max_length=255), AfterValidator(_destination)]


class TeamLimits(Model):
    """What a team's policy takes away from one member in one repository."""

    denied: tuple[str, ...] = ()
    only: tuple[str, ...] | None = None
    """The only destinations besides this machine and the team."""
    confidential: tuple[str, ...] | None = None
    """The only ones off this machine that the member may allow confidential frames."""
    personal: bool = True
    excerpts: bool = True
    readable: bool = True

    def denial(self, destination: str) -> str | None:
        if not self.readable and destination != LOCAL:
            return "Nothing may leave, because this Waggle cannot read the team's policy; upgrade it."
        if destination in self.denied or not (self.only is None or destination in (*self.only, LOCAL, TEAM)):
            return f"The team's policy denies {destination}; `waggle team policy` shows it."
        return None


class Policy(Model):
    allowed: tuple[str, ...] = ()
    """May also get confidential frames."""
    denied: tuple[str, ...] = ()
    """Get nothing: no frame and no task."""
    personal: bool = False
    """Whether personal preferences may be sent."""
    excerpts: bool | None = None
    """Whether an agent may recall conversations that were held with another destination. Unset: the default."""
    capture: bool = True
    """Whether hooks record what happens in this workspace."""
    denied_by_repository: tuple[str, ...] = ()
    denied_above: dict[str, Path] = {}
    """Each with the folder around this workspace that denies it."""
    problem: str | None = None
    """Set when the repository's file is malformed, which denies every destination off this machine."""
    team: TeamLimits = TeamLimits()

    @property
    def all_denied(self) -> tuple[str, ...]:
        return *self.denied, *self.denied_by_repository, *self.denied_above, *self.team.denied

    @property
    def denies_any(self) -> bool:
        return bool(self.all_denied or self.denial(UNKNOWN))

    def denial(self, destination: str) -> str | None:
        if denial := self.team.denial(destination):
            return denial
        if destination in self.denied:
            return f"This workspace denies {destination}; `waggle policy reset {destination}` lifts that."
        if destination in self.denied_by_repository:
            return f"The repository's {REPOSITORY_FILE} denies {destination}."
        if folder := self.denied_above.get(destination):
            return f"This workspace lies in {folder}, which denies {destination}; `waggle policy show` there says how."
        if self.problem and destination != LOCAL:
            return f"Nothing may leave while {self.problem}"
        return None


class Defaults(Model):
    """For every workspace that has no rule of its own."""

    excerpts: bool | None = None
    """None until the user has been asked."""


class _Restrictions(Table):
    deny: tuple[Destination, ...] = ()
    capture: bool = True


class _RepositoryFile(Table):
    """Anyone who can commit can write this file, so it has no way to loosen anything."""

    policy: _Restrictions = _Restrictions()


class Policies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.team_limits: Callable[[Workspace], TeamLimits | None] = lambda _: None

    def of(self, workspace: Workspace, checkout: Path | None = None) -> Policy:
        """The owner's rules, tightened by the team's, by the checkouts' files, and by the folders around it."""
        stored, files, problem = self._stored(workspace.id), {}, None
        own, around = {workspace.root, checkout or workspace.checkout}, _around(workspace.root)
        for folder in sorted({*own, *(each for each in around if os.path.lexists(f"{each}/{REPOSITORY_FILE}"))}):
            try:
                files[folder] = read_toml(folder / REPOSITORY_FILE, _RepositoryFile).policy
            except BadInput as error:
                problem = str(error)
        in_repository = [files.pop(folder) for folder in own if folder in files]
        above = [*files.items(), *self._stored_at(around)]
        captures = [stored.capture, *(file.capture for file in in_repository), *(rules.capture for _, rules in above)]
        return stored.model_copy(
            update={
                "denied_by_repository": tuple(sorted({name for file in in_repository for name in file.deny})),
                "denied_above": {name: folder for folder, rules in above for name in rules.deny},
                "capture": all(captures) and not problem,
                "excerpts": bool(self.defaults().excerpts if stored.excerpts is None else stored.excerpts),
                "problem": problem,
                "team": self.team_limits(workspace) or stored.team,
            }
        )

    def defaults(self) -> Defaults:
        return Defaults.model_validate_json(self._store.value("SELECT value FROM facts WHERE name = 'policy'") or "{}")

    def set_defaults(self, defaults: Defaults) -> None:
        self._store.change("INSERT OR REPLACE INTO facts VALUES ('policy', ?)", defaults.model_dump_json())

    def set_rule(self, workspace_id: str, destination: str, allowed: bool | None) -> None:
        """Allow a destination, deny it, or with None return it to the default."""
        with self._store.transaction():
            old = self._stored(workspace_id)
            allow = {*old.allowed, destination} if allowed is True else {*old.allowed} - {destination}
            deny = {*old.denied, destination} if allowed is False else {*old.denied} - {destination}
            self.update(workspace_id, allowed=tuple(sorted(allow)), denied=tuple(sorted(deny)))

    def update(self, workspace_id: str, **changes: object) -> None:
        with self._store.transaction():
            policy = self._stored(workspace_id).model_copy(update=changes)
            self._store.change("UPDATE workspaces SET policy = ? WHERE id = ?", policy.model_dump_json(), workspace_id)

    def _stored(self, workspace_id: str) -> Policy:
        return Policy.model_validate_json(self._store.value("SELECT policy FROM workspaces WHERE id = ?", workspace_id))

    def _stored_at(self, folders: Sequence[Path]) -> Iterator[tuple[Path, _Restrictions]]:
        sql = "SELECT root, policy FROM workspaces WHERE place NOTNULL AND root IN (SELECT value FROM json_each(?))"
        for root, text in self._store.rows(sql, json.dumps(list(map(str, folders)))):
            policy = Policy.model_validate_json(text)
            yield Path(root), _Restrictions.model_construct(deny=policy.denied, capture=policy.capture)


@lru_cache
def _around(root: Path) -> list[Path]:
    """Neither the home folder nor `/`: each is a workspace by accident, and everything lies in it."""
    return [folder for folder in root.parents[:-1] if folder != Path.home().resolve()]
