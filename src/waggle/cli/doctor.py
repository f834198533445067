"""Looks for whatever would stop Waggle from doing its job."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from typing import Literal

import click

from waggle import __version__
from waggle.cli.executors import probe_executors
from waggle.cli.models import describe_offer, probe_models
from waggle.cli.service import login_service
from waggle.cli.terminal import json_option, show, styled, table, when
from waggle.cli.tools import detect_tools
from waggle.client import Client, Json
from waggle.errors import WaggleError
from waggle.settings import Home

Level = Literal["ok", "warning", "error"]
Check = tuple[str, Level, str]

MAX_OFFERS = 3
MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "error": ("✗", "red")}


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the set-up and say how to mend it."""
    checks = [{"name": name, "level": level, "message": message} for name, level, message in _checks(Client())]
    ok = all(check["level"] != "error" for check in checks)
    show({"ok": ok, "checks": checks}, as_json, _describe)
    raise SystemExit(not ok)


def _checks(client: Client) -> Iterator[Check]:
    if shutil.which("git"):
        yield "git", "ok", "Found."
    else:
        yield "git", "warning", "Not on PATH, so every folder is a workspace of its own; install git."
    yield from (own := list(_installation_checks(client.home)))
    try:
        named = {name for name, _, _ in own}
        yield from (check for check in _sidecar_checks(client) if check[0] not in named)
    except WaggleError as error:
        yield "set-up", "error", str(error)


def _installation_checks(home: Home) -> Iterator[Check]:
    """What other programs start can be left behind when the venv is moved, rebuilt or upgraded."""
    from waggle.tools import load_tools
    from waggle.tools.hook_setup import hook_state
    from waggle.tools.mcp_setup import mcp_state

    for tool in load_tools().values():
        hooks = hook_state(tool, home, os.environ)
        if (
            tool.hook_setup
            and tool.hook_setup.tool_id == tool.id
            and (hooks.configured or hooks.stale)
            and hooks.problems
        ):
            yield f"{tool.id} hooks", "warning", hooks.problems[0]
        server = mcp_state(tool, home, os.environ)
        if tool.mcp_setup and tool.mcp_setup.tool_id == tool.id and server.configured:
            yield f"{tool.id} MCP", "warning" if server.problems else "ok", " ".join(server.problems) or "Registered."
    if (login := login_service()).is_installed:
        yield "login service", "warning" if login.problem else "ok", login.problem or f"Installed as {login.path}."


def _sidecar_checks(client: Client) -> Iterator[Check]:
    status = client.get("/api/status")
    if not os.path.exists(program := _program_of(status["pid"])):
        yield "sidecar", "warning", f"It runs {program}, which is gone; run `waggle down` and then `waggle up`."
    elif status["version"] == __version__:
        yield "sidecar", "ok", f"Running at {status['url']}, with its store in {client.home.path}."
    else:
        yield "sidecar", "warning", f"It is {status['version']} and this command is {__version__}; run `waggle down`."
    indexing = status["indexing"]
    if indexing["problem"]:
        yield "search", "warning", indexing["problem"]
    else:
        yield "search", "ok", f"{indexing['pending']:,} frames to embed." if indexing["pending"] else "Up to date."
    if problem := client.get(client.workspace_path("policy"))["problem"]:
        yield "policy", "error", problem
    if (team := client.get("/api/team"))["standing"]:
        yield "team", "warning" if team["problem"] else "ok", team["problem"] or f"In {team['standing']['team']}."
    if status["hooksPaused"]:
        yield "hooks", "warning", "They have done nothing since `waggle down`; `waggle up` resumes them."
    detected = detect_tools(client)
    for tool in (*detected["tools"], *detected["moreTools"]):
        if tool["installed"] and tool["hooksSupported"]:
            yield _hook_check(tool)
    for executor in probe_executors(client)["executors"]:
        if executor["eligible"]:
            yield executor["id"], "ok", " ".join([f"Ready, version {executor['version']}.", *executor["notices"]])
        else:
            yield executor["id"], "warning", " ".join(executor["reasons"])
    found = probe_models(client)
    for offer in found["discovered"][:MAX_OFFERS]:
        yield "models", "ok" if found["models"] else "warning", describe_offer(offer)


def _program_of(pid: int) -> str:
    """Our own, if it cannot be told."""
    import psutil

    with contextlib.suppress(psutil.Error, IndexError):
        if os.path.isabs(program := psutil.Process(pid).cmdline()[0]):
            return program
    return sys.executable


def _hook_check(tool: Json) -> Check:
    name, remedy = f"{tool['id']} hooks", f"`waggle hooks install {tool['id']}`"
    if not tool["hooksInstalled"]:
        return name, "warning", f"Not installed, so its sessions are not remembered; run {remedy}."
    if tool["hooksTrusted"] is False:
        return name, "warning", f"Installed, but the tool does not trust them; run {remedy}."
    seen = f"last fired {when(tool['hooksLastSeenAt'])}" if tool["hooksLastSeenAt"] else "not seen firing yet"
    return name, "ok", f"Installed, {seen}."


def _describe(report: Json) -> list[str]:
    rows = []
    for check in report["checks"]:
        mark, colour = MARKS[check["level"]]
        rows.append([styled(mark, fg=colour), check["name"], styled(check["message"])])
    return table(rows)
