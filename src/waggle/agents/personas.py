"""Reads personas: Markdown files whose front matter says what they are for and what they may use."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from waggle.config import Name, Table
from waggle.executor import Category
from waggle.tools import safe_yaml
from waggle.wire import first_problem

PACKAGED = Path(__file__).with_name("roles")
GENERALIST = "general-purpose"
MAX_BYTES = 100_000
NAMED_FIT = 1.0
"""For a category that `fit` lists without a number."""

_FRONT_MATTER = re.compile(r"\s*---[ \t]*(\n.*?)^(?:---|\.\.\.)[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


def _listed(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value or []


def _fits(value: Any) -> Any:
    if not isinstance(value, dict):
        names = _listed(value)
        value = dict.fromkeys(map(str, names), NAMED_FIT) if isinstance(names, list) else value
    return _lowered(value)


def _lowered(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return safe_yaml.unique((str(key).strip().lower(), each) for key, each in value.items())


class FrontMatter(Table):
    name: str | None = None
    """Other tools' agent files have it. The file's name is the one that counts."""
    description: str = ""
    tools: Annotated[tuple[Name, ...], BeforeValidator(_listed)] = ("read_file", "list_files", "search_files", "recall")
    model: Name | None = None
    """A table under [models]."""
    fit: Annotated[dict[Category, Annotated[float, Field(ge=0, le=1)]], BeforeValidator(_fits)] = {}


@dataclass(frozen=True)
class Persona:
    role: str
    traits: FrontMatter = field(default_factory=FrontMatter)
    instructions: str = ""
    problem: str | None = None
    """Why it cannot be used, with the remedy."""


def load_personas(folder: Path, known_tools: Collection[str]) -> dict[str, Persona]:
    """The packaged personas, and those in `folder`, which replace any of the same name."""
    tools = frozenset(known_tools)
    return _packaged(tools) | _in_folder(folder, tools)


@cache
def _packaged(tools: frozenset[str]) -> dict[str, Persona]:
    return _in_folder(PACKAGED, tools)


def _in_folder(folder: Path, tools: frozenset[str]) -> dict[str, Persona]:
    personas = (read_persona(path, tools) for path in sorted(folder.glob("[!.]*.[mM][dD]")))
    return {persona.role: persona for persona in personas}


def read_persona(path: Path, tools: frozenset[str]) -> Persona:
    role = "-".join(path.stem.lower().split())
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise ValueError("it is not a file of at most 100 KB")
        return _parse(role, path.read_text(encoding="utf-8-sig"), tools)
    except ValidationError as error:
        problem = first_problem(error.errors())
    except UnicodeDecodeError:
        problem = "it is not saved as UTF-8"
    except (OSError, ValueError) as error:
        problem = str(error)
    return Persona(role, problem=f"{path} cannot be used ({problem}); correct it or remove it.")


@lru_cache(maxsize=256)
def _parse(role: str, text: str, tools: frozenset[str]) -> Persona:
    if "\0" in text:
        raise ValueError("it is not saved as UTF-8")
    parts = _FRONT_MATTER.match(text)
    if not parts and re.search(r"\A\s*---|^(?i:tools|model)\s*:", text, re.MULTILINE):
        raise ValueError("its front matter must come first, between two lines of ---")
    head, body = parts.groups() if parts else ("", text)
    traits = FrontMatter.model_validate(_lowered(safe_yaml.load(head.expandtabs(4)) or {}))
    if unknown := [name for name in traits.tools if name not in tools]:
        raise ValueError(f"{unknown[0]} is not among the tools: {', '.join(sorted(tools))}")
    if not body.strip():
        raise ValueError("it has no instructions below its front matter")
    return Persona(role, traits, body.strip())
