"""Errors meant for the user's eyes. Each message is one sentence that names the remedy."""

OWN_FAULT = "Waggle hit a fault of its own; its log has the details."


class WaggleError(Exception):
    """Something the user can act on. `status` is the HTTP status that carries it."""

    status = 500


class BadInput(WaggleError):
    status = 400


class Unauthorized(WaggleError):
    status = 401


class Forbidden(WaggleError):
    status = 403


class NotFound(WaggleError):
    status = 404


class Conflict(WaggleError):
    """The request made sense once, but things have changed since."""

    status = 409


class TooLarge(WaggleError):
    status = 413


class Unavailable(WaggleError):
    """The sidecar or its store cannot be reached."""

    status = 503


def refusal_of(status: int, message: str) -> WaggleError:
    """The error that an HTTP status stands for."""
    return next((kind for kind in WaggleError.__subclasses__() if kind.status == status), WaggleError)(message)
