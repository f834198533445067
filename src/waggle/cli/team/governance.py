"""The team's repositories, policy, budgets and audit log."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import click

from waggle.cli.team.people import HUB
from waggle.cli.terminal import (
    bold,
    count,
    dim,
    json_option,
    need_consent,
    printable,
    say,
    show,
    styled,
    table,
    yes_option,
)
from waggle.client import Client, Json
from waggle.errors import WaggleError


@click.command()
@click.option("--remote", default="origin", show_default=True, help="The git remote that everyone's clone has.")
def add(remote: str) -> None:
    """Make this repository one of the team's."""
    client = Client()
    remotes = client.get(client.workspace_path("team"))["remotes"]
    if remote not in remotes:
        remedy = f"name one with --remote: {', '.join(remotes)}" if remotes else "add one with `git remote add`"
        raise WaggleError(f"This repository has no remote {remote} on a server; {remedy}.")
    _change(client, "POST", "repositories", {"name": remotes[remote]})
    say(f"Every member's clone of {styled(remotes[remote])} is now the team's.")


@click.command()
@click.argument("repository")
@yes_option
def drop(repository: str, yes: bool) -> None:
    """Take a repository out of the team."""
    need_consent(f"Erase the team's notes, signals and tasks of {styled(repository)}? Authors keep their own.", yes)
    _change(Client(), "POST", "repositories", {"name": repository.lower(), "included": False})
    say("It is no longer the team's.")


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def policy(file: Path | None, as_json: bool) -> None:
    """Print the team's policy, or replace it with FILE."""
    client = Client()
    if file:
        from waggle.config import read_toml
        from waggle.team.rules import TeamPolicy

        _change(client, "PUT", "policy", read_toml(file, TeamPolicy).model_dump(mode="json"))
    if not (standing := client.get("/api/team")["standing"]):
        raise WaggleError("This machine is in no team; `waggle team join` takes an invitation.")
    show({"rules": []} | standing["policy"], as_json, _as_toml)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def budget(context: click.Context, as_json: bool) -> None:
    """Show this month's spending against the budgets."""
    if context.invoked_subcommand is None:
        show(Client().get(f"{HUB}/budgets"), as_json, _describe_accounts)


@budget.command("set")
@click.option("--member", metavar="NAME", help="For this member, not the whole team.")
@click.option("--each", is_flag=True, help="For each member who has none of their own.")
@click.option("--usd", type=click.FloatRange(0), help="A month, estimated at list prices.")
@click.option("--runs", type=click.IntRange(0), help="A month.")
@click.option("--none", "is_removed", is_flag=True, help="Remove the budget.")
@json_option
def set_budget(as_json: bool, is_removed: bool, **budget: object) -> None:
    """Replace a monthly budget."""
    if is_removed == (budget["usd"] is not None or budget["runs"] is not None) or (budget["member"] and budget["each"]):
        raise click.UsageError("Give --usd, --runs or both, or else --none; and at most one of --member and --each.")
    show(_change(Client(), "PUT", "budgets", budget), as_json, _describe_accounts)


@budget.command()
@click.argument("usd", type=click.FloatRange(0, min_open=True))
@json_option
def reserve(usd: float, as_json: bool) -> None:
    """Change how much a run sets aside until its cost is known."""
    show(_change(Client(), "PUT", "budgets/reserve", {"usd": usd}), as_json, _describe_accounts)


@click.group(invoke_without_command=True)
@click.pass_context
def audit(context: click.Context) -> None:
    """Print every member's receipts and every act of an admin, as JSON Lines."""
    if context.invoked_subcommand is None:
        for piece in Client().download(f"{HUB}/audit"):
            click.echo(piece, nl=False)


@audit.command()
@click.argument("file", type=click.File("rb"))
@click.option("--through", metavar="LINK", help="The end of an earlier export, which this one must still contain.")
@json_option
def verify(file: BinaryIO, through: str | None, as_json: bool) -> None:
    """Check an export, with no hub and no sidecar."""
    from waggle.team.audit import verify

    verdict = verify(file, through).model_dump()
    intact = f"{count(verdict['count'], 'record')}, all intact. The chain ends in {verdict['head'] or 'nothing'}."
    show(verdict, as_json, lambda _: map(styled, [verdict["problem"] or intact, *verdict["gaps"]]))
    raise SystemExit(not verdict["ok"])


COMMANDS = (add, drop, policy, budget, audit)


def _change(client: Client, method: str, path: str, body: Json) -> Json:
    """Returns once the change holds on this machine too."""
    answer = client.call(method, f"{HUB}/{path}", body)
    client.post("/api/team/sync")
    return answer


def _as_toml(policy: Json) -> Iterator[str]:
    for rule in policy["rules"]:
        lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in rule.items()]
        yield printable("\n".join(["[[rules]]", *lines, ""]))
    if not policy["rules"]:
        yield "# The team has no rules."


def _describe_accounts(data: Json) -> Iterator[str]:
    rows = [[dim(data["month"][:7]), dim("USD"), dim("Runs")]]
    for each in data["accounts"]:
        usd = f"{each['spentUsd']:,.2f}" + (f" of {each['usd']:,.2f}" if each["usd"] is not None else "")
        runs = f"{each['spentRuns']:,}" + (f" of {each['runs']:,}" if each["runs"] is not None else "")
        rows.append([bold(each["member"] or "The team"), usd, runs])
    yield from table(rows)
    yield dim(
        f"Estimates at list prices, not a bill. A run counts {data['reserveUsd']:,.2f} while its cost is unknown."
    )
