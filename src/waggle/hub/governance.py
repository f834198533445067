"""The team's repositories, its policy and its audit log."""

import json
from collections.abc import AsyncIterator, Iterable
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from waggle.errors import NotFound, TooLarge
from waggle.hub.context import Admin, Caller, Member
from waggle.team.protocol import MAX_REPOSITORIES, Label, Standing
from waggle.team.rules import TeamPolicy
from waggle.wire import Model

AUDIT_PAGE = 2000

router = APIRouter(tags=["governance"])


class Repository(Model):
    name: Label
    included: bool = True


@router.get("/standing")
async def standing(caller: Member) -> Standing:
    (row,) = await caller.db.rows(
        "SELECT name AS team, policy, restored_at,"
        " (SELECT coalesce(jsonb_object_agg(name, mark), '{}') FROM repositories WHERE team_id = teams.id)"
        " AS repositories,"
        " EXISTS (SELECT FROM budgets WHERE team_id = teams.id AND member IN ('', '*', %s)) AS budgeted"
        " FROM teams WHERE id = %s",
        *(caller.member, caller.team_id),
    )
    return Standing(**row, team_id=caller.team_id, member=caller.member, role=caller.role, machine_id=caller.machine_id)


@router.post("/repositories")
async def set_repository(repository: Repository, caller: Admin) -> Standing:
    """Taking one out also erases what was shared in it."""
    db, key = caller.db, (caller.team_id, repository.name)
    async with db.transaction(caller.team_id):
        if repository.included:
            await db.rows("INSERT INTO repositories VALUES (%s, %s) ON CONFLICT DO NOTHING", *key)
        else:
            await check_known(caller, "repositories", [repository.name])
            await db.rows("DELETE FROM repositories WHERE team_id = %s AND name = %s", *key)
        if len((changed := await standing(caller)).repositories) > MAX_REPOSITORIES:
            raise TooLarge(f"A team has at most {MAX_REPOSITORIES:,} repositories; take one out first.")
        await caller.changed_standing("repository", **dict(repository))
        if not repository.included:  # Only now that the log is locked, which every writer does before it locks a row.
            await db.rows("DELETE FROM entries WHERE team_id = %s AND repository = %s", *key)
    return changed


@router.put("/policy")
async def set_policy(policy: TeamPolicy, caller: Admin) -> Standing:
    """A rule that misspells a name would look like protection and give none, so it is refused."""
    stored = policy.model_dump(mode="json", exclude_defaults=True)
    async with caller.db.transaction(caller.team_id):
        await check_known(caller, "members", (name for rule in policy.rules for name in rule.members or ()))
        await check_known(caller, "repositories", (name for rule in policy.rules for name in rule.repositories or ()))
        await caller.db.rows("UPDATE teams SET policy = %s WHERE id = %s", json.dumps(stored), caller.team_id)
        await caller.changed_standing("policy", policy=stored)
        return await standing(caller)


@router.get("/audit")
async def export_audit(caller: Admin) -> StreamingResponse:
    """JSON Lines, oldest first. The last line has the count and the last link, so that a cut shows."""

    async def lines() -> AsyncIterator[str]:
        count, head = 0, ""
        sql = "SELECT number, record, link FROM audit WHERE team_id = %s AND number > %s ORDER BY number LIMIT %s"
        while rows := await caller.db.rows(sql, caller.team_id, count, AUDIT_PAGE):
            yield "".join(f'{{"record":{row["record"]},"link":"{row["link"]}"}}\n' for row in rows)
            count, head = rows[-1]["number"], rows[-1]["link"]
        yield json.dumps({"count": count, "head": head}) + "\n"

    return StreamingResponse(lines(), media_type="application/jsonl")


async def check_known(caller: Caller, table: Literal["members", "repositories"], names: Iterable[str]) -> None:
    sql = f"SELECT unnest(%s::text[]) EXCEPT SELECT name FROM {table} WHERE team_id = %s AND name = ANY (%s)"
    wanted = list(names)
    if wanted and (unknown := await caller.db.value(sql, wanted, caller.team_id, wanted)):
        listing = "waggle team members" if table == "members" else "waggle team"
        raise NotFound(f"{unknown} is not among the team's {table}; `{listing}` lists them.")
