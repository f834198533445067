"""Imported notes and contradictions, which no agent is told until the user has ruled on them."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import click

from waggle.cli.memory import describe_frame, frame_argument, frame_path, labels
from waggle.cli.terminal import ask, bold, count, json_option, need_consent, say, shorten, show, yes_option
from waggle.client import Client, Json

PAGE = 15


def _scope_options(command: Callable[..., None]) -> Callable[..., None]:
    source = click.option("--source", default="", metavar="TEXT", help="Only notes whose source holds this.")
    everywhere = click.option("--everywhere", is_flag=True, help="In every workspace.")
    return source(everywhere(json_option(command)))


@click.group(invoke_without_command=True)
@_scope_options
@click.pass_context
def review(context: click.Context, source: str, everywhere: bool, as_json: bool) -> None:
    """Accept or reject imported notes; settle contradictions.

    At a terminal it walks you through them, a page at a time.
    """
    if context.invoked_subcommand:
        return
    client = Client()
    queue = client.get("/api/review", **_scope(client, source, everywhere), limit=1000)
    if as_json or not sys.stdout.isatty() or not (queue["total"] or queue["conflicts"]):
        show(queue, as_json, _describe_queue)
        return
    for pair in queue["conflicts"]:
        _settle(client, pair)
    for start in range(0, len(queue["notes"]), PAGE):
        _rule_on_page(client, queue["notes"][start : start + PAGE], queue["total"] - start)


def _add_ruling_command(action: str, summary: str) -> None:
    @review.command(action, help=summary)
    @click.argument("frame_ids", metavar="[ID]...", nargs=-1)
    @click.option("--all", "whole_queue", is_flag=True, help="Every note that is waiting.")
    @_scope_options
    @yes_option
    def rule(frame_ids: tuple[str, ...], whole_queue: bool, yes: bool, as_json: bool, **scope: Any) -> None:
        if bool(frame_ids) == whole_queue:
            raise click.UsageError("Give some ids, or --all.")
        client = Client()
        chosen = _scope(client, **scope) if whole_queue else {"frameIds": frame_ids}
        if whole_queue and (total := client.get("/api/review", **chosen, limit=0)["total"]):
            need_consent(f"{action.capitalize()} {count(total, 'note')} unseen?", yes)
        done = client.post("/api/review", {"action": action, **chosen})
        show(done, as_json, lambda _: [f"{action.capitalize()}ed {count(done[f'{action}ed'], 'note')}."])


_add_ruling_command("accept", "Let agents be told these imported notes.")
_add_ruling_command("reject", "Forget these imported notes for good.")


@review.command()
@frame_argument
@click.option("--both", is_flag=True, help="They do not contradict each other after all.")
@json_option
def keep(frame_id: str, both: bool, as_json: bool) -> None:
    """Settle a contradiction: this note supersedes its rivals."""
    show(Client().post(f"{frame_path(frame_id)}/keep", {"keepRivals": both}), as_json, describe_frame)


def _scope(client: Client, source: str, everywhere: bool) -> Json:
    return {"workspaceId": None if everywhere else client.workspace["id"], "source": source}


def _line(label: object, frame: Json) -> str:
    return f"{bold(label)}  {shorten(frame['content'], 300)}\n    {labels(frame)}"


def _describe_queue(queue: Json) -> Iterator[str]:
    for pair in queue["conflicts"]:
        yield "These seem to contradict each other; `waggle review keep ID` settles it:"
        yield from (_line(frame["id"][:8], frame) for frame in pair)
    if queue["total"]:
        yield f"{count(queue['total'], 'imported note')} waiting; `waggle review accept|reject` takes ids or --all:"
        yield from (_line(frame["id"][:8], frame) for frame in queue["notes"])
    elif not queue["conflicts"]:
        yield "Nothing is waiting for review."


def _settle(client: Client, pair: list[Json]) -> None:
    current = [client.get(frame_path(frame["id"])) for frame in pair]  # An earlier answer may have settled it.
    if any(frame["supersededBy"] for frame in current) or not any(frame["conflictsWith"] for frame in current):
        return
    say("", "These seem to contradict each other:", *(_line(number, frame) for number, frame in enumerate(pair, 1)))
    answer = ask("Which holds? 1, 2, b for both, or Enter to leave it:")
    if answer in ("1", "2", "b"):
        client.post(f"{frame_path(pair[answer == '2']['id'])}/keep", {"keepRivals": answer == "b"})


def _rule_on_page(client: Client, page: list[Json], left: int) -> None:
    say("", f"{count(left, 'imported note')} to go:", *(_line(number, frame) for number, frame in enumerate(page, 1)))
    numbered = {str(number): frame["id"] for number, frame in enumerate(page, 1)}
    question = "a accepts these, r rejects them, numbers reject those and accept the rest, Enter skips, q quits:"
    while (answer := ask(question) or "") not in ("", "a", "r", "q") and not set(answer.split()) <= numbered.keys():
        pass
    if answer == "q":
        raise click.exceptions.Exit
    rejected = numbered.keys() if answer == "r" else set(answer.split()) & numbered.keys()
    for action, numbers in (("reject", rejected), ("accept", numbered.keys() - rejected)):
        if answer and numbers:
            client.post("/api/review", {"action": action, "frameIds": [numbered[number] for number in numbers]})
            say(f"{action.capitalize()}ed {count(len(numbers), 'note')}.")
