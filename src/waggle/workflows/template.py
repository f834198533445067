"""A workflow as its author writes it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from waggle.config import ANY_CASE
from waggle.errors import BadInput
from waggle.executor import Access
from waggle.tools.safe_yaml import unique
from waggle.wire import Model, first_problem, one_line
from waggle.workflows.reading import read_data

MAX_STEPS = 50
MAX_FILLED_CHARS = 2_000_000
STEP_FIELDS = {"access", "verify", "tools", "max_turns"}
"""What a step and a request call by the same name."""
_PLACEHOLDER = re.compile(r"\{\{ *([\w-]+) *\}\}")

Aggregation = Literal["concatenate", "last", "synthesize"]


def _listed(value: Any) -> Any:
    return [part for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _required(value: Any) -> Any:
    return {str(name): None for name in value} if isinstance(value, list) else value


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")
]
Default = Annotated[str, StringConstraints(max_length=MAX_FILLED_CHARS)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed), Field(max_length=100)]


class _Written(Model):
    """A misspelt key is an error, but `dependsOn`, `depends_on` and `Depends-On` are one key."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, data: Any) -> Any:
        if isinstance(data, cls):
            return data
        if not isinstance(data, dict):
            raise ValueError("expected keys with values")
        known = {name.replace("_", ""): field.alias for name, field in cls.model_fields.items()}
        given = unique((known.get(re.sub(r"[-_ ]", "", str(key)).lower(), str(key)), data[key]) for key in data)
        return {key: value for key, value in given.items() if value is not None}


class Step(_Written):
    name: Name
    task: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    role: Annotated[Name, ANY_CASE] | None = None
    executor: Name | None = None
    tools: Names | None = None
    depends_on: Names = ()
    context_from: Names = ()
    max_turns: Annotated[int, Field(ge=1, le=1000)] | None = None
    access: Annotated[Access, ANY_CASE] = "read-only"
    verify: Annotated[str, StringConstraints(min_length=1, max_length=2000, pattern=r"^[^\x00]*$")] | None = None


class Template(_Written):
    name: Name
    description: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)] = ""
    aggregation: Annotated[Aggregation, ANY_CASE] = "concatenate"
    inputs: Annotated[dict[Name, Default | None], BeforeValidator(_required)] = {}
    """Each with its default. One without must be given."""
    steps: Annotated[list[Step], Field(min_length=1, max_length=MAX_STEPS)]

    def filled(self, given: Mapping[str, str]) -> Self:
        """With every `{{input}}` replaced, once. Braces around any other name are the task's own text."""
        if unknown := [name for name in given if name not in self.inputs]:
            known = f"it takes {', '.join(self.inputs)}" if self.inputs else "leave it out"
            raise BadInput(f"The workflow has no input {one_line(unknown[0], 100)!r}; {known}.")
        values = {name: value for name, value in {**self.inputs, **given}.items() if value is not None}
        if missing := [name for name in self.inputs if name not in values]:
            raise BadInput(f"The workflow needs input; pass {' '.join(f'--input {name}=VALUE' for name in missing)}.")
        used = [name for step in self.steps for name in _PLACEHOLDER.findall(step.task)]
        if unused := [name for name in self.inputs if name not in used]:
            raise BadInput(f"No task uses the input {unused[0]!r}; write {{{{{unused[0]}}}}} in one, or remove it.")
        if sum(len(values.get(name, "")) for name in used) > MAX_FILLED_CHARS:
            raise BadInput("With their inputs the tasks are too long; name a file in the input instead of its text.")
        steps = [
            step.model_copy(update={"task": _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), step.task)})
            for step in self.steps
        ]
        return self.model_copy(update={"steps": steps})


def parse(text: str, label: str) -> Template:
    """`label` is what the user calls the file."""
    try:
        return Template.model_validate(read_data(text))
    except ValidationError as error:
        problem = _placed(error)
    except ValueError as error:
        problem = str(error)
    raise BadInput(f"{label} is not a usable workflow ({one_line(problem, 300)}); correct it.")


def _placed(error: ValidationError) -> str:
    """People count steps from one. A misspelt key comes first, as it explains the one that is then missing."""
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    problem["msg"] = problem["msg"].removeprefix("Value error, ")
    match problem["loc"]:
        case ("steps", int(index), *inner):
            return f"step {index + 1}, {first_problem([{**problem, 'loc': inner}])}"
    return first_problem([problem])
