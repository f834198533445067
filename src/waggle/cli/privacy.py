"""What a workspace may send."""

import click

from waggle.cli.destinations import check_not_an_executor, destinations_in_use, warn_if_unused
from waggle.cli.terminal import bold, json_option, say, show, styled, table
from waggle.client import Client, Json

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
        client = Client()
        name, in_use = destination.strip().lower(), {} if action == "reset" else destinations_in_use(client)
        check_not_an_executor(name, in_use)
        before = _ruled(client.get(client.workspace_path("policy")))
        rules = _change({"rule": {"destination": destination, "action": action}}, as_json)
        name = min(_ruled(rules) - before, default=name)  # An address has become the name of its host or vendor.
        if action != "reset" and name in _ruled(rules):
            warn_if_unused(name, in_use)
        if action == "deny" and (barred := " and ".join(each for each in in_use if in_use[each] == name)):
            say(
                styled(
                    f"Here {barred} will get no task and no memory. A tool that you start still sends what it reads."
                )
            )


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


def _ruled(rules: Json) -> set[str]:
    return {*rules["denied"], *rules["allowed"]}


def _change(change: Json, as_json: bool) -> Json:
    client = Client()
    show(rules := client.call("PATCH", client.workspace_path("policy"), change), as_json, _describe_policy)
    return rules


def _describe_policy(rules: Json) -> list[str]:
    denied = [*rules["denied"], *(f"{name} (by the repository)" for name in rules["deniedByRepository"])]
    denied += [f"{name} (by {folder})" for name, folder in rules["deniedAbove"].items()]
    local = [] if "local" in (*rules["denied"], *rules["deniedByRepository"], *rules["deniedAbove"]) else ["local"]
    rows = [
        ["Denied", f"everything but local: {rules['problem']}" if rules["problem"] else ", ".join(denied) or "none"],
        ["Normal notes", "every other named destination"],
        ["Confidential notes", ", ".join([*local, *rules["allowed"]]) or "none"],
        ["Private notes", ", ".join(local) or "none"],
        ["Personal notes", "sent like other notes" if rules["personal"] else "never sent"],
        ["Excerpts", "any agent may recall them" if rules["excerpts"] else "go back only where they came from"],
        ["Capture by hooks", "on" if rules["capture"] else "off"],
    ]
    if limits := _describe_limits(rules["team"]):
        rows.append(["The team's limits", "; ".join(limits)])
    return table([[bold(label), styled(text)] for label, text in rows])


def _describe_limits(team: Json) -> list[str]:
    limits = {
        "nothing leaves, as its policy cannot be read": not team["readable"],
        f"nothing to {', '.join(team['denied'])}": team["denied"],
        f"only to {', '.join(['local', 'team', *(team['only'] or ())])}": team["only"] is not None,
        f"confidential notes at most to {', '.join(['local', *(team['confidential'] or ())])}": (
            team["confidential"] is not None
        ),
        "no personal notes": not team["personal"],
        "no excerpts from elsewhere": not team["excerpts"],
    }
    return list(filter(limits.get, limits))
