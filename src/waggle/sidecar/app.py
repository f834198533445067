"""The HTTP application."""

import pkgutil
from importlib import import_module
from typing import Any

from fastapi import Depends

from waggle.sidecar import routes
from waggle.sidecar.api import Api
from waggle.sidecar.auth import Doorkeeper
from waggle.sidecar.context import owner_only
from waggle.sidecar.pace import Pace
from waggle.sidecar.routes.posting import SCHEMAS
from waggle.sidecar.services import Services

MAX_BODY_BYTES = 32 * 2**20


class _Api(Api):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["schemas"] |= SCHEMAS
        return document


def create_app(services: Services, port: int) -> Doorkeeper:
    api = _Api("Waggle", MAX_BODY_BYTES)
    api.state.services, api.state.pace = services, Pace()
    for found in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}."):
        module = import_module(found.name)
        if hasattr(module, "router"):
            api.include_router(module.router, dependencies=[Depends(owner_only)])
        if hasattr(module, "shared"):
            api.include_router(module.shared)
    return Doorkeeper(api, services.keys, port)
