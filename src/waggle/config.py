"""The user's `config.toml`, read afresh whenever it is needed so that an edit takes effect at once."""

import math
import re
import stat
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from waggle.errors import BadInput
from waggle.wire import first_problem

MAX_FILE_BYTES = 1_000_000
MAX_TOML_MARKS = 50_000
MAX_KEY_PARTS = 32
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}""")

Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, pattern=r"^[^\x00]*$")]
ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Table(BaseModel):
    """A misspelt key is an error: ignoring it would leave a rule that the user believes in unenforced."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Routing(Table):
    prefer: Name | None = None


class Runs(Table):
    timeout_seconds: float = Field(default=1800, gt=0, le=7 * 86400)
    stall_seconds: float = Field(default=600, gt=0)
    """With no progress for this long a run is ended. It is warned of at a fifth of that."""
    approval_seconds: float = Field(default=300, gt=0)
    unanswered_approvals: Annotated[Literal["deny", "hold"], ANY_CASE] = "deny"
    at_once: int = Field(default=4, ge=1, le=100)
    notify: bool = True


class Retention(Table):
    """`inf` keeps a thing for ever."""

    run_log_days: float = Field(default=90, gt=0)
    receipt_text_days: float = Field(default=365, gt=0)
    conversation_days: float = Field(default=math.inf, gt=0)


class Search(Table):
    model: str = "Xenova/all-MiniLM-L6-v2"


class ModelSettings(Table):
    provider: Annotated[Literal["openai", "anthropic"], ANY_CASE] = "openai"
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
    retention: Retention = Retention()
    search: Search = Search()
    destinations: dict[Name, Name] = {}
    models: dict[Name, ModelSettings] = {}
    agents: Agents = Agents()


def read_toml[Schema: Table](path: Path, schema: type[Schema]) -> Schema:
    """The settings in `path`, or the defaults if there is no such file."""
    try:
        return schema.model_validate(_lower_keys(parse_toml(read_file(path, MAX_FILE_BYTES).decode("utf-8-sig"))))
    except FileNotFoundError:
        return schema()
    except ValidationError as error:
        problem = first_problem(error.errors())
    except UnicodeDecodeError:
        problem = "it is not saved as UTF-8"
    except RecursionError:
        problem = "it is nested too deeply"
    except (OSError, ValueError) as error:
        problem = str(error)
    raise BadInput(f"{path} cannot be used ({problem}); correct it or remove it.")


def read_file(path: Path, max_bytes: int) -> bytes:
    """A repository can make its file a link to a terminal or a pipe, which would be waited on for ever."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not a regular file")
    if status.st_size > max_bytes:
        raise ValueError(f"it is over {max_bytes / 1e6:g} MB")
    return path.read_bytes()


def parse_toml(text: str) -> dict[str, Any]:
    """tomllib takes a kilobyte for each table, and time with the square of a dotted key's parts."""
    if sum(map(text.count, ".,=[")) > MAX_TOML_MARKS:
        raise ValueError(f"it holds over {MAX_TOML_MARKS:,} keys and values")
    if _LONG_KEY.search(text):
        raise ValueError(f"a key has over {MAX_KEY_PARTS} dotted parts")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{error}{pasted_space(text)}") from None


def pasted_space(text: str) -> str:
    """To end a syntax error with. Text copied from a web page has such spaces, and no editor shows them."""
    before, space, _ = text.partition("\xa0")
    line = before.count("\n") + 1
    return f"; line {line} has a no-break space" if space else ""


def _lower_keys(table: Any) -> Any:
    if not isinstance(table, dict):
        return list(map(_lower_keys, table)) if isinstance(table, list) else table
    lowered = {key.lower(): _lower_keys(value) for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError("two keys differ only in letter case")
    return lowered
