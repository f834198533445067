"""What routes ask for: the services, the caller, and the caller's environment."""

from typing import Annotated

import msgspec
from fastapi import Depends, Request, Response
from pydantic import Field

from waggle.errors import Forbidden
from waggle.executor import Env
from waggle.sidecar.auth import Caller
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
