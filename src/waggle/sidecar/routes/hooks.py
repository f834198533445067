"""Installing, verifying and uninstalling a tool's hooks."""

import threading

from fastapi import APIRouter
from pydantic import StrictBool

from waggle.errors import BadInput
from waggle.sidecar.context import Wired, WithEnv
from waggle.tools.hook_commands import Action, HookCommandResult, HookCommands

router = APIRouter(tags=["tools"])
_one_at_a_time = threading.Lock()


class HookRequest(WithEnv):
    id: str
    action: Action
    trust: StrictBool = False
    """The user's consent to approve Waggle's entries, in a tool that skips hooks until they are approved."""
    dry_run: bool = False
    cli_path: str | None = None
    """Refused: it would let a caller choose the program that the tool runs."""


@router.post("/api/tools/hooks")
def run_hook_command(request: HookRequest, services: Wired) -> HookCommandResult:
    if request.cli_path is not None:
        raise BadInput("The hook is always Waggle's own program; leave `cliPath` out.")
    commands = HookCommands(request.id, services.home, request.environment(services))
    with _one_at_a_time:
        return commands.run(request.action, trust=request.trust, dry_run=request.dry_run)
