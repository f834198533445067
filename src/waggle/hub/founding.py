"""What whoever runs the hub can do: found a team, or give one that has lost its admins another."""

import asyncio

from pydantic import TypeAdapter, ValidationError

from waggle.errors import BadInput
from waggle.hub.context import Caller
from waggle.hub.database import Database, migrate
from waggle.hub.people import Invitation, Invitee, invite
from waggle.team.protocol import Handle
from waggle.wire import new_id


def appoint(url: str, team: str, admin: str) -> Invitation:
    try:
        team, admin = TypeAdapter(list[Handle]).validate_python([team, admin])
    except ValidationError:
        raise BadInput("A name has up to 64 letters, digits and any of . _ @ + -, and no spaces; change it.") from None
    migrate(url)
    return asyncio.run(_appoint(Database(url), team, admin))


async def _appoint(db: Database, team: str, admin: str) -> Invitation:
    async with db.pool, db.transaction():
        await db.rows("INSERT INTO teams (id, name) VALUES (%s, %s) ON CONFLICT DO NOTHING", new_id(), team)
        team_id = await db.value("SELECT id FROM teams WHERE name = %s", team)
        await db.rows("UPDATE members SET role = 'admin' WHERE team_id = %s AND name = %s", team_id, admin)
        return await invite(Invitee(member=admin, role="admin"), Caller(db, team_id, "(hub)", "admin", "", ""))
