"""What routes ask for: the database, and the machine that is calling. Only its token decides the team."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from waggle.errors import Forbidden, Unauthorized
from waggle.hub.database import Database
from waggle.team.audit import canonical
from waggle.team.protocol import Role
from waggle.wire import now, sha256


@dataclass(frozen=True)
class Caller:
    db: Database
    team_id: str
    member: str
    role: Role
    machine_id: str
    machine: str

    def check_contributes(self) -> None:
        if self.role == "viewer":
            raise Forbidden("A viewer can only read; ask an admin for `waggle team role NAME member`.")

    async def audit(self, record: dict[str, object], key: str | None = None) -> None:
        stamped = record | {"member": self.member, "machineId": self.machine_id, "recordedAt": now().isoformat()}
        await self.db.rows("SELECT add_to_audit(%s, %s, %s)", self.team_id, key, canonical(stamped))

    async def changed_standing(self, action: str, member: str | None = None, **details: object) -> None:
        """Audit a change, and have the machines of `member`, or of everyone, ask again what holds for them."""
        await self.audit({"type": action, "of": member, **details})
        await self.db.rows(
            "INSERT INTO entries"
            " VALUES (%(team)s, %(id)s, next_seq(%(team)s), 'standing', '', '', NULL, %(readers)s, '')"
            " ON CONFLICT (team_id, id) DO UPDATE SET seq = excluded.seq",
            team=self.team_id,
            id=f"standing {member or ''}",
            readers=[member] if member else None,
        )


async def identify(db: Database, token: str) -> Caller:
    row = await db.row(
        "SELECT machines.team_id, member, role, id AS machine_id, machines.name AS machine FROM machines"
        " JOIN members ON (members.team_id, members.name) = (machines.team_id, member) WHERE token_hash = %s",
        sha256(token),
    )
    if row is None:
        raise Unauthorized("The hub does not know this machine's token; join with a new invitation, or leave the team.")
    return Caller(db, **row)


async def _database(request: Request) -> Database:
    db: Database = request.app.state.db
    return db


def bearer(request: Request) -> str:
    return request.headers.get("authorization", "").partition(" ")[2]


async def _caller(request: Request) -> Caller:
    return await identify(request.app.state.db, bearer(request))


async def _admin(request: Request) -> Caller:
    caller = await _caller(request)
    if caller.role != "admin":
        raise Forbidden("Only an admin of the team can do this; `waggle team members` names them.")
    return caller


Stored = Annotated[Database, Depends(_database)]
Member = Annotated[Caller, Depends(_caller)]
Admin = Annotated[Caller, Depends(_admin)]
