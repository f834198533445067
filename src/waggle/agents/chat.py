"""One agent's conversation with its model. Importing it imports pydantic-ai, so that is left to the first run."""

import asyncio
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import AgentRunError, ModelAPIError, ModelHTTPError
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import GenerateToolJsonSchema, ToolDefinition

from waggle.agents.clients import http_client, model_client
from waggle.agents.endpoint import Endpoint
from waggle.agents.failures import Failed, refusal, refuses_tools
from waggle.agents.toolbox.call import Asked, Call
from waggle.agents.waiting import unless_stopped
from waggle.executor import Control, Env, Usage
from waggle.wire import now, one_line


class ToolsRefused(Exception):
    """The server says that this model cannot call tools."""


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[Asked]
    ending: str | None
    model: str | None
    usage: Usage


class Chat:
    def __init__(self, endpoint: Endpoint, env: Env, control: Control, instructions: str, message: str) -> None:
        self._endpoint = endpoint
        self._control = control
        try:
            self._http = http_client(endpoint, env)
        except (OSError, ValueError, ImportError) as error:
            problem = type(error).__name__  # Its text may hold the proxy's password.
            raise Failed(
                "crashed", f"No connection can be made ({problem}); check the proxy and SSL_CERT_FILE."
            ) from None
        self._model = model_client(endpoint, self._http)
        self._runner = asyncio.Runner()
        self._history: list[ModelMessage] = []
        self._unsent: list[ModelRequestPart] = [SystemPromptPart(instructions), UserPromptPart(message)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner:
            self._runner.run(self._http.aclose())

    def tell(self, text: str) -> None:
        self._unsent.append(UserPromptPart(text))

    def answer(self, call: Asked, text: str) -> None:
        self._unsent.append(ToolReturnPart(call.name, text, call.id))

    def reply(self, tools: Sequence[type[Call]]) -> Reply:
        """One request, never repeated."""
        messages, url = [*self._history, ModelRequest(self._unsent)], self._endpoint.url
        try:
            response = self._runner.run(unless_stopped(self._stream(messages, tools), self._control.stop))
        except ModelHTTPError as error:
            if tools and not self._history and refuses_tools(error.status_code, error.body):
                raise ToolsRefused from None
            raise refusal(self._endpoint, error.status_code, error.body, error.retry_after, now()) from None
        except ModelAPIError as error:
            cause = one_line(error.message, 1000).rstrip(".")
            raise Failed("provider", f"The request to {url} failed ({cause}); check the server.") from None
        except (AgentRunError, ValueError, LookupError, TypeError, AttributeError) as error:
            cause = one_line(str(error), 300).rstrip(".")
            raise Failed("bad_output", f"The reply from {url} cannot be read ({cause}); check base_url.") from None
        self._history, self._unsent = [*messages, response], []
        return Reply(
            text=(response.text or "").strip(),
            calls=[Asked(call.tool_call_id, call.tool_name, call.args_as_dict()) for call in response.tool_calls],
            ending=response.finish_reason,
            model=response.model_name,
            usage=Usage(input_tokens=response.usage.input_tokens, output_tokens=response.usage.output_tokens),
        )

    async def _stream(self, messages: Sequence[ModelMessage], tools: Sequence[type[Call]]) -> ModelResponse:
        max_tokens = self._endpoint.settings.max_tokens
        async with model_request_stream(
            self._model,
            messages,
            model_settings=ModelSettings(max_tokens=max_tokens) if max_tokens else None,
            model_request_parameters=ModelRequestParameters(function_tools=list(map(_definition, tools))),
            instrument=False,
        ) as stream:
            async for _ in stream:
                self._control.pulse()
            return stream.get()


def _definition(tool: type[Call]) -> ToolDefinition:
    schema = tool.model_json_schema(schema_generator=GenerateToolJsonSchema)
    del schema["title"], schema["description"]
    description = " ".join(inspect.cleandoc(tool.__doc__ or "").split())
    return ToolDefinition(name=tool.tool_name(), description=description, parameters_json_schema=schema, strict=False)
