"""The team's queue, and this machine as a runner for it."""

import time
from collections.abc import Iterator

import click

from waggle.cli.stdin import text_or_stdin
from waggle.cli.terminal import (
    bold,
    dim,
    indented,
    json_option,
    need_consent,
    printable,
    say,
    shorten,
    show,
    styled,
    table,
    yes_option,
)
from waggle.client import Client, Json, segment
from waggle.errors import WaggleError

POLL_S = 0.25
_UNFINISHED = ("unsent", "queued", "claimed", "running")
RUNNER_TERMS = """Teammates' tasks will run on this machine without asking, one at a time, in this workspace.
They get the team's notes and none of your others. An agent can read your files, and its answer goes to the team."""

task_argument = click.argument("task_id", metavar="ID")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def queue(context: click.Context, as_json: bool) -> None:
    """List the tasks that the team's runners take."""
    if context.invoked_subcommand is None:
        client = Client()
        listed = client.get(client.workspace_path("team/tasks"))
        show(listed, as_json, lambda _: table(list(map(task_row, listed["tasks"]))) or ["The queue is empty."])


@queue.command()
@click.argument("task")
@click.option("--executor", metavar="ID", help="Only a runner that has this executor takes it.")
@click.option("--write", is_flag=True, help="Let it edit files, in a worktree on the runner.")
@click.option("--wait", is_flag=True, help="Print its answer, once a runner has done it.")
@json_option
def add(task: str, executor: str | None, write: bool, wait: bool, as_json: bool) -> None:
    """Queue a task. It counts towards your budget, on the runner's key."""
    client = Client()
    chore = {
        "prompt": text_or_stdin(task),
        "executorId": executor,
        "access": "workspace-write" if write else "read-only",
    }
    added = client.post(client.workspace_path("team/tasks"), chore)
    if not wait:
        show(added, as_json, _describe_row)
        return
    say(f"Waiting for a runner to do task {added['id'][:8]}; Ctrl-C leaves it in the queue.")
    while (added := client.get(_path(added["id"])))["status"] in _UNFINISHED:
        time.sleep(POLL_S)
    say(*_describe_row(added))
    show(added, as_json, lambda _: [printable(added["result"] or "")])
    raise SystemExit(added["status"] != "completed")


@queue.command("show")
@task_argument
@json_option
def show_task(task_id: str, as_json: bool) -> None:
    """Print a task and its answer."""
    show(Client().get(_path(task_id)), as_json, _describe_task)


@queue.command()
@task_argument
@json_option
def retry(task_id: str, as_json: bool) -> None:
    """Run an interrupted, failed or cancelled task again."""
    show(Client().post(f"{_path(task_id)}/retry"), as_json, _describe_row)


@queue.command()
@task_argument
@json_option
def cancel(task_id: str, as_json: bool) -> None:
    """Take a task out of the queue, or end its run."""
    show(Client().post(f"{_path(task_id)}/cancel"), as_json, _describe_row)


@click.command()
@click.argument("state", type=click.Choice(["on", "off"], case_sensitive=False))
@click.option("--write", is_flag=True, help="Also take tasks that edit files, in a worktree.")
@yes_option
def runner(state: str, write: bool, yes: bool) -> None:
    """Have this machine run the team's tasks for this workspace, or not."""
    client = Client()
    if state == "on":
        if not (executors := client.get(client.workspace_path("team/executors"))["executors"]):
            raise WaggleError("A runner needs an API key or a local model; export a key in your shell's profile.")
        say(RUNNER_TERMS, *table([[f"  {bold(name)}", styled(cost)] for name, cost in executors.items()]))
        need_consent("Let them read and write?" if write else "Let them run, read-only?", yes)
    access = "off" if state == "off" else "workspace-write" if write else "read-only"
    client.call("PATCH", client.workspace_path("team"), {"runner": access})
    say("It takes no more of the team's tasks here." if state == "off" else "It now takes the team's tasks here.")


COMMANDS = (queue, runner)


def task_row(task: Json) -> list[str]:
    people = task["author"] + (f" → {task['runner']}" if task["runner"] else "")
    return [bold(task["id"][:8]), styled(task["status"]), dim(people), shorten(task["prompt"], 80)]


def _path(task_id: str) -> str:
    return f"/api/team/tasks/{segment(task_id)}"


def _describe_row(task: Json) -> list[str]:
    return table([task_row(task)])


def _describe_task(task: Json) -> Iterator[str]:
    yield from (*table([task_row(task)[:-1]]), indented(task["prompt"]))
    if task["result"]:
        yield from ("", printable(task["result"]))
    if task["status"] == "interrupted":
        yield dim(f"It runs again only if you say so: `waggle team queue retry {task['id'][:8]}`.")
