"""Monthly budgets of the team and of each member. A run's share is set aside before it starts, and settled after."""

from datetime import date
from decimal import Decimal

from fastapi import APIRouter
from pydantic import Field

from waggle.errors import Conflict
from waggle.hub.context import Admin, Caller, Member
from waggle.hub.governance import check_known
from waggle.team.protocol import Charge, Handle, Usd
from waggle.wire import Model, now

TEAM, EACH = "", "*"

router = APIRouter(tags=["budgets"])

_ACCOUNTS = """
    SELECT name AS member, coalesce(spent.usd, 0) AS spent_usd, coalesce(spent.runs, 0) AS spent_runs,
        coalesce(own.usd, shared.usd) AS usd, coalesce(own.runs, shared.runs) AS runs
    FROM unnest(%(names)s::text[]) name
    LEFT JOIN spending spent ON (spent.team_id, spent.month, spent.member) = (%(team)s, %(month)s, name)
    LEFT JOIN budgets own ON (own.team_id, own.member) = (%(team)s, name)
    LEFT JOIN budgets shared ON (shared.team_id, shared.member) = (%(team)s, '*') AND name != '' AND own.member IS NULL
    ORDER BY name
"""


class Budget(Model):
    """With neither `usd` nor `runs`, the budget is removed."""

    member: Handle | None = None
    each: bool = False
    """For each member who has none of their own. With neither this nor `member`: for the whole team."""
    usd: Usd | None = None
    runs: int | None = Field(default=None, ge=0, lt=2**31)


class Reserve(Model):
    usd: Usd = Field(gt=0)


class Account(Model):
    member: str
    """Empty for the whole team."""
    spent_usd: float
    """Estimates at list prices, and what is set aside for runs under way."""
    spent_runs: int
    usd: float | None
    runs: int | None


class Accounts(Model):
    month: date
    reserve_usd: float
    accounts: list[Account]


@router.get("/budgets")
async def show_budgets(caller: Member) -> Accounts:
    """An admin sees every member's, and others their own."""
    sql = "SELECT name FROM members WHERE team_id = %s AND (name = %s OR %s)"
    members = await caller.db.rows(sql, caller.team_id, caller.member, caller.role == "admin")
    names = [TEAM, *(row["name"] for row in members)]
    rows = await caller.db.rows(_ACCOUNTS, names=names, team=caller.team_id, month=_month())
    return Accounts(
        month=_month(), reserve_usd=float(await _reserve_usd(caller)), accounts=[Account(**row) for row in rows]
    )


@router.put("/budgets")
async def set_budget(budget: Budget, caller: Admin) -> Accounts:
    key = (caller.team_id, budget.member or (EACH if budget.each else TEAM))
    async with caller.db.transaction(caller.team_id):
        await check_known(caller, "members", filter(None, [budget.member]))
        await caller.db.rows("DELETE FROM budgets WHERE team_id = %s AND member = %s", *key)
        if budget.usd is not None or budget.runs is not None:
            await caller.db.rows("INSERT INTO budgets VALUES (%s, %s, %s, %s)", *key, budget.usd, budget.runs)
        await caller.changed_standing("budget", budget.member, each=budget.each, usd=budget.usd, runs=budget.runs)
    return await show_budgets(caller)


@router.put("/budgets/reserve")
async def set_reserve(reserve: Reserve, caller: Admin) -> Accounts:
    async with caller.db.transaction(caller.team_id):
        await caller.db.rows("UPDATE teams SET reserve_usd = %s WHERE id = %s", reserve.usd, caller.team_id)
        await caller.audit({"type": "reserve", "usd": reserve.usd})
    return await show_budgets(caller)


@router.post("/reservations", status_code=201)
async def reserve(charge: Charge, caller: Member) -> Charge:
    """409 if the run would take the team or the member past a budget."""
    await _book(charge, caller, settled=False)
    return charge


async def settle(charge: Charge, caller: Caller) -> None:
    await _book(charge, caller, settled=True)


async def _book(charge: Charge, caller: Caller, *, settled: bool) -> None:
    db, key = caller.db, (caller.team_id, caller.machine_id, charge.id)
    async with db.transaction(caller.team_id):
        old = await db.row("SELECT * FROM charges WHERE (team_id, machine_id, run_id) = (%s, %s, %s)", *key)
        if old and (old["settled"] or not settled):
            return
        old = old or {"member": await _payer(charge, caller), "month": _month(), "usd": 0, "runs": 0}
        usd = (old["usd"] or await _reserve_usd(caller)) if charge.usd is None else Decimal(f"{charge.usd:.6f}")
        names, runs = [TEAM, old["member"]], int(charge.ran)
        for account in (
            () if settled else await db.rows(_ACCOUNTS, names=names, team=caller.team_id, month=old["month"])
        ):
            _check_room(usd, **account)
        await db.rows(
            "WITH charged AS (INSERT INTO charges VALUES (%s, %s, %s, %s, %s, %s, %s, %s)"
            " ON CONFLICT (team_id, machine_id, run_id) DO UPDATE"
            " SET usd = excluded.usd, runs = excluded.runs, settled = excluded.settled)"
            " INSERT INTO spending SELECT %s, %s, unnest(%s::text[]), %s, %s ON CONFLICT (team_id, month, member)"
            " DO UPDATE SET usd = spending.usd + excluded.usd, runs = spending.runs + excluded.runs",
            *(*key, old["member"], old["month"], usd, runs, settled),
            *(caller.team_id, old["month"], names, usd - old["usd"], runs - old["runs"]),
        )


def _check_room(
    wanted_usd: Decimal, member: str, spent_usd: Decimal, spent_runs: int, usd: Decimal | None, runs: int | None
) -> None:
    if runs is not None and spent_runs >= runs:
        lack = f"of {runs:,} runs is used up"
    elif usd is not None and wanted_usd and spent_usd + wanted_usd > usd:
        lack = f"of {usd:,.2f} USD has no room for the {wanted_usd:,.2f} that a run sets aside"
    else:
        return
    whose = f"{member}'s" if member else "The team's"
    raise Conflict(f"{whose} budget {lack} this month; use a local model, or ask an admin to raise it.")


async def _payer(charge: Charge, caller: Caller) -> str:
    sql = "SELECT author FROM tasks WHERE (team_id, id, machine_id) = (%s, %s, %s)"
    author = charge.task_id and await caller.db.value(sql, caller.team_id, charge.task_id, caller.machine_id)
    return author or caller.member


async def _reserve_usd(caller: Caller) -> Decimal:
    return Decimal(await caller.db.value("SELECT reserve_usd FROM teams WHERE id = %s", caller.team_id))


def _month() -> date:
    return now().date().replace(day=1)
