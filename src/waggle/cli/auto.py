"""Rules under which tasks run with no click, and the command that stops all such work."""

from collections.abc import Iterator
from typing import Any

import click

from waggle.cli.terminal import bold, count, dim, json_option, need_consent, say, shorten, show, styled, yes_option
from waggle.client import Client, Json
from waggle.client.auto import Auto

CATEGORIES = ("coding", "review", "writing", "research", "analysis", "ops", "planning", "general")
STOPPED = "All automatic work is stopped, schedules too; `waggle auto start` lets it go on."


def _listed(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    if not (words := " ".join(values).replace(",", " ").split()):
        raise click.BadParameter("name at least one.")
    return words


def _categories(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    choice = click.Choice([*CATEGORIES, "all"], case_sensitive=False)
    chosen = [choice.convert(word, option, context) for word in _listed(context, option, values)]
    return list(CATEGORIES) if "all" in chosen else chosen


@click.group(invoke_without_command=True)
@click.option("--all", "everywhere", is_flag=True, help="The rules of every workspace.")
@json_option
@click.pass_context
def auto(context: click.Context, everywhere: bool, as_json: bool) -> None:
    """Let chores that a rule allows run without a click.

    It is off until you add a rule. Whatever lies outside the rules waits for you, and says why.
    """
    if context.invoked_subcommand is None:
        show(Auto().state(everywhere=everywhere), as_json, _describe_state)


@auto.command()
@click.option(
    "--category",
    "categories",
    metavar="NAME,...",
    multiple=True,
    required=True,
    callback=_categories,
    help=f"Of {', '.join(CATEGORIES)}; or all.",
)
@click.option(
    "--executor",
    "executor_ids",
    metavar="ID,...",
    multiple=True,
    required=True,
    callback=_listed,
    help="Each needs an API key or a local model.",
)
@click.option("--cap", "daily_cap", metavar="N", type=click.IntRange(1, 1000), required=True, help="Runs a day.")
@click.option("--write", is_flag=True, help="Also take tasks that edit files, each in a worktree of its own.")
@click.option("--delegations", is_flag=True, help="Also take the tasks of agents and scripts.")
@click.option(
    "--depth",
    "maxDepth",
    metavar="N",
    type=click.IntRange(1, 10),
    default=3,
    help="How many runs in a row may each ask for the next. Default: 3.",
)
@yes_option
@json_option
def add(write: bool, yes: bool, as_json: bool, **fields: Any) -> None:
    """Add a rule for this workspace."""
    rules = Auto()
    proposal = rules.propose(access="workspace-write" if write else "read-only", **fields)
    say(f"A rule for {bold(proposal['workspace'])}", *_describe_rule(proposal), "")
    say("Each task goes out with a brief from memory that nobody looks over first. The cap counts runs, not money.")
    need_consent("Run such tasks without asking?", yes)
    if write:
        need_consent("Let them write in worktrees without asking? Your files change only when you apply a diff.", yes)
    rule = rules.confirm(proposal["id"], write=write)
    say(f"Added. {STOPPED if rules.state()['stopped'] else '`waggle auto stop` stops all automatic work at once.'}")
    show(rule, as_json, lambda _: [rule["id"]])


@auto.command()
@click.argument("rule_id", metavar="ID")
@json_option
def remove(rule_id: str, as_json: bool) -> None:
    """Remove a rule. Runs under way go on."""
    show(Auto().remove(rule_id), as_json, lambda _: ["Removed."])


@auto.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop all automatic work now, in every workspace.

    Rules, schedules and team queues start nothing more, and their runs are cancelled. Runs that you confirmed go on.
    """
    show(Auto(Client(autostart=False)).stop(), as_json, _describe_stop)


@auto.command()
@json_option
def start(as_json: bool) -> None:
    """Let automatic work go on after a stop."""
    show(Auto().start(), as_json, lambda _: ["Automatic work may go on. What waited in the meantime still waits."])


def _describe_stop(data: Json) -> Iterator[str]:
    if cancelled := data["cancelledRunIds"]:
        yield f"Cancelled {count(len(cancelled), 'run')}: {', '.join(each[:8] for each in cancelled)}."
    yield STOPPED


def _describe_state(state: Json) -> Iterator[str]:
    if state["stopped"]:
        yield styled(STOPPED, fg="yellow")
    if not state["rules"]:
        yield "Auto mode is off here, as there is no rule; see `waggle auto add --help`."
    for rule in state["rules"]:
        yield f"{bold(rule['id'][:8])}  {styled(rule['workspace'])}  {rule['usedToday']} of {rule['dailyCap']} today"
        yield from _describe_rule(rule)


def _describe_rule(rule: Json) -> Iterator[str]:
    yield f"  {styled(rule['inPlainWords'])}"
    for each in rule["executors"]:
        yield f"  {styled(each['id'])} sends to {bold(each['destination'])}. {styled(each['costLine'])}"
    for name in rule["schedules"]:
        yield f"  The schedule “{shorten(name, 70)}” counts towards the cap, and is skipped once that is reached."
    loops = f" Runs that ask for runs stop at depth {rule['maxDepth']}." if rule["delegations"] else ""
    yield "  " + dim(f"The day begins at midnight in {rule['zone']}.{loops}")
