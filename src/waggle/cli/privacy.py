"""What a workspace may send, and what it has sent."""

from collections.abc import Iterator

import click

from waggle.cli.terminal import bold, count, dim, json_option, printable, show, styled, table, when
from waggle.client import Client, Json, segment

RULES = {
    "allow": "Let DESTINATION have confidential notes too.",
    "deny": "Send nothing to DESTINATION, not even a task.",
    "reset": "Give DESTINATION the default again: normal notes only.",
}
SWITCHES = {
    "personal": "Let personal notes be sent, or not.",
    "excerpts": "Let agents recall conversations held with other vendors, or not.",
    "capture": "Let hooks record what happens here, or not.",
}


@click.group()
def policy() -> None:
    """Decide where this workspace's memory may go.

    A destination is anthropic, openai, the host name of a gateway, or local; `waggle executors` shows yours.
    """


@policy.command("show")
@json_option
def show_policy(as_json: bool) -> None:
    """Show this workspace's rules."""
    client = Client()
    show(client.get(client.workspace_path("policy")), as_json, _describe_policy)


def _add_rule_command(action: str) -> None:
    @policy.command(action, help=RULES[action])
    @click.argument("destination")
    @json_option
    def set_rule(destination: str, as_json: bool) -> None:
        _change({"rule": {"destination": destination, "action": action}}, as_json)


def _add_switch_command(switch: str) -> None:
    @policy.command(switch, help=SWITCHES[switch])
    @click.argument("state", type=click.Choice(["on", "off"], case_sensitive=False))
    @json_option
    def set_switch(state: str, as_json: bool) -> None:
        _change({switch: state == "on"}, as_json)


for _action in RULES:
    _add_rule_command(_action)
for _switch in SWITCHES:
    _add_switch_command(_switch)


def _change(change: Json, as_json: bool) -> None:
    client = Client()
    show(client.call("PATCH", client.workspace_path("policy"), change), as_json, _describe_policy)


def _describe_policy(rules: Json) -> list[str]:
    denied = [*rules["denied"], *(f"{name} (by the repository)" for name in rules["deniedByRepository"])]
    rows = [
        ["Denied", f"everything but local: {rules['problem']}" if rules["problem"] else ", ".join(denied) or "none"],
        ["Normal notes", "every other named destination"],
        ["Confidential notes", ", ".join(["local", *rules["allowed"]])],
        ["Private notes", "local"],
        ["Personal notes", "sent like other notes" if rules["personal"] else "never sent"],
        ["Excerpts", "any agent may recall them" if rules["excerpts"] else "go back only where they came from"],
        ["Capture by hooks", "on" if rules["capture"] else "off"],
    ]
    return table([[bold(label), styled(text)] for label, text in rows])


@click.command()
@click.argument("receipt_id", metavar="[ID]", required=False)
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@json_option
def receipts(receipt_id: str | None, limit: int, as_json: bool) -> None:
    """List what was sent where; with an ID, show the text."""
    client = Client()
    if receipt_id:
        show(client.get(f"/api/receipts/{segment(receipt_id)}"), as_json, _describe_receipt)
    else:
        show(client.get(client.workspace_path("receipts"), limit=limit), as_json, _describe_receipts)


def _row(receipt: Json) -> list[str]:
    memories = count(len(receipt["frameIds"]), "memory", "memories")
    return [
        bold(receipt["id"][:8]),
        dim(when(receipt["at"])),
        styled(receipt["destination"]),
        receipt["path"],
        memories,
    ]


def _describe_receipts(data: Json) -> list[str]:
    return table([_row(receipt) for receipt in data["receipts"]]) or ["Nothing has been sent from this workspace."]


def _describe_receipt(receipt: Json) -> Iterator[str]:
    yield "  ".join(_row(receipt))
    yield dim(f"SHA-256 {receipt['hash']}")
    yield ""
    yield printable(receipt["text"] or "The text is gone, because one of its memories was forgotten.")
