"""The questions that runs are waiting on."""

from collections.abc import Iterator

import click

from waggle.cli.terminal import bold, dim, indented, json_option, show, styled
from waggle.client import Client, Json, segment


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def approvals(context: click.Context, as_json: bool) -> None:
    """Allow or deny what a running agent asks to do."""
    if context.invoked_subcommand is None:
        show(Client().get("/api/approvals"), as_json, _describe_approvals)


def _add_answer_command(verb: str, past: str) -> None:
    @approvals.command(verb, help=f"{verb.capitalize()} one request.")
    @click.argument("approval_id", metavar="ID")
    @json_option
    def answer(approval_id: str, as_json: bool) -> None:
        answered = Client().post(f"/api/approvals/{segment(approval_id)}", {"allow": verb == "allow"})
        show(answered, as_json, lambda _: [f"{styled(answered['name'])} was {past}."])


_add_answer_command("allow", "allowed")
_add_answer_command("deny", "denied")


def _describe_approvals(data: Json) -> Iterator[str]:
    for each in data["approvals"]:
        asker = f"{each['executorId']} in run {each['runId'][:8]}"
        yield f"{bold(each['id'][:8])}  {styled(each['name'])}  {dim(asker)}"
        yield indented(each["text"])
    if not data["approvals"]:
        yield "No run is waiting for an answer."
