"""Where things stand in every workspace, with the command that takes each a step further."""

from collections.abc import Iterator

from waggle.cli.terminal import bold, dim, shorten, styled, table, when
from waggle.cli.watching import standing
from waggle.client import Client, Json

SHOWN = 10


def workspace_names(client: Client) -> dict[str, str]:
    """By id. Where two share a name, their folders tell them apart."""
    workspaces = client.get("/api/workspaces")["workspaces"]
    names = [each["name"] for each in workspaces]
    return {each["id"]: each["name" if names.count(each["name"]) == 1 else "root"] for each in workspaces}


def describe_overview(overview: Json, names: dict[str, str]) -> Iterator[str]:
    """Nothing at all if everything is over."""

    def row(each: Json, state: str, what: str) -> list[str]:
        return [bold(each["id"][:8]), styled(names.get(each["workspaceId"], "")), state, shorten(what, 60)]

    def runs(key: str) -> list[list[str]]:
        return [row(run, f"{run['executorId']}, {_state(run)}", run["task"]) for run in overview[key]]

    ticks = [
        row(each, f"{each['tick']['status']} at {when(each['tick']['dueAt'])}", each["name"])
        for each in overview["schedules"]
    ]
    for title, remedy, rows in (
        ("Under way", "`waggle runs logs --follow ID` watches one, and `cancel ID` ends it.", runs("underWay")),
        ("Cut off", "`waggle runs resume ID` goes on; `waggle handoff ID --to EXECUTOR` moves it.", runs("cutOff")),
        ("Changes", "`waggle runs diff ID` shows them; `apply ID` or `discard ID` settles them.", runs("unsettled")),
        ("Schedules", "`waggle schedule show ID` says why; `waggle schedule run ID` runs one now.", ticks),
    ):
        if rows:
            yield f"{bold(title)}  {dim(remedy)}"
            yield from (f"  {line}" for line in table(rows[:SHOWN]))
            if rows[SHOWN:]:
                yield dim(f"  and {len(rows) - SHOWN:,} more, which `waggle runs --json` lists")


def _state(run: Json) -> str:
    if run["status"] == "waiting_for_limit":
        return f"goes on at {when(run['resumesAt'])}"
    if run["status"] == "waiting_for_approval":
        return "waits for `waggle approvals`"
    return standing(run, with_cause=True)
