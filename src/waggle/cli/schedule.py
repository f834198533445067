"""Work that recurs."""

from collections.abc import Iterator
from typing import Any

import click

from waggle.cli.auto import STOPPED
from waggle.cli.confirmation import detach_option, say_why_it_waits
from waggle.cli.stdin import text_or_stdin
from waggle.cli.tasks import propose
from waggle.cli.terminal import bold, dim, json_option, say, shorten, show, styled, table, yes_option
from waggle.cli.workflow_card import ask_consent, describe_steps, input_option, report_start
from waggle.client import Json
from waggle.client.auto import Auto
from waggle.client.workflows import Schedules, Workflows

SHOWN_TICKS = 20

schedule_argument = click.argument("schedule_id", metavar="ID")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def schedule(context: click.Context, as_json: bool) -> None:
    """Run a task or a workflow at set times.

    Schedules fire only while the sidecar is running. An ID may be a prefix.
    """
    if context.invoked_subcommand is None:
        context.invoke(list_schedules, as_json=as_json)


@schedule.command(params=[each for each in propose.params if isinstance(each, click.Option)])
@click.argument("cron")
@click.argument("task", required=False)
@click.option("--workflow", metavar="FILE|NAME", help="Run this workflow instead of a task.")
@input_option
@click.option("--tz", "zone", metavar="ZONE", help="Such as Europe/Paris. Default: this shell's.")
@click.option("--catch-up", is_flag=True, help="After missed ticks, run once as soon as possible.")
@yes_option
def add(
    cron: str,
    task: str | None,
    catch_up: bool,
    write: bool,
    private: bool,
    no_memory: bool,
    yes: bool,
    as_json: bool,
    **fields: Any,
) -> None:
    """Confirm once what will run at every tick.

    CRON is minute, hour, day, month and weekday, in quotes; a sixth field in front gives the seconds. It runs on API
    keys or local models, never on a subscription.
    """
    if (task is None) == (fields["workflow"] is None):
        raise click.UsageError("Give either a TASK or --workflow.")
    schedules = Schedules()
    proposal = schedules.propose(
        cron,
        text_or_stdin(task or ""),
        access="workspace-write" if write and task else "read-only",
        privacy="private" if private else "normal",
        useMemory=not no_memory,
        **fields,
    )
    say(*describe_steps(proposal), *_describe_calendar(proposal))
    if proposal["writes"]:
        say("In a git repository each tick writes in a new worktree.")
    ruling = {} if yes else schedules.offer(proposal["id"], catch_up=catch_up)
    if added := ruling.get("schedule"):
        say(f"Rule {added['ruleId'][:8]} allows it. It fires within that rule's daily cap, for as long as that exists.")
    else:
        say_why_it_waits(ruling)
        ask_consent(proposal, "Run it at those times without asking again?", yes, write)
        added = schedules.confirm(proposal["id"], write=proposal["writes"], catch_up=catch_up)
    say("Scheduled. It fires only while the sidecar is running.")
    _say_if_stopped(schedules)
    show(added, as_json, lambda _: [added["id"]])


@schedule.command("list")
@click.option("--all", "everywhere", is_flag=True, help="Those of every workspace.")
@json_option
def list_schedules(everywhere: bool, as_json: bool) -> None:
    """List this workspace's schedules."""
    schedules = Schedules()
    show({"schedules": schedules.all(everywhere=everywhere)}, as_json, _describe_schedules)
    _say_if_stopped(schedules)


@schedule.command("show")
@schedule_argument
@json_option
def show_schedule(schedule_id: str, as_json: bool) -> None:
    """Show a schedule with its next and past ticks."""
    show(Schedules().show(schedule_id), as_json, _describe_schedule)


@schedule.command()
@schedule_argument
@json_option
def pause(schedule_id: str, as_json: bool) -> None:
    """Start no more ticks until it is resumed."""
    show(Schedules().pause(schedule_id), as_json, lambda _: ["Paused."])


@schedule.command()
@schedule_argument
@json_option
def resume(schedule_id: str, as_json: bool) -> None:
    """Go on from the next tick."""
    show(Schedules().resume(schedule_id), as_json, _describe_calendar)


@schedule.command()
@schedule_argument
@json_option
def remove(schedule_id: str, as_json: bool) -> None:
    """Remove a schedule. Its runs are kept."""
    show(Schedules().remove(schedule_id), as_json, lambda _: ["Removed."])


@schedule.command("run")
@schedule_argument
@detach_option
@json_option
def run_now(schedule_id: str, detach: bool, as_json: bool) -> None:
    """Run one tick now, even while it is paused or stopped."""
    schedules = Schedules()
    report_start(Workflows(schedules.client), schedules.run(schedule_id), as_json, detach)


def _say_if_stopped(schedules: Schedules) -> None:
    if Auto(schedules.client).state()["stopped"]:
        say(STOPPED)


def _local(timestamp: str, zone: str) -> str:
    from datetime import datetime
    from zoneinfo import ZoneInfo

    return f"{datetime.fromisoformat(timestamp).astimezone(ZoneInfo(zone)):%a %Y-%m-%d %H:%M:%S %Z}"


def _describe_calendar(calendar: Json) -> Iterator[str]:
    yield f"{bold(calendar['inPlainWords'])}, in {calendar['zone']}  {dim(calendar['cron'])}"
    yield from (f"  {_local(tick, calendar['zone'])}" for tick in calendar["nextTicks"])


def _describe_schedules(data: Json) -> list[str]:
    def row(each: Json) -> list[str]:
        coming = f"next {_local(each['nextTicks'][0], each['zone'])}" if each["nextTicks"] else "paused"
        last = f"last {each['ticks'][0]['status']}" if each["ticks"] else ""
        return [bold(each["id"][:8]), styled(each["cron"]), coming, dim(last), shorten(each["name"], 70)]

    return table(list(map(row, data["schedules"]))) or ["Nothing is scheduled here; see `waggle schedule add --help`."]


def _describe_schedule(schedule: Json) -> Iterator[str]:
    yield f"{bold(schedule['name'])}  {schedule['status']}  {styled(schedule['pauseReason'] or '')}"
    facts = ("name", "executorId", "access", "destination", "costLine")
    yield from table([[styled(step[fact]) for fact in facts] for step in schedule["steps"]])
    yield ""
    yield from _describe_calendar(schedule)
    yield dim("Missed ticks are caught up once." if schedule["catchUp"] else "Missed ticks are skipped.")
    yield ""
    yield from table([_tick_row(tick, schedule["zone"]) for tick in schedule["ticks"][:SHOWN_TICKS]])


def _tick_row(tick: Json, zone: str) -> list[str]:
    status = tick["status"] + (f" ×{tick['count']:,}" if tick["count"] > 1 else "")
    workflow = f"workflow {tick['workflowId'][:8]}" if tick["workflowId"] else ""
    return [_local(tick["dueAt"], zone), status, dim(tick["trigger"]), dim(workflow), styled(tick["reason"] or "")]
