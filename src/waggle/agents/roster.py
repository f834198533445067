"""The executors that config.toml and the persona files describe at this moment."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import get_args

from waggle.agents.endpoint import Endpoint
from waggle.agents.executors import PersonaExecutor, Unusable
from waggle.agents.personas import GENERALIST, Persona, load_personas
from waggle.agents.team import Supplies
from waggle.agents.toolbox import TOOLS
from waggle.config import Config, read_toml
from waggle.executor import Access, Category, Executor, Profile
from waggle.settings import Home

DEFAULT = "default"
STARTUP_S = 2
# A bare model stays well below the personas, so that it never ties with one, and above `memory`.
FIRST_LOCAL_FIT, OTHER_LOCAL_FIT = 0.38, 0.3

NO_MODEL = "Personas and local models need a model; `waggle models` finds one, or add [models.default] to config.toml."


@dataclass(frozen=True)
class Roster:
    home: Home
    supplies: Supplies

    def personas(self) -> dict[str, Persona]:
        return load_personas(self.home.path / "personas", TOOLS)

    def executors(self) -> list[Executor]:
        config = read_toml(self.home.config, Config)
        if not config.models:
            return [Unusable(_profile("persona", "Waggle's own agent", {}, TOOLS, writes=True), NO_MODEL)]
        personas = self.personas()
        return [
            *(self._executor(persona, personas, config) for persona in personas.values()),
            *self._local(personas, config),
        ]

    def absence(self, executor_id: str) -> str | None:
        ours = executor_id.startswith(("persona:", "local:"))
        return NO_MODEL if ours and not read_toml(self.home.config, Config).models else None

    def _executor(self, persona: Persona, personas: Mapping[str, Persona], config: Config) -> Executor:
        executor_id, table = f"persona:{persona.role}", persona.traits.model or _tables(config)[0]
        name = f"{persona.role.capitalize()} persona"
        if persona.problem or table not in config.models:
            missing = f"{name} wants [models.{table}]; add that to config.toml, or change its file."
            return Unusable(_profile(executor_id, name, {}, TOOLS, writes=True), persona.problem or missing)
        endpoint = Endpoint.of(config, table)
        profile = _profile(
            executor_id, name, persona.traits.fit, persona.traits.tools, writes=_writes(persona, endpoint)
        )
        return PersonaExecutor(profile, persona, endpoint, personas, config, self.supplies)

    def _local(self, personas: Mapping[str, Persona], config: Config) -> Iterator[Executor]:
        """The generalist, on each model that the user calls local."""
        persona, seen = personas[GENERALIST], set[str]()
        for endpoint in (Endpoint.of(config, table) for table in _tables(config)):
            model = endpoint.settings.model
            if not endpoint.settings.local or model in seen:
                continue
            fit = dict.fromkeys(get_args(Category), OTHER_LOCAL_FIT if seen else FIRST_LOCAL_FIT)
            profile = _profile(f"local:{model}", model, fit, persona.traits.tools, writes=_writes(persona, endpoint))
            seen.add(model)
            if persona.problem:
                yield Unusable(profile, persona.problem)
            else:
                yield PersonaExecutor(profile, persona, endpoint, personas, config, self.supplies, must_be_local=True)


def _tables(config: Config) -> list[str]:
    """The one that personas use comes first."""
    return sorted(config.models, key=lambda table: table != DEFAULT)


def _writes(persona: Persona, endpoint: Endpoint) -> bool:
    return endpoint.settings.tools and any(TOOLS[name].writes for name in persona.traits.tools)


def _profile(
    executor_id: str, name: str, fit: Mapping[Category, float], tools: Iterable[str], *, writes: bool
) -> Profile:
    access: list[Access] = ["read-only", "workspace-write"] if writes else ["read-only"]
    return Profile(
        id=executor_id, name=name, fit=fit, access=frozenset(access), startup_s=STARTUP_S, tools=tuple(tools)
    )
