"""Shows the configured models, and adds one to config.toml."""

import re
from urllib.parse import urlsplit

from pydantic import Field, ValidationError

from waggle.agents.endpoint import Endpoint
from waggle.agents.servers import Offer
from waggle.config import Config, ModelSettings, read_toml
from waggle.errors import BadInput, Conflict
from waggle.executor import Env, Readiness
from waggle.settings import Home
from waggle.tools.editing.change import Change, write_all
from waggle.tools.editing.document import Document
from waggle.tools.editing.draft import read
from waggle.tools.editing.toml_format import Toml
from waggle.tools.routes import Address
from waggle.wire import Model, first_problem


class Configured(Readiness):
    name: str
    base_url: str

    def serves(self, offer: Offer) -> bool:
        ours, theirs = urlsplit(self.base_url).netloc, urlsplit(offer.base_url).netloc
        same_model = self.model in (offer.model, offer.model.removesuffix(":latest"))
        return same_model and ours.replace("localhost", "127.0.0.1") == theirs


class Addition(Model):
    base_url: str
    model: str
    local: bool = False
    name: str | None = Field(default=None, pattern=r"^[a-z0-9_-]{1,60}$")
    """Of its table: `default` for the first model, else after the model."""


def configured_models(config: Config, env: Env) -> list[Configured]:
    models = []
    for endpoint in (Endpoint.of(config, name) for name in config.models):
        found = endpoint.readiness(env)
        named = {"destination": Address(found.destination, found.endpoint).named("", config.destinations)}
        models.append(Configured(**dict(found) | named, name=endpoint.name, base_url=endpoint.url))
    return models


def add_model(home: Home, addition: Addition) -> str:
    taken = read_toml(home.config, Config).models
    name = addition.name or (re.sub(r"[^a-z0-9_]+", "-", addition.model.lower()).strip("-") if taken else "default")
    if name in taken or not name:
        raise Conflict(f"config.toml already has [models.{name}]; choose another with --name.")
    table = addition.model_dump(by_alias=False, exclude={"name"})
    try:
        ModelSettings.model_validate(table)
    except ValidationError as error:
        raise BadInput(f"That model cannot be added ({first_problem(error.errors())}).") from None
    before = read(home.config)
    document = Document(home.config, Toml(), before)
    models = next((key for key in document.data if key.lower() == "models"), "models")
    document.set((models, name), table)
    write_all([Change(home.config, before, document.content)])
    return name
