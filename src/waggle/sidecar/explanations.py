"""Puts an error into words and a status."""

import errno
import logging
import sqlite3
from collections.abc import Sequence

import msgspec
from fastapi.exceptions import RequestValidationError
from pydantic_core import PydanticSerializationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from waggle.errors import OWN_FAULT, WaggleError
from waggle.wire import clip, first_problem

MAX_CHARS = 4000
EXPECTED = (
    WaggleError,
    RequestValidationError,
    RecursionError,
    HTTPException,
    ValueError,
    OSError,
    msgspec.DecodeError,
    PydanticSerializationError,
    sqlite3.OperationalError,
)

log = logging.getLogger(__name__)


def explain(error: Exception) -> JSONResponse:
    match error:
        case WaggleError():
            return JSONResponse({"error": _quotable(str(error))}, error.status)
        case RequestValidationError():
            problems = error.errors()
            details = [_detail(problem["loc"], problem["msg"]) for problem in problems[:20]]
            too_much = problems[0]["type"] == "too_long"
            return _unusable(first_problem(problems), details, 413 if too_much else 400)
        case RecursionError():
            return _unusable("it is nested too deeply", [], 400)
        case HTTPException() if isinstance(error.__cause__, RecursionError | UnicodeError):
            return explain(error.__cause__)
        case msgspec.DecodeError():
            problem = clip(str(error), 200)
            return _unusable(problem, [{"message": problem}], 400)
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
        case UnicodeError():
            return JSONResponse({"error": "The request holds text that is not valid Unicode; send UTF-8."}, 400)
        case PydanticSerializationError() if "UnicodeEncodeError" in str(error):
            return explain(UnicodeError())
        case ValueError() if "embedded null" in str(error):
            return _unusable("a path or an argument holds a NUL character", [], 400)
        case OSError(errno=errno.ENAMETOOLONG | errno.E2BIG):
            return _unusable("a path, an argument or a variable is longer than the system allows", [], 400)
        case sqlite3.OperationalError():
            return JSONResponse({"error": f"The store cannot be used ({error}); nothing was changed."}, 503)
        case _:
            log.error("A request failed", exc_info=error)
            return JSONResponse({"error": OWN_FAULT}, 500)


def _unusable(problem: str, details: object, status: int) -> JSONResponse:
    message = f"The request cannot be used ({problem}); correct it and try again."
    return JSONResponse({"error": _quotable(message), "details": details}, status)


def _detail(path: Sequence[str | int], message: str) -> dict[str, object]:
    return {
        "path": [_quotable(part) if isinstance(part, str) else part for part in path],
        "message": _quotable(message),
    }


def _quotable(text: str) -> str:
    """An error may quote the request, at any length and with half a surrogate pair. Its remedy is at its end."""
    if len(text) > MAX_CHARS:
        text = f"{text[: MAX_CHARS // 2]}…{text[-MAX_CHARS // 2 :]}"
    return text.encode(errors="replace").decode()
