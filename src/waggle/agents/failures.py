"""What a model server's refusal means."""

import re
from datetime import datetime, timedelta

from waggle.agents.endpoint import Endpoint
from waggle.executor import Failure, FailureKind
from waggle.wire import one_line

MAX_WAIT_S = 7 * 86400

# Both vendors report an empty account under a status that usually means something else.
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|billing_error")
# As Ollama, llama.cpp, vLLM and OpenRouter put it.
_NO_TOOLS = re.compile(r"(?i)support\w* (tool|function)|tools?\b.{0,40}(not supported|unsupported|requires --)")


class Stopped(Exception):
    """The run must end."""


class Failed(Exception):
    """An agent cannot go on."""

    def __init__(self, kind: FailureKind, message: str, resets_at: datetime | None = None) -> None:
        super().__init__(message)
        self.failure = Failure(kind=kind, message=message, resets_at=resets_at)


def refuses_tools(status: int, body: object) -> bool:
    return status in (400, 404, 422, 500, 501) and bool(_NO_TOOLS.search(str(body)))


def refusal(endpoint: Endpoint, status: int, body: object, retry_after_s: float | None, now: datetime) -> Failed:
    said = f"{endpoint.url} answered {status} ({_message(body)})"
    table = f"[models.{endpoint.name}]"
    if status in (401, 403):
        return Failed("auth", f"{said}; check {endpoint.key_variable or f'whether {table} needs an api_key_env'}.")
    if status == 402 or (status in (400, 429) and _NO_CREDIT.search(str(body))):
        return Failed("quota", f"{said}; add credit to the account, or choose another executor.")
    if status == 429:
        resets_at = now + timedelta(seconds=retry_after_s) if retry_after_s and retry_after_s < MAX_WAIT_S else None
        return Failed("rate_limited", f"{said}; try again later.", resets_at)
    if status == 404:
        return Failed("provider", f"{said}; check the model and the base_url of {table}.")
    return Failed("provider", f"{said}; `waggle runs resume` tries again.")


def _message(body: object) -> str:
    match body:
        case {"error": inner} | {"message": inner}:
            return _message(inner)
        case _:
            return one_line(str(body or "no reason given"), 1000)
