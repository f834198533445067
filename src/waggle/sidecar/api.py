"""FastAPI as the sidecar and the hub both want it."""

import warnings

from fastapi import FastAPI, Request, Response
from pydantic.warnings import UnsupportedFieldAttributeWarning

from waggle import __version__
from waggle.sidecar.bodies import Bodies
from waggle.sidecar.explanations import EXPECTED, explain


class Api(FastAPI):
    def __init__(self, title: str, max_body_bytes: int) -> None:
        super().__init__(
            title=title,
            version=__version__,
            docs_url=None,
            redoc_url=None,
            strict_content_type=False,  # The bearer token already stops forged requests.
            telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
            exception_handlers=dict.fromkeys((*EXPECTED, Exception), _explain),
        )
        # FastAPI silences this one of its own making, but not for a schema that is built on first use.
        warnings.simplefilter("ignore", UnsupportedFieldAttributeWarning)
        self.add_middleware(Bodies, max_body_bytes)


async def _explain(_: Request, error: Exception) -> Response:
    return explain(error)
