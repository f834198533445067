"""Detecting, launching and stopping tools."""

import contextlib
import os
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from waggle.errors import BadInput, NotFound
from waggle.memory.workspaces import WorkspaceName
from waggle.runs import detached
from waggle.runs.invocation import Invocation, invocation_of
from waggle.runs.launches import Launches, Reason, TrackedProcess, check_is_launcher
from waggle.sidecar.context import Wired, WithEnv
from waggle.sidecar.services import Services
from waggle.tools import find_tool
from waggle.tools.detection import ToolDetectionResult, detect
from waggle.tools.environment import home
from waggle.tools.host import Host
from waggle.wire import Model

router = APIRouter(tags=["tools"])

Pid = Annotated[int, Field(strict=True, gt=0, lt=2**31)]
Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Mode = Literal["detached", "window", "caller"]

_REFUSALS: dict[Reason, tuple[int, str]] = {
    "not-tracked": (404, "Waggle did not launch process {pid}; `waggle tools processes` lists those that it did."),
    "sigterm-failed-sigkill-failed": (500, "Process {pid} or a child of it survived SIGKILL; look at it with `ps`."),
}


class LaunchRequest(WithEnv):
    id: str
    installed_path: Word | None = None
    """If given, it must be the detected program."""
    workspace_id: WorkspaceName | None = None
    cwd: Word | None = None
    args: list[Word] = []
    caller_pid: Pid | None = None
    """From `waggle launch`, which becomes a terminal tool itself."""
    cli_path: str | None = Field(None, description="Always refused.")


class Executed(Model):
    binary: str
    args: list[str]
    cwd: str | None


class LaunchResult(Model):
    ok: bool
    pid: int | None
    executed: Executed
    mode: Mode | None = None
    command: str | None = None
    """For a terminal tool: the same launch, to paste into a shell."""
    variables: dict[str, str] = {}
    """What Waggle added to the environment."""
    error: str | None = Field(None, exclude_if=lambda text: text is None)


class Processes(Model):
    processes: list[TrackedProcess]
    total: int


class KillRequest(Model):
    pid: Pid


class KillResult(Model):
    ok: bool
    pid: int
    reason: Reason
    error: str | None = Field(None, exclude_if=lambda text: text is None)


@router.get("/api/tools/detect")
def detect_tools(services: Wired) -> ToolDetectionResult:
    return detect_tools_for(WithEnv(), services)


@router.post("/api/tools/detect")
def detect_tools_for(caller: WithEnv, services: Wired) -> ToolDetectionResult:
    """As the caller's own environment finds them."""
    return detect(services.home, Host(caller.env or dict(os.environ)), lambda: _host(caller, services))


@router.post("/api/tools/launch", status_code=202, responses={400: {"model": LaunchResult}})
def launch_tool(request: LaunchRequest, services: Wired, response: Response) -> LaunchResult:
    try:
        return _launch(request, services)
    except BadInput as refusal:
        response.status_code = refusal.status
        asked = Executed(binary=request.installed_path or "", args=request.args, cwd=request.cwd)
        return LaunchResult(ok=False, pid=None, executed=asked, error=str(refusal))


@router.get("/api/tools/processes")
def list_processes(services: Wired) -> Processes:
    running = Launches(services.store).running()
    return Processes(processes=running, total=len(running))


@router.post("/api/tools/kill", responses={404: {"model": KillResult}, 500: {"model": KillResult}})
def kill_process(request: KillRequest, services: Wired, response: Response) -> KillResult:
    reason = Launches(services.store).kill(request.pid)
    if reason not in _REFUSALS:
        return KillResult(ok=True, pid=request.pid, reason=reason)
    response.status_code, error = _REFUSALS[reason]
    return KillResult(ok=False, pid=request.pid, reason=reason, error=error.format(pid=request.pid))


def _host(caller: WithEnv, services: Services) -> Host:
    return Host(caller.environment(services), login_path=services.login_env.get("PATH", ""))


def _launch(request: LaunchRequest, services: Services) -> LaunchResult:
    if request.cli_path is not None:
        raise BadInput("cliPath is not accepted, because Waggle launches only what it detects; leave it out.")
    tool, host = find_tool(request.id), _host(request, services)
    expected = None if request.installed_path is None else Path(request.installed_path)
    cwd = _folder(request, host, services)
    invocation = invocation_of(tool, host, request.args, cwd, request.workspace_id, expected)
    pid, mode = _start(invocation, request.caller_pid, host, services)
    Launches(services.store).track(pid, tool.id, request.workspace_id)
    return LaunchResult(
        ok=True,
        pid=pid,
        executed=Executed(binary=str(invocation.program), args=request.args, cwd=str(cwd)),
        mode=mode,
        command=invocation.shell_command() if invocation.needs_terminal else None,
        variables=invocation.variables,
    )


def _folder(request: LaunchRequest, host: Host, services: Services) -> Path:
    if request.cwd:
        return Path(request.cwd)
    if request.workspace_id:
        with contextlib.suppress(NotFound):  # A workspace that the user names is created on first use.
            return services.memory.workspaces.get(request.workspace_id).root
    return home(host.env)


def _start(invocation: Invocation, caller_pid: int | None, host: Host, services: Services) -> tuple[int, Mode]:
    if invocation.needs_terminal:
        if caller_pid:
            check_is_launcher(caller_pid)
            return caller_pid, "caller"
        if pid := detached.start_in_window(invocation, host, services.home.path):
            return pid, "window"
    return detached.start(invocation), "detached"
