"""The shared queue. Runners hold no database credentials, so they claim through here and keep a lease.

Each change to a task is one statement. Its trigger tells the team, and hands the task's deadline to DBOS.
"""

from datetime import timedelta

import psycopg
from fastapi import APIRouter, Request

from waggle.errors import Conflict, NotFound
from waggle.hub.context import Caller, Member
from waggle.hub.database import OPTIONS
from waggle.hub.governance import check_known
from waggle.team.protocol import Held, Id, NewTask, Orders, Presence, Task

PATIENCE = timedelta(days=7)

router = APIRouter(tags=["queue"])

_CLAIM = """
    UPDATE tasks SET status = 'claimed', attempt = attempt + (status = 'queued')::int, machine_id = %(machine)s,
        runner = %(runner)s, deadline_at = now() + %(lease)s
    WHERE (team_id, id) = (
        SELECT team_id, id FROM tasks
        WHERE team_id = %(team)s AND status IN ('queued', 'claimed')
            -- A claim that this machine has never mentioned is one whose answer did not reach it.
            AND (status = 'queued' OR machine_id = %(machine)s)
            AND EXISTS (
                SELECT FROM jsonb_to_recordset(%(offers)s::jsonb -> 'offers')
                    AS offer (repository text, writes boolean, "executorIds" text[])
                WHERE offer.repository = tasks.repository AND (writes OR access = 'read-only')
                    AND (executor_id IS NULL OR executor_id = ANY ("executorIds"))
            )
        ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING task_item(tasks) AS task,
        (SELECT role FROM members WHERE (members.team_id, name) = (tasks.team_id, author)) AS author_role
"""


async def add(task: NewTask, caller: Caller) -> None:
    caller.check_contributes()
    await check_known(caller, "repositories", [task.repository])
    await caller.db.rows(
        "INSERT INTO tasks (team_id, id, repository, author, prompt, executor_id, access, deadline_at)"
        " VALUES (%s, %s, %s, %s, %s, %s, %s, now() + %s) ON CONFLICT DO NOTHING",
        *(
            caller.team_id,
            task.id,
            task.repository,
            caller.member,
            task.prompt,
            task.executor_id,
            task.access,
            PATIENCE,
        ),
    )


@router.post("/runner")
async def check_in(presence: Presence, caller: Member, request: Request) -> Orders:
    """Renews the leases of the tasks that a runner holds, takes their results, and gives it at most one more."""
    lease: timedelta = request.app.state.lease
    stop = [held.id for held in presence.holding if not await _hear(held, caller, lease)]
    orders = Orders(stop=stop, lease_seconds=lease.total_seconds())
    if not presence.offers or caller.role == "viewer":
        return orders
    claimed = await caller.db.row(
        _CLAIM,
        team=caller.team_id,
        machine=caller.machine_id,
        runner=f"{caller.member} on {caller.machine}",
        lease=lease,
        offers=presence.model_dump_json(include={"offers"}),
    )
    return (
        orders.model_copy(update=claimed | {"task": Task.model_validate_json(claimed["task"])}) if claimed else orders
    )


@router.post("/tasks/{task_id}/retry")
async def retry(task_id: Id, caller: Member) -> Task:
    """The only way that a task runs again."""
    caller.check_contributes()
    change = "status = 'queued', machine_id = NULL, runner = NULL, result = NULL, deadline_at = now() + %(patience)s"
    return await _decide(task_id, caller, change, ["interrupted", "failed", "cancelled"])


@router.post("/tasks/{task_id}/cancel")
async def cancel(task_id: Id, caller: Member) -> Task:
    change = "status = 'cancelled', deadline_at = NULL"
    return await _decide(task_id, caller, change, ["queued", "claimed", "running", "interrupted"])


def enforce_deadline(url: str, team_id: str, task_id: str, deadline_at: str) -> None:
    """End a task whose time is up, unless it has been given another deadline since."""
    with psycopg.connect(url, **OPTIONS) as connection:
        connection.execute(
            "UPDATE tasks SET deadline_at = NULL,"
            " status = CASE status WHEN 'queued' THEN 'failed' ELSE 'interrupted' END,"
            " result = CASE status WHEN 'queued' THEN 'No runner took it in a week.' ELSE 'Its runner went silent.' END"
            " WHERE team_id = %s AND id = %s AND deadline_at = %s",
            [team_id, task_id, deadline_at],
        )


async def _hear(held: Held, caller: Caller, lease: timedelta) -> bool:
    """Whether the task is still this runner's. It is if it was only given up for dead, and nobody has retried it."""
    return bool(
        await caller.db.row(
            "UPDATE tasks SET status = %(status)s, result = %(result)s,"
            " deadline_at = CASE %(status)s WHEN 'running' THEN now() + %(lease)s END"
            " WHERE (team_id, id, machine_id, attempt) = (%(team)s, %(id)s, %(machine)s, %(attempt)s)"
            " AND status IN ('claimed', 'running', 'interrupted') RETURNING id",
            **dict(held),
            team=caller.team_id,
            machine=caller.machine_id,
            lease=lease,
        )
    )


async def _decide(task_id: str, caller: Caller, change: str, from_statuses: list[str]) -> Task:
    theirs = (
        "team_id = %(team)s AND id = %(id)s AND (author = %(member)s OR %(is_admin)s)"
        " AND author IN (SELECT name FROM members WHERE team_id = %(team)s)"
    )
    values = {"team": caller.team_id, "id": task_id, "member": caller.member, "is_admin": caller.role == "admin"}
    sql = f"UPDATE tasks SET {change} WHERE {theirs} AND status = ANY (%(statuses)s) RETURNING task_item(tasks)"
    if task := await caller.db.value(sql, **values, statuses=from_statuses, patience=PATIENCE):
        return Task.model_validate_json(task)
    if status := await caller.db.value(f"SELECT status FROM tasks WHERE {theirs}", **values):
        raise Conflict(f"Task {task_id[:8]} is {status}; this works on one that is {' or '.join(from_statuses)}.")
    raise NotFound(f"You have no task {task_id[:8]}; only its author or an admin can do this.")
