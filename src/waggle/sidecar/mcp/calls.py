"""What an MCP tool is."""

import inspect
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from pydantic import ConfigDict
from pydantic.alias_generators import to_snake
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, SkipJsonSchema
from pydantic_core import core_schema

from waggle.jsonrpc import Json
from waggle.sidecar.mcp.visitors import Agent
from waggle.sidecar.pace import Cost
from waggle.sidecar.services import Services
from waggle.wire import Model


class Call(Model):
    """A subclass is a tool: its name, its docstring and its fields are what the model reads."""

    model_config = ConfigDict(extra="forbid")

    read_only: ClassVar[bool] = False
    project: SkipJsonSchema[str | None] = None

    @abstractmethod
    def run(self, agent: Agent, services: Services) -> str:
        """What the model is told. Stored text must come through the gate."""

    def cost(self) -> Cost:
        """What it adds to the store."""
        return {}

    @classmethod
    def name(cls) -> str:
        return to_snake(cls.__name__)

    @classmethod
    def listing(cls, projects: Sequence[str]) -> Json:
        schema = cls.model_json_schema(schema_generator=_PlainSchema)
        del schema["title"], schema["description"]
        if len(projects) > 1:
            schema["properties"]["project"] = {"type": "string", "enum": projects, "description": "Which project."}
            schema["required"] = [*schema.get("required", ()), "project"]
        return {
            "name": cls.name(),
            "description": " ".join(inspect.cleandoc(cls.__doc__ or "").split()),
            "inputSchema": schema,
            "annotations": {"readOnlyHint": cls.read_only, "destructiveHint": False, "openWorldHint": False},
        }


class _PlainSchema(GenerateJsonSchema):
    """Every session pays for these tokens, and some models' APIs refuse a `null` type."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return super().default_schema(schema) if schema.get("default") else self.generate_inner(schema["schema"])
