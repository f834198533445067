"""The changes that a run made in its worktree, and how a worktree is made ready."""

import contextlib
import shlex
import sys
from collections.abc import Iterator

import click

from waggle.cli.run_ids import latest_writer, run_argument, run_path
from waggle.cli.terminal import (
    bold,
    count,
    dim,
    json_option,
    need_consent,
    printable,
    say,
    shorten,
    show,
    styled,
    table,
    when,
    yes_option,
)
from waggle.client import Client, Json
from waggle.errors import Conflict

PATIENCE_S = 1800
"""Every file of a large repository may have to be read."""
COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@run_argument
@click.option("--stat", is_flag=True, help="Only list the files.")
@json_option
def diff(run_id: str | None, stat: bool, as_json: bool) -> None:
    """Show what a run changed in its worktree.

    In a pipe this is the whole patch, for `git apply`.
    """
    client = Client(timeout_s=PATIENCE_S)
    path = run_path(client, run_id or latest_writer(client))
    if stat or as_json:
        show(client.get(f"{path}/diff"), as_json, _describe_files)
    elif not (patch := b"".join(client.download(f"{path}/patch", binary=not sys.stdout.isatty()))):
        say("Nothing was changed.")
    elif sys.stdout.isatty():
        lines = printable(patch.decode(errors="replace")).splitlines()
        click.echo("\n".join(click.style(line, fg=COLOURS.get(line[:1])) for line in lines))
    else:
        click.echo(patch, nl=False)


@click.command()
@run_argument
@yes_option
@json_option
def apply(run_id: str | None, yes: bool, as_json: bool) -> None:
    """Merge a run's changes into your files, uncommitted.

    On a conflict nothing is changed.
    """
    client = Client(timeout_s=PATIENCE_S)
    path = run_path(client, run_id or latest_writer(client, yes))
    changes = client.get(f"{path}/diff")
    checkout = styled(changes["worktree"]["site"]["checkout"])
    if changes["files"]:
        say(*_describe_files(changes))
        need_consent(f"Apply this to {checkout}?", yes)
    applied = client.post(f"{path}/apply", {"tree": changes["tree"]})
    show(applied, as_json, lambda _: [f"Applied to {checkout}; nothing was staged or committed."])


@click.command()
@run_argument
@yes_option
@json_option
def discard(run_id: str | None, yes: bool, as_json: bool) -> None:
    """Throw away a run's changes, with its worktree."""
    client = Client(timeout_s=PATIENCE_S)
    path = run_path(client, run_id or latest_writer(client, yes))
    with contextlib.suppress(Conflict):  # A worktree that cannot be read can still be discarded.
        say(*_describe_files(client.get(f"{path}/diff")))
    need_consent("Discard the run's work for good?", yes)
    show(client.post(f"{path}/discard"), as_json, lambda _: ["Discarded."])


@click.command()
@click.option("--all", "everywhere", is_flag=True, help="Those of every workspace.")
@json_option
def worktrees(everywhere: bool, as_json: bool) -> None:
    """List the worktrees that are neither applied nor discarded.

    `diff`, `apply` and `discard` take their ids too.
    """
    client = Client()
    workspace_id = None if everywhere else client.workspace["id"]
    found = client.get("/api/worktrees", workspaceId=workspace_id)
    show(found, as_json, lambda _: _describe_worktrees(found, client.get("/api/overview", workspaceId=workspace_id)))


RUN_COMMANDS: list[click.Command] = [diff, apply, discard, worktrees]


@click.command()
@click.option("--copy", "copies", metavar="PATH", multiple=True, help="An ignored path to copy; may be repeated.")
@click.option("--command", metavar="CMD", help="Run this in each new worktree, before the agent.")
@click.option("--verify", metavar="CMD", help="Check every writing run with this, in a sandbox.")
@click.option("--clear", is_flag=True, help="Forget the present set-up.")
@yes_option
@json_option
def setup(
    copies: tuple[str, ...], command: str | None, verify: str | None, clear: bool, yes: bool, as_json: bool
) -> None:
    """Say how a worktree of this project is made ready.

    With no option, show the set-up or suggest one. An option replaces its own part, and '' removes it.
    """
    client = Client()
    path, folder = client.workspace_path("setup"), str(client.folder)
    if not (copies or clear) and command is None and verify is None:
        show(client.get(path, cwd=folder), as_json, _describe_setup)
        return
    change = {"copies": copies or None, "command": command, "verify": verify, "clear": clear, "cwd": folder}
    planned = client.call("PATCH", path, change | {"dryRun": True})["setup"]
    say(*(_parts(planned) if planned else []))
    need_consent("Use this for every writing run here?" if planned else "Forget the set-up?", yes)
    show(client.call("PATCH", path, change), as_json, lambda _: ["Saved." if planned else "There is no set-up now."])


def _describe_worktrees(found: Json, overview: Json) -> list[str]:
    runs = (*overview["unsettled"], *overview["cutOff"], *overview["underWay"])
    tasks = {run["worktreeId"]: shorten(run["task"], 50) for run in runs}
    sites = [(each["site"], when(each["usedAt"])) for each in found["worktrees"]]
    rows = [[bold(site["id"][:8]), dim(used), tasks.get(site["id"], ""), dim(site["path"])] for site, used in sites]
    return table(rows) or ["No worktree is waiting."]


def _describe_files(changes: Json) -> Iterator[str]:
    worktree, files = changes["worktree"], changes["files"]
    if worktree["settledAt"]:
        yield f"{worktree['state'].capitalize()} on {when(worktree['settledAt'])}."
        return
    yield from table([[dim(file["status"]), _name(file), _lines(file)] for file in files])
    unlisted = f", of which {len(files):,} are listed" if len(files) < changes["fileCount"] else ""
    yield f"{count(changes['fileCount'], 'file')} changed{unlisted}."
    if changes["ignored"]:
        names = shorten(", ".join(changes["ignored"]), 400)
        yield (
            styled(f"Git ignores these, so copy what you need from {worktree['site']['path']} first: ", fg="yellow")
            + names
        )


def _name(file: Json) -> str:
    return " → ".join(styled(name) for name in (file["oldPath"], file["path"]) if name)


def _lines(file: Json) -> str:
    if file["added"] is None:
        return dim("binary")
    return " ".join([styled(f"+{file['added']}", fg="green"), styled(f"-{file['removed']}", fg="red")])


def _describe_setup(view: Json) -> Iterator[str]:
    if view["setup"]:
        yield from _parts(view["setup"])
    elif guess := view["suggestion"]:
        options = [word for name in guess["copies"] for word in ("--copy", name)]
        options += [word for name in ("command", "verify") if guess[name] for word in (f"--{name}", guess[name])]
        yield "There is no set-up yet. From the top of the project, this should suit it:"
        yield f"  waggle setup {printable(shlex.join(options))}"
    else:
        yield "There is no set-up yet; `waggle setup --help` shows what one can do."


def _parts(setup: Json) -> list[str]:
    parts = {
        "Copies": ", ".join(setup["copies"]),
        "Runs, unconfined": setup["command"],
        "Verifies with": setup["verify"],
    }
    return table([[dim(label), printable(text)] for label, text in parts.items() if text])
