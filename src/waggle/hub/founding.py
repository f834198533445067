"""What whoever runs the hub can do: appoint an admin, and make a restored database safe to serve."""

import asyncio

import psycopg
from pydantic import TypeAdapter, ValidationError

from waggle.errors import BadInput
from waggle.hub.context import Caller
from waggle.hub.database import OPTIONS, Database, migrate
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


def mark_restored(url: str) -> int:
    """Has sidecars send their notes again, and counts the tasks that it keeps from running a second time."""
    migrate(url)
    with psycopg.connect(url, **OPTIONS) as connection, connection.transaction():
        connection.execute("UPDATE teams SET restored_at = now()")
        return connection.execute(
            "UPDATE tasks SET status = 'interrupted', deadline_at = NULL, result = 'The hub was restored from backup.'"
            " WHERE deadline_at IS NOT NULL"
        ).rowcount


async def _appoint(db: Database, team: str, admin: str) -> Invitation:
    async with db.pool, db.transaction():
        await db.rows("INSERT INTO teams (id, name) VALUES (%s, %s) ON CONFLICT DO NOTHING", new_id(), team)
        team_id = await db.value("SELECT id FROM teams WHERE name = %s", team)
        await db.rows("UPDATE members SET role = 'admin' WHERE team_id = %s AND name = %s", team_id, admin)
        return await invite(Invitee(member=admin, role="admin"), Caller(db, team_id, "(hub)", "admin", "", ""))
