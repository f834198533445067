"""The tools on this machine: finding, launching and stopping them."""

import os
import signal
from collections.abc import Iterator

import click

from waggle.cli.terminal import (
    bold,
    dim,
    has_terminal,
    json_option,
    need_consent,
    say,
    show,
    styled,
    table,
    when,
    yes_option,
)
from waggle.client import Client, Json, environment
from waggle.errors import WaggleError

_MARKS = {"ready": styled("✓", fg="green"), "missing": dim("-")}
_ENDINGS = {
    "already-dead": "had already ended",
    "sigterm-ok": "has stopped",
    "sigkill-ok": "did not stop when asked, and was killed",
}


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def tools(context: click.Context, as_json: bool) -> None:
    """Show which tools are installed, and the state of their hooks and MCP."""
    if context.invoked_subcommand is None:
        show(detect_tools(Client()), as_json, describe_tools)


@tools.command()
@json_option
def processes(as_json: bool) -> None:
    """List the launched tools that are still running."""
    show(Client().get("/api/tools/processes"), as_json, _describe_processes)


@tools.command()
@click.argument("pid", type=click.IntRange(min=1))
@json_option
def kill(pid: int, as_json: bool) -> None:
    """Stop a tool that Waggle launched."""
    result = Client().post("/api/tools/kill", {"pid": pid})
    show(result, as_json, lambda _: [f"Process {pid} {_ENDINGS[result['reason']]}."])


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("tool")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
@yes_option
@json_option
def launch(tool: str, args: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Start a tool in this workspace.

    A terminal tool takes over this terminal, and a desktop app is detached. All that follows TOOL is passed to it.
    At a terminal it asks first if this workspace denies the tool's destination.
    """
    client = Client()
    _check_not_denied(client, tool, yes)
    request = {
        "id": tool,
        "args": args[1:] if args[:1] == ("--",) else args,
        "workspaceId": client.workspace["id"],
        "cwd": str(client.folder),
        "env": environment(),
        "callerPid": os.getpid(),
    }
    result = client.post("/api/tools/launch", request)
    if result["mode"] == "caller":
        _become(result["executed"]["binary"], result["executed"]["args"], result["variables"])
    show(result, as_json, lambda _: [f"Started {styled(tool)}; `waggle tools kill {result['pid']}` stops it."])


def _check_not_denied(client: Client, tool: str, yes: bool) -> None:
    inquiry = {"workspaceId": client.workspace["id"], "env": environment()}
    if denial := client.post("/api/tools/denials", inquiry)["denials"].get(tool):
        say(styled(f"{denial} {tool} would still send whatever it reads here.", fg="yellow"))
        need_consent("Start it all the same?", yes or not has_terminal())


def _become(program: str, args: list[str], variables: dict[str, str]) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the tool would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(program, [program, *args], os.environ | variables)
    except OSError as error:
        raise WaggleError(f"{program} cannot be started ({error.strerror}); reinstall it.") from None


def detect_tools(client: Client) -> Json:
    return client.post("/api/tools/detect", {"env": environment()})


def describe_tools(data: Json) -> list[str]:
    return table([_row(tool) for tool in (*data["tools"], *data["moreTools"])])


def _row(tool: Json) -> list[str]:
    mark = _MARKS.get(tool["state"], styled("✗", fg="yellow"))
    if tool["state"] == "missing":
        return [mark, dim(tool["id"]), "", dim("not installed")]
    facts = [tool.get("diagnostic") or tool["installedPath"], *_hook_facts(tool), *_mcp_facts(tool)]
    return [mark, bold(tool["id"]), styled(tool["version"] or ""), styled(" · ".join(facts))]


def _hook_facts(tool: Json) -> Iterator[str]:
    if not tool["hooksInstalled"]:
        if tool["hooksSupported"]:
            yield "no hooks yet"
    elif tool["hooksTrusted"] is False:
        yield "hooks installed but not trusted"
    elif seen_at := tool["hooksLastSeenAt"]:
        yield f"hooks last fired {when(seen_at)}"
    else:
        yield "hooks installed, not seen firing yet"


def _mcp_facts(tool: Json) -> list[str]:
    problems: list[str] = tool["mcpProblems"]
    return problems or (["MCP registered" if tool["mcpInstalled"] else "no MCP yet"] if tool["mcpSupported"] else [])


def _describe_processes(data: Json) -> list[str]:
    rows = [[bold(each["pid"]), styled(each["toolId"]), dim(when(each["startedAt"]))] for each in data["processes"]]
    return table(rows) or ["No launched tool is running; `waggle launch TOOL` starts one."]
