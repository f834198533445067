"""The HTTP application."""

import pkgutil
from importlib import import_module
from typing import Any

from fastapi import Depends, FastAPI, Request, Response

from waggle import __version__
from waggle.sidecar import routes
from waggle.sidecar.auth import MAX_BODY_BYTES, Doorkeeper
from waggle.sidecar.context import owner_only
from waggle.sidecar.explanations import EXPECTED, explain
from waggle.sidecar.routes.posting import SCHEMAS
from waggle.sidecar.services import Services


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["schemas"] |= SCHEMAS
        return document


def create_app(services: Services, port: int) -> Doorkeeper:
    api = _Api(
        title="Waggle",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,  # for a body that does not declare its length
        strict_content_type=False,  # The bearer token already stops forged requests.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys((*EXPECTED, Exception), _explain),
    )
    api.state.services = services
    for found in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}."):
        module = import_module(found.name)
        if hasattr(module, "router"):
            api.include_router(module.router, dependencies=[Depends(owner_only)])
        if hasattr(module, "shared"):
            api.include_router(module.shared)
    return Doorkeeper(api, services.keys, port)


async def _explain(_: Request, error: Exception) -> Response:
    return explain(error)
