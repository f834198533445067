"""The models that personas and local executors use."""

from collections.abc import Iterator
from shlex import quote

import click

from waggle.cli.terminal import ask, bold, dim, json_option, need_consent, say, show, styled, table, yes_option
from waggle.client import Client, Json, environment
from waggle.errors import BadInput, NotFound

NONE_FOUND = "Start Ollama, LM Studio or llama.cpp, or add [models.default] to config.toml."


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def models(context: click.Context, as_json: bool) -> None:
    """List the models for personas, and find local ones."""
    if context.invoked_subcommand is None:
        show(probe_models(Client()), as_json, _describe)


@models.command()
@click.argument("model", required=False)
@click.option("--name", help="Of its table in config.toml. Personas use `default`.")
@click.option("--not-local", is_flag=True, help="The server passes requests on, so keep private work from it.")
@yes_option
@json_option
def add(model: str | None, name: str | None, not_local: bool, yes: bool, as_json: bool) -> None:
    """Add a model that `waggle models` found to config.toml."""
    client = Client()
    offer = _chosen(probe_models(client)["discovered"], model)
    local = not (not_local or offer["cloud"])
    need_consent(_question(offer, local), yes)
    show(_add(client, offer, local, name), as_json, _describe_addition)


def probe_models(client: Client) -> Json:
    return client.post("/api/models/probe", {"env": environment()})


def describe_offer(offer: Json) -> str:
    where = "in Ollama's cloud" if offer["cloud"] else f"at {offer['baseUrl']}"
    return f"{offer['server']} has {offer['model']} {where}; `waggle models add {quote(offer['model'])}` uses it."


def offer_model(client: Client, yes: bool) -> None:
    """At set-up. Calling a model local takes the user's own word, so it is never a side effect of --yes."""
    found = probe_models(client)
    offer = next((each for each in found["discovered"] if not each["cloud"]), None)
    if not offer or found["models"]:
        return
    if not yes and ask(f"{_question(offer, local=True)} [y/N]") in ("y", "yes"):
        say(*_describe_addition(_add(client, offer, local=True)))
    else:
        say(styled(describe_offer(offer)))


def _chosen(offers: list[Json], model: str | None) -> Json:
    if not offers:
        raise NotFound(f"No new model was found on this machine. {NONE_FOUND}")
    matching = [each for each in offers if model in (None, each["model"], each["model"].removesuffix(":latest"))]
    if not matching or (model is None and len(matching) > 1):
        raise BadInput(f"Name one of the models that were found: {', '.join(each['model'] for each in offers)}.")
    return matching[0]


def _question(offer: Json, local: bool) -> str:
    use = f"Use {bold(offer['model'])} of {offer['server']} ({offer['baseUrl']}) for Waggle's own agents"
    return f"{use}, private tasks included?\nSay yes only if it runs on this machine." if local else f"{use}?"


def _add(client: Client, offer: Json, local: bool, name: str | None = None) -> Json:
    addition = {"baseUrl": offer["baseUrl"], "model": offer["model"], "local": local, "name": name and name.lower()}
    return client.post("/api/models", addition)


def _describe_addition(added: Json) -> list[str]:
    return [styled(f"Added [models.{added['name']}] to {added['path']}; `waggle executors` shows who uses it.")]


def _describe(found: Json) -> Iterator[str]:
    yield from table([_row(model) for model in found["models"]])
    yield from (styled(describe_offer(offer)) for offer in found["discovered"])
    if not (found["models"] or found["discovered"]):
        yield f"No model is configured. {NONE_FOUND}"


def _row(model: Json) -> list[str]:
    mark = styled("✗", fg="yellow") if model["remedy"] else styled("✓", fg="green")
    state = model["remedy"] or " ".join([f"destination {model['destination']}", *model["notices"]])
    return [mark, bold(model["name"]), styled(model["model"]), dim(model["baseUrl"]), styled(state)]
