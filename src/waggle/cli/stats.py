"""How the executors have done."""

from collections.abc import Iterator

import click

from waggle.cli.terminal import bold, dim, json_option, show, styled, table
from waggle.client import Client, Json

HEADINGS = (
    *("Category", "Executor", "Runs", "Done", "Labelled", "Verified success"),
    *("Median time", "p90", "Median tokens", "Tokens in", "Tokens out"),
)


@click.command()
@click.option("--here", is_flag=True, help="Only this workspace. Routing learns from all of them.")
@click.option("--days", type=click.IntRange(min=1), help="Only runs that ended in the last so many days.")
@json_option
def stats(here: bool, days: int | None, as_json: bool) -> None:
    """Show success, time and tokens by executor and category."""
    client = Client()
    show(client.get("/api/stats", workspaceId=client.workspace["id"] if here else None, days=days), as_json, _describe)


def _describe(data: Json) -> Iterator[str]:
    if not data["stats"]:
        yield "No run has ended yet; start with `waggle run TASK`."
        return
    yield from table([list(map(dim, HEADINGS)), *(_row(each, data["minLabels"]) for each in data["stats"])])
    yield ""
    yield dim("Success comes from ratings, apply or discard, and verifiers; recent runs weigh more. 90% intervals.")
    if any(0 < each["labelled"] < data["minLabels"] for each in data["stats"]):
        yield dim(f"* Fewer than the {data['minLabels']} labels that routing waits for.")


def _row(standing: Json, min_labels: int) -> list[str]:
    success, latency, tokens = standing["success"], standing["latencyMs"], standing["tokens"]
    rate = f"{success['rate']:.0%} ({100 * success['low']:.0f}–{success['high']:.0%})" if success else "-"
    return [
        styled(standing["category"]),
        bold(standing["executorId"]),
        *(f"{standing[name]:,}" for name in ("runs", "completed", "labelled")),
        dim(f"{rate} *") if 0 < standing["labelled"] < min_labels else rate,
        *(f"{latency[name] / 1000:,.1f} s" if latency else "-" for name in ("median", "p90")),
        f"{tokens['median']:,}" if tokens else "-",
        *(f"{number:,}" if number else "-" for number in standing["usage"].values()),
    ]
