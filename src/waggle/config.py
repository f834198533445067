"""The user's `config.toml`, read afresh whenever it is needed so that an edit takes effect at once."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from waggle.errors import BadInput
from waggle.wire import first_problem

MAX_FILE_BYTES = 1_000_000

Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]


class Table(BaseModel):
    """A misspelt key is an error: ignoring it would leave a rule that the user believes in unenforced."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Routing(Table):
    prefer: Name | None = None


class Runs(Table):
    timeout_seconds: float = Field(default=1800, gt=0, le=7 * 86400)
    stall_seconds: float = Field(default=600, gt=0)
    """With no progress for this long a run is ended. It is warned of at a fifth of that."""
    approval_seconds: float = Field(default=300, gt=0)
    unanswered_approvals: Literal["deny", "hold"] = "deny"
    at_once: int = Field(default=4, ge=1, le=100)
    notify: bool = True


class Search(Table):
    model: str = "Xenova/all-MiniLM-L6-v2"


class ModelSettings(Table):
    provider: Literal["openai", "anthropic"] = "openai"
    """The protocol that the server speaks."""
    base_url: Annotated[str, StringConstraints(strip_whitespace=True)] | None = None
    model: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[!-~]{1,200}$")]
    local: bool = False
    """The user's word that nothing sent to this server leaves the machine."""
    api_key_env: Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")] | None = None
    tools: bool = True
    """Whether the model can call tools."""
    max_tokens: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _names_its_server(self) -> Self:
        if not self.base_url and "provider" not in self.model_fields_set:
            raise ValueError('give a base_url, or provider = "anthropic" or "openai"')
        if self.base_url and not re.fullmatch(r"(?i)https?://[^\s@?#\\]+", self.base_url):
            raise ValueError("base_url must look like http://127.0.0.1:11434/v1, with no password or query")
        return self


class Agents(Table):
    max_turns: int = Field(default=50, ge=1)
    """Model requests of one agent."""
    max_requests: int = Field(default=200, ge=1)
    """Model requests of one run, with all of its sub-agents."""
    max_depth: int = Field(default=2, ge=0, le=5)
    max_descendants: int = Field(default=8, ge=0, le=50)
    shell_seconds: float = Field(default=300, gt=0)
    fetch_allow: tuple[Annotated[Name, StringConstraints(pattern=r"^(\*\.)?[\w.-]+$")], ...] = ()
    """Hosts whose pages are fetched without asking. `*.example.com` stands for its subdomains."""


class Config(Table):
    routing: Routing = Routing()
    runs: Runs = Runs()
    search: Search = Search()
    destinations: dict[Name, Name] = {}
    models: dict[Name, ModelSettings] = {}
    agents: Agents = Agents()


Schema = TypeVar("Schema", bound=Table)


def read_toml(path: Path, schema: type[Schema]) -> Schema:
    """The settings in `path`, or the defaults if there is no such file."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError("it is over 1 MB")
        return schema.model_validate(_lower_keys(tomllib.loads(data.decode("utf-8-sig"))))
    except FileNotFoundError:
        return schema()
    except ValidationError as error:
        problem = first_problem(error.errors())
    except UnicodeDecodeError:
        problem = "it is not saved as UTF-8"
    except (OSError, ValueError, RecursionError) as error:
        problem = str(error)
    raise BadInput(f"{path} cannot be used ({problem}); correct it or remove it.")


def _lower_keys(table: Any) -> Any:
    if not isinstance(table, dict):
        return list(map(_lower_keys, table)) if isinstance(table, list) else table
    lowered = {key.lower(): _lower_keys(value) for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError("two keys differ only in letter case")
    return lowered
