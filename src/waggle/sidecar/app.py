"""The HTTP application: its routes, and how an error is put into words."""

import pkgutil
import sqlite3
from importlib import import_module
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from waggle import __version__
from waggle.errors import WaggleError
from waggle.sidecar import routes
from waggle.sidecar.auth import MAX_BODY_BYTES
from waggle.sidecar.context import owner_only
from waggle.sidecar.services import Services
from waggle.wire import first_problem


def create_app(services: Services) -> FastAPI:
    app = FastAPI(
        title="Waggle",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,  # for a body that does not declare its length
        strict_content_type=False,  # The bearer token already stops forged requests.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys(
            (WaggleError, RequestValidationError, HTTPException, UnicodeError, sqlite3.OperationalError, Exception),
            explain,
        ),
    )
    app.state.services = services
    for found in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}."):
        module = import_module(found.name)
        app.include_router(module.router, dependencies=[Depends(owner_only)])
        if hasattr(module, "shared"):
            app.include_router(module.shared)
    return app


async def explain(_: Request, error: Any) -> JSONResponse:
    match error:
        case WaggleError():
            return JSONResponse({"error": str(error)}, error.status)
        case RequestValidationError():
            problems = error.errors()
            details = [{"path": list(problem["loc"]), "message": problem["msg"]} for problem in problems[:20]]
            too_much = problems[0]["type"] == "too_long"
            message = f"The request cannot be used ({first_problem(problems)}); correct it and try again."
            return JSONResponse({"error": message, "details": details}, 413 if too_much else 400)
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
        case UnicodeError():
            return JSONResponse({"error": "The request holds text that is not valid Unicode; send UTF-8."}, 400)
        case sqlite3.OperationalError():
            return JSONResponse({"error": f"The store cannot be used ({error}); nothing was changed."}, 503)
        case _:
            return JSONResponse({"error": "Waggle hit a fault of its own; the sidecar's log has the details."}, 500)
