"""Puts an error into words and a status."""

import logging
import sqlite3

import msgspec
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from waggle.errors import WaggleError
from waggle.wire import clip, first_problem

EXPECTED = (
    WaggleError,
    RequestValidationError,
    msgspec.DecodeError,
    RecursionError,
    HTTPException,
    UnicodeError,
    sqlite3.OperationalError,
)

log = logging.getLogger(__name__)


def explain(error: Exception) -> JSONResponse:
    match error:
        case WaggleError():
            return JSONResponse({"error": str(error)}, error.status)
        case RequestValidationError():
            problems = error.errors()
            details = [{"path": list(problem["loc"]), "message": problem["msg"]} for problem in problems[:20]]
            too_much = problems[0]["type"] == "too_long"
            return _unusable(first_problem(problems), details, 413 if too_much else 400)
        case msgspec.DecodeError() | RecursionError():
            problem = clip(str(error), 200)
            return _unusable(problem, [{"message": problem}], 400)
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
        case UnicodeError():
            return JSONResponse({"error": "The request holds text that is not valid Unicode; send UTF-8."}, 400)
        case sqlite3.OperationalError():
            return JSONResponse({"error": f"The store cannot be used ({error}); nothing was changed."}, 503)
        case _:
            log.error("A request failed", exc_info=error)
            return JSONResponse({"error": "Waggle hit a fault of its own; its log has the details."}, 500)


def _unusable(problem: str, details: object, status: int) -> JSONResponse:
    message = f"The request cannot be used ({problem}); correct it and try again."
    return JSONResponse({"error": message, "details": details}, status)
