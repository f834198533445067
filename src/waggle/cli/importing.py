"""Importing the tools' history, documents and exports."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from waggle.cli.terminal import (
    ask,
    count,
    dim,
    has_terminal,
    json_option,
    need_consent,
    say,
    show,
    styled,
    table,
    yes_option,
)
from waggle.client import Client, Json, environment
from waggle.errors import BadInput, Unavailable, WaggleError

SHOWN_WORKSPACES = 10
BAR_STEPS = 1000
QUESTION = "Import it, each conversation into its own project? Secrets are redacted and nothing is sent anywhere."
REASONS = {
    "known": "already here",
    "damaged": "damaged",
    "forgotten": "forgotten",
    "captureOff": "from where capture is off",
    "supervisedRun": "from Waggle's own runs",
}


@click.command("import")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@yes_option
@json_option
def import_(path: Path | None, yes: bool, as_json: bool) -> None:
    """Bring in your tools' history, or a file or folder.

    PATH is a tool's transcript or database, a Markdown or text file, a Waggle export, or a folder of those.
    Conversations go to the project that they were held in, and the rest to this workspace.
    """
    client = Client()
    if path and (path.is_fifo() or path.is_relative_to("/dev/fd") or path == Path("/dev/stdin")):
        raise BadInput("An import is read more than once, so it cannot come from a pipe; save it to a file first.")
    if path:
        report = _run(client, path=str(client.folder / path), workspaceId=client.workspace["id"])
    else:
        if found := _survey(client):
            say(*_describe_found(found))
            need_consent(QUESTION, yes)
        report = _run(client)
    show(report, as_json, _describe_report)
    if path and report["problems"] and not (report["imported"] or report["skipped"] or path.is_dir()):
        raise WaggleError(f"Nothing was imported, because {report['problems'][0]['problem']}.")


def offer_import(client: Client, yes: bool) -> None:
    """For set-up. It writes only to stderr, and does nothing if there is nothing new or nobody to ask."""
    if client.is_agent or not (yes or has_terminal()) or not (found := _survey(client)):
        return
    say("", *_describe_found(found))
    if yes or ask(f"{QUESTION} [Y/n]") in ("", "y", "yes"):
        say(*_describe_report(_run(client)))


def _survey(client: Client) -> list[Json]:
    found: list[Json] = client.post("/api/imports/survey", {"env": environment()})["found"]
    return found


def _run(client: Client, **request: str) -> Json:
    job = client.post("/api/imports", {"env": environment(), **request})
    hidden = not sys.stderr.isatty()
    try:
        with click.progressbar(length=BAR_STEPS, label="Importing", file=sys.stderr, hidden=hidden) as bar:
            for name, data in client.events(f"/api/imports/{job['id']}/events"):
                if name == "progress":
                    bar.update(BAR_STEPS * data["readBytes"] // (data["totalBytes"] or 1) - bar.pos)
                elif name == "error":
                    raise WaggleError(data["error"])
                elif name == "end":
                    bar.update(BAR_STEPS - bar.pos)
                    return data
    except KeyboardInterrupt:
        say("The import goes on in the background; `waggle down` stops it.")
        raise
    raise Unavailable("The sidecar stopped during the import; run it again to go on from there.")


def _describe_found(found: list[Json]) -> list[str]:
    nouns = {"transcripts": "transcript", "databases": "database", "memoryFiles": "memory file"}
    rows = [
        [
            styled(each["name"]),
            ", ".join(count(each[key], noun) for key, noun in nouns.items() if each[key]),
            dim(f"{max(each['bytes'] / 1e6, 0.1):,.1f} MB"),
        ]
        for each in found
    ]
    return ["History that Waggle has not read yet:", *(f"  {line}" for line in table(rows))]


def _describe_report(report: Json) -> Iterator[str]:
    workspaces = report["workspaces"]
    if workspaces:
        yield f"Imported {count(report['imported'], 'memory', 'memories')} into {count(len(workspaces), 'workspace')}:"
        rows = [[f"{each['imported']:>9,}", styled(each["root"])] for each in workspaces[:SHOWN_WORKSPACES]]
        yield from table(rows)
        if len(workspaces) > SHOWN_WORKSPACES:
            yield dim(f"and {len(workspaces) - SHOWN_WORKSPACES} more")
    else:
        yield "There was nothing new to import."
    if reasons := report["skippedBecause"]:
        yield f"Skipped {', '.join(f'{number:,} {REASONS[reason]}' for reason, number in reasons.items())}."
    if report["removed"]:
        yield f"Removed {count(report['removed'], 'passage')} whose file has changed."
    for each in report["problems"]:
        yield styled(f"{each['path']}: {each['problem']}.", fg="yellow")
    if report["toReview"]:
        yield f"{count(report['toReview'], 'note')} will reach no agent until accepted in `waggle review`."
    if report["lifting"]:
        prompts = count(report["lifting"], "prompt is", "prompts are")
        yield f"{prompts} being read for rules, which `waggle review` will show."
