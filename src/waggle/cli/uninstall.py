"""Taking Waggle out of everything that it has been put into."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from waggle.cli.config_edits import dry_run_option, is_agents_shell
from waggle.cli.terminal import json_option, need_consent, printable, say, show, styled, yes_option
from waggle.errors import Conflict, Forbidden, WaggleError
from waggle.settings import Home

if TYPE_CHECKING:
    from waggle.dispatch.uninstalling.step import Outcome

MARKS = {"planned": "-", "done": styled("✓", fg="green"), "failed": styled("✗", fg="red")}


@click.command()
@click.option("--purge", is_flag=True, help="Also leave the team, and delete all that Waggle remembers.")
@click.option(
    "--patches",
    type=click.Path(file_okay=False, path_type=Path),
    default="~/waggle-patches",
    show_default=True,
    help="Where work that has not been applied is saved.",
)
@yes_option
@dry_run_option
@json_option
def uninstall(purge: bool, patches: Path, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Take out every hook, MCP entry, skill and worktree.

    Work that has not been applied is saved as patches, and the sidecar stops. Memory stays, unless you --purge.
    """
    from waggle.cli.package import command_to_remove, is_made_by_start
    from waggle.dispatch.uninstalling import Uninstallation

    if is_agents_shell():
        raise Forbidden("An agent cannot uninstall Waggle; run this in your own terminal.")
    home, command = Home(), Path(sys.prefix, "bin/waggle") if is_made_by_start() else None
    job = Uninstallation(home, os.environ, patches.expanduser().resolve(), command, purge=purge)
    os.chdir("/")  # The current folder may be in a worktree.
    try:
        outcomes = job.plan()
        if not dry_run:
            if outcomes and not yes:
                say(*_describe_plan(outcomes))
                need_consent("Uninstall Waggle?", yes)
            outcomes = list(job.carry_out()) if outcomes or yes else []
    except OSError as error:
        raise Conflict(f"Cannot use {error.filename} ({error.strerror}); correct that and run this again.") from None

    failures = [each.action for each in outcomes if each.status == "failed"]
    saved = [path for each in outcomes for path in each.saved]
    kept = home.path if home.store.exists() and not purge else None
    report = {
        "ok": not failures,
        "dryRun": dry_run,
        "steps": [each.model_dump(mode="json") for each in outcomes],
        "patches": list(map(str, saved)),
        "notes": job.notes,
        "memoryKeptIn": kept and str(kept),
        "removePackage": command_to_remove(),
    }

    def describe(_: object) -> Iterator[str]:
        if not outcomes:
            yield "There is nothing to take out."
        else:
            yield from _describe_plan(outcomes) if dry_run else _describe_steps(outcomes)
        yield from map(printable, job.notes)
        if any(map(Path.is_file, saved)):
            yield "To get that work back, run `git apply PATCH` at the top of its project."
        if kept:
            yield printable(f"Your memory stays in {kept}; `waggle uninstall --purge` deletes it.")
        if not failures and not dry_run:
            yield printable(f"To remove the program itself, run: {report['removePackage']}")

    show(report, as_json, describe)
    if failures:
        raise WaggleError(f"Waggle could not {', nor '.join(failures)}; the rest is done.")


def _describe_plan(outcomes: list[Outcome]) -> list[str]:
    return ["Uninstalling will:", *_describe_steps(outcomes)]


def _describe_steps(outcomes: list[Outcome]) -> Iterator[str]:
    for each in outcomes:
        action = re.sub(rf"(?<=[ (]){re.escape(str(Path.home()))}/", "~/", each.action)
        yield f"{MARKS[each.status]} {printable(action[0].upper() + action[1:])}"
        details = (each.error, each.note, *(f"Saved {path}" for path in each.saved))
        yield from (f"    {printable(detail)}" for detail in details if detail)
