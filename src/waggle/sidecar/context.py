"""What routes ask for: the services, the caller, and the caller's environment."""

from collections.abc import Callable
from typing import Annotated

import msgspec
from fastapi import Depends, Request, Response
from pydantic import Field

from waggle.errors import Forbidden
from waggle.executor import Env
from waggle.sidecar.auth import Caller
from waggle.sidecar.pace import Cost, Pace
from waggle.sidecar.services import Services
from waggle.wire import Model


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


Wired = Annotated[Services, Depends(_services)]
Calling = Annotated[Caller, Depends(_caller)]


async def _spender(request: Request) -> Callable[[Cost], None]:
    caller, pace, size_bytes = await _caller(request), request.app.state.pace, len(await request.body())

    def spend(cost: Cost) -> None:
        if caller.tool and caller.workspace_id:
            pace.spend(caller.tool, caller.workspace_id, cost | {"bytes": size_bytes})

    return spend


async def _pace(request: Request) -> Pace:
    pace: Pace = request.app.state.pace
    return pace


Spend = Annotated[Callable[[Cost], None], Depends(_spender)]
"""Charges what a request adds to the calling agent's allowance. The owner has no such limit."""
Paced = Annotated[Pace, Depends(_pace)]


async def owner_only(caller: Calling) -> None:
    if caller.role == "agent":
        raise Forbidden("An agent cannot do this; ask the user to do it from their own terminal.")


def check_workspace(caller: Caller, workspace_id: str) -> None:
    if caller.role == "agent" and caller.workspace_id != workspace_id:
        raise Forbidden("An agent can reach only the workspace that it works in.")


def json_response(content: object, status: int = 200) -> Response:
    """For msgspec's objects, which FastAPI does not know."""
    return Response(msgspec.json.encode(content), status, media_type="application/json")


class WithEnv(Model):
    env: dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Annotated[str, Field(pattern=r"^[^\x00]*$")]] | None = None
    """The caller's variables, which decide who pays. They are never stored. Without them: the login shell's."""

    def environment(self, services: Services) -> Env:
        return {**(services.login_env if self.env is None else self.env), "WAGGLE_HOME": str(services.home.path)}
