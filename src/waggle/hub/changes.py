"""Takes in what members' machines hand over."""

import contextlib
from typing import Any

from fastapi import APIRouter

from waggle.errors import BadInput, Forbidden, NotFound, WaggleError
from waggle.hub import budgets, queue
from waggle.hub.context import Caller, Member
from waggle.hub.governance import check_known
from waggle.team.protocol import (
    Cancellation,
    Change,
    Changes,
    Charge,
    NewTask,
    Note,
    Refusals,
    Sent,
    SharedSkill,
    Signal,
    Withdrawal,
)

router = APIRouter(tags=["sync"])

# What may take the place of an entry. A note, once withdrawn, stays so: a copy that was delayed must not bring it back.
_REPLACES = {
    "note": "entries.type = 'note' AND entries.author = excluded.author",
    "skill": "entries.type IN ('skill', 'withdrawal') AND entries.author = excluded.author",
    "withdrawal": "entries.type != 'signal' AND (entries.author = excluded.author OR %(is_admin)s)",
    "signal": "false",
}


@router.post("/changes")
async def take_changes(body: Changes, caller: Member) -> Refusals:
    refused = {}
    for position, change in enumerate(body.changes):
        try:
            await _take(change, caller)
        except WaggleError as error:
            refused[position] = str(error)
    return Refusals(refused=refused)


async def _take(change: Change | dict[str, Any], caller: Caller) -> None:
    match change:
        case dict():
            raise BadInput("The hub cannot read this change; upgrade the hub, or this Waggle if that is the older.")
        case Cancellation():
            with contextlib.suppress(NotFound):  # It never arrived.
                await queue.cancel(change.id, caller)
        case Sent():
            await caller.audit(change.model_dump(mode="json"), key=f"{caller.machine_id} {change.id}")
        case Charge():
            await budgets.settle(change, caller)
        case NewTask():
            await queue.add(change, caller)
        case Withdrawal():
            await _log(change, caller)
        case Note() | SharedSkill() | Signal():
            caller.check_contributes()
            readers = [each.member for each in change.to] if isinstance(change, Signal) else []
            await check_known(caller, "members", readers)
            await _log(change, caller, readers)


async def _log(
    item: Note | SharedSkill | Signal | Withdrawal, caller: Caller, readers: list[str] | None = None
) -> None:
    is_stored = await caller.db.row(
        "INSERT INTO entries SELECT team_id, %(id)s, next_seq(team_id), %(type)s, name, %(author)s, %(machine)s,"
        " %(readers)s, %(item)s FROM repositories WHERE team_id = %(team)s AND name = %(repository)s"
        " ON CONFLICT (team_id, id) DO UPDATE"
        " SET seq = excluded.seq, type = excluded.type, machine_id = excluded.machine_id, item = excluded.item"
        f" WHERE entries.repository = excluded.repository AND entries.item != excluded.item AND {_REPLACES[item.type]}"
        " RETURNING seq",
        team=caller.team_id,
        id=item.id,
        type=item.type,
        repository=item.repository,
        author=caller.member,
        machine=caller.machine_id,
        readers=readers or None,
        item=item.model_dump_json(),
        is_admin=caller.role == "admin",
    )
    if not is_stored:
        await check_known(caller, "repositories", [item.repository])
        kept = await caller.db.row("SELECT * FROM entries WHERE team_id = %s AND id = %s", caller.team_id, item.id)
        if kept and kept["author"] != caller.member and kept["item"] != item.model_dump_json():
            raise Forbidden(f"{kept['author']} shared this; ask them to change it, or an admin to withdraw it.")
