"""What a tool is."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_snake

from waggle.agents.team import Agent

MAX_OUTPUT_CHARS = 24_000


@dataclass(frozen=True)
class Asked:
    """A call as the model made it."""

    id: str
    name: str
    arguments: dict[str, Any]


class Call(BaseModel):
    """A subclass is a tool: its name, its docstring and its fields are what the model reads."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    writes: ClassVar[bool] = False
    """Whether it is only for tasks with write access."""
    alongside: ClassVar[bool] = False
    """Whether several of its calls may run at once."""

    @abstractmethod
    def run(self, agent: Agent) -> str:
        """What the model is told; it is redacted and cut short afterwards. A `WaggleError` is told as a refusal."""

    @classmethod
    def tool_name(cls) -> str:
        return to_snake(cls.__name__)

    @classmethod
    def suits(cls, agent: Agent) -> bool:
        """Whether an agent that has it on its allow-list may use it now."""
        return not cls.writes or agent.team.reach.writable is not None

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in arguments.items() if value is not None}
