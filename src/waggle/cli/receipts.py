"""What has been sent, and to whom."""

from collections.abc import Iterator
from datetime import datetime

import click

from waggle.cli.destinations import check_not_an_executor, destinations_in_use, warn_if_unused
from waggle.cli.overview import workspace_names
from waggle.cli.terminal import bold, count, dim, json_option, printable, say, show, styled, table, when
from waggle.client import Client, Json, segment

SHOWN = 50


def _moment(text: str) -> str:
    try:
        return datetime.fromisoformat(text).astimezone().isoformat()
    except ValueError, OverflowError:
        raise click.BadParameter("give a date such as 2027-01-31.") from None


@click.group(invoke_without_command=True)
@click.option("--to", "destination", metavar="DESTINATION", help="What did this vendor get?")
@click.option("--frame", "frame_id", metavar="ID", help="Which runs and sessions got this memory?")
@click.option("--since", metavar="DATE", type=_moment, help="Such as 2027-01-31, or with a time.")
@click.option("--all", "everywhere", is_flag=True, help="Of every workspace.")
@click.option("--limit", type=click.IntRange(min=1), help=f"Default: {SHOWN} on the screen, and all in an export.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe to open in a spreadsheet.")
@json_option
@click.pass_context
def receipts(
    context: click.Context,
    destination: str | None,
    frame_id: str | None,
    since: str | None,
    everywhere: bool,
    limit: int | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """List or export what was sent where."""
    if context.invoked_subcommand:
        return
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    client = Client()
    workspace_id = None if everywhere else client.workspace["id"]
    query = {"workspaceId": workspace_id, "destination": destination, "frameId": frame_id, "since": since}
    if destination and not client.get("/api/receipts", destination=destination, limit=1)["receipts"]:
        name, in_use = destination.strip().lower(), destinations_in_use(client)  # An empty answer must be a true one.
        check_not_an_executor(name, in_use)
        warn_if_unused(name, in_use)
    if as_csv or as_json:
        for piece in client.download("/api/receipts", **query, limit=limit, format="csv" if as_csv else "json"):
            click.echo(piece, nl=False)
    else:
        _print_latest(client, query, limit or SHOWN)


@receipts.command("show")
@click.argument("receipt_id", metavar="ID")
@json_option
def show_receipt(receipt_id: str, as_json: bool) -> None:
    """Print the text that was sent."""
    show(Client().get(f"/api/receipts/{segment(receipt_id)}"), as_json, _describe_receipt)


@receipts.command()
@json_option
def verify(as_json: bool) -> None:
    """Check that no receipt has been changed or removed."""
    verdict = Client().get("/api/receipts/verify")
    intact = f"{count(verdict['count'], 'receipt')}, all intact. The chain ends in {verdict['head']}."
    show(verdict, as_json, lambda _: [verdict["problem"] or (intact if verdict["head"] else "There are no receipts.")])
    raise SystemExit(not verdict["ok"])


def _print_latest(client: Client, query: Json, limit: int) -> None:
    found = client.get("/api/receipts", **query, limit=limit + 1)["receipts"]
    names = {} if query["workspaceId"] else workspace_names(client)
    rows = [[*_row(each), styled(names.get(each["workspaceId"], "")) if names else ""] for each in found[:limit]]
    scope = f" from {styled(client.workspace['name'])}; --all asks every workspace" if query["workspaceId"] else ""
    click.echo("\n".join(table(rows)) or f"Nothing of the kind has been sent{scope}.")
    if found[limit:]:
        say(f"These are the latest {limit:,}; --limit, --csv or --json gives more.")


def _row(receipt: Json) -> list[str]:
    way = receipt["path"] + (f" of run {receipt['runId'][:8]}" if receipt["runId"] else "")
    memories = count(len(receipt["frameIds"]), "memory", "memories")
    return [bold(receipt["id"][:8]), dim(when(receipt["at"])), styled(receipt["destination"]), way, memories]


def _describe_receipt(receipt: Json) -> Iterator[str]:
    yield "  ".join(_row(receipt))
    yield dim(f"SHA-256 {receipt['hash']}")
    yield ""
    yield printable(receipt["text"] or "The text is gone, with a memory that was forgotten, or with age.")
