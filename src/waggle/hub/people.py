"""Members, their invitations and their machines. Codes and tokens are stored only as hashes."""

import secrets
from datetime import datetime, timedelta

from fastapi import APIRouter

from waggle.errors import Conflict, Forbidden, NotFound
from waggle.hub.context import Admin, Caller, Member, Stored, identify
from waggle.hub.governance import standing
from waggle.team.protocol import Handle, Id, Joined, Joining, Role
from waggle.wire import Model, new_id, now, sha256

INVITATION_LIFETIME = timedelta(days=7)

router = APIRouter(tags=["people"])


class Invitee(Model):
    member: Handle | None = None
    """Without it: the caller, for another machine of theirs."""
    role: Role | None = None
    """Of a new member. By default `member`."""


class Invitation(Model):
    member: str
    role: Role
    code: str
    expires_at: datetime


class Machine(Model):
    id: str
    name: str
    connected_at: datetime


class Person(Model):
    name: str
    role: Role
    invited: bool
    machines: list[Machine]


class NewRole(Model):
    role: Role


@router.post("/invitations", status_code=201)
async def invite(invitee: Invitee, caller: Member) -> Invitation:
    """It admits one machine, and replaces the member's earlier invitation."""
    db, team_id, name = caller.db, caller.team_id, invitee.member or caller.member
    if name != caller.member and caller.role != "admin":
        raise Forbidden("Only an admin can invite someone else; without a name you invite another machine of yours.")
    code, expires_at = f"wgi_{secrets.token_hex(24)}", now() + INVITATION_LIFETIME
    async with db.transaction(team_id):
        if invitee.member and caller.role == "admin":
            sql = "INSERT INTO members VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
            await db.rows(sql, team_id, name, invitee.role or "member")
        role = await _role(caller, name)
        if invitee.role not in (None, role):
            raise Conflict(f"{name} already has the role {role}; `waggle team role` changes that.")
        await db.rows("DELETE FROM invitations WHERE team_id = %s AND member = %s", team_id, name)
        await db.rows("INSERT INTO invitations VALUES (%s, %s, %s, %s)", team_id, name, sha256(code), expires_at)
        await caller.changed_standing("invited", name, role=role)
    return Invitation(member=name, role=role, code=code, expires_at=expires_at)


@router.post("/join", status_code=201)
async def join(joining: Joining, db: Stored) -> Joined:
    token = f"wgt_{secrets.token_hex(24)}"
    async with db.transaction():
        if not await db.row(
            "WITH used AS (DELETE FROM invitations WHERE code_hash = %s AND expires_at > now() RETURNING *)"
            " INSERT INTO machines SELECT team_id, %s, member, %s, %s FROM used RETURNING id",
            *(sha256(joining.code.strip()), new_id(), joining.machine, sha256(token)),
        ):
            raise Forbidden("This invitation is unknown, used or expired; ask an admin for a new one.")
        caller = await identify(db, token)
        await caller.audit({"type": "joined", "machine": joining.machine})
        return Joined(token=token, standing=await standing(caller))


@router.get("/members")
async def list_members(caller: Member) -> dict[str, list[Person]]:
    rows = await caller.db.rows(
        "SELECT name, role,"
        " EXISTS (SELECT FROM invitations i WHERE (i.team_id, i.member) = (m.team_id, m.name) AND expires_at > now())"
        " AS invited, ARRAY(SELECT jsonb_build_object('id', id, 'name', c.name, 'connectedAt', connected_at)"
        " FROM machines c WHERE (c.team_id, c.member) = (m.team_id, m.name) ORDER BY connected_at) AS machines"
        " FROM members m WHERE team_id = %s ORDER BY name",
        caller.team_id,
    )
    return {"members": [Person(**row) for row in rows]}


@router.put("/members/{name}")
async def set_role(name: Handle, new: NewRole, caller: Admin) -> NewRole:
    async with caller.db.transaction(caller.team_id):
        await _role(caller, name)
        await caller.db.rows(
            "UPDATE members SET role = %s WHERE team_id = %s AND name = %s", new.role, caller.team_id, name
        )
        await _keep_an_admin(caller)
        await caller.changed_standing("role", name, role=new.role)
    return new


@router.delete("/members/{name}")
async def remove_member(name: Handle, caller: Admin) -> dict[str, str]:
    """Their tokens and invitation go with them, and their unfinished tasks are cancelled. What they shared stays."""
    db = caller.db
    async with db.transaction(caller.team_id):
        await _role(caller, name)
        await db.rows("DELETE FROM members WHERE team_id = %s AND name = %s", caller.team_id, name)
        await _keep_an_admin(caller)
        await db.rows(
            "UPDATE tasks SET status = 'cancelled', deadline_at = NULL"
            " WHERE team_id = %s AND author = %s AND deadline_at IS NOT NULL",
            *(caller.team_id, name),
        )
        await caller.changed_standing("removed", name)
    return {"removed": name}


@router.delete("/machines/{machine_id}")
async def revoke_machine(machine_id: Id, caller: Member) -> dict[str, str]:
    async with caller.db.transaction(caller.team_id):
        member = await caller.db.value(
            "DELETE FROM machines WHERE team_id = %s AND id = %s AND (member = %s OR %s) RETURNING member",
            *(caller.team_id, machine_id, caller.member, caller.role == "admin"),
        )
        if member is None:
            raise NotFound(f"No machine that you may revoke has the id {machine_id}; `waggle team members` lists them.")
        if machine_id != caller.machine_id:  # It may have invited another before it was revoked.
            await caller.db.rows("DELETE FROM invitations WHERE team_id = %s AND member = %s", caller.team_id, member)
        elif await caller.db.value(
            "SELECT bool_and(role != 'admin') FROM machines"
            " JOIN members ON (members.team_id, members.name) = (machines.team_id, member) WHERE machines.team_id = %s",
            caller.team_id,
        ):
            raise Conflict("This is the last machine of any admin; make someone else an admin first.")
        await caller.changed_standing("revoked", member, revoked=machine_id)
    return {"revoked": machine_id}


async def _role(caller: Caller, name: str) -> Role:
    role: Role | None = await caller.db.value(
        "SELECT role FROM members WHERE team_id = %s AND name = %s", caller.team_id, name
    )
    if role is None:
        raise NotFound(f"The team has no member {name}; `waggle team members` lists them.")
    return role


async def _keep_an_admin(caller: Caller) -> None:
    if not await caller.db.row("SELECT 1 FROM members WHERE team_id = %s AND role = 'admin' LIMIT 1", caller.team_id):
        raise Conflict("That would leave the team without an admin; make someone else one first.")
