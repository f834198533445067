"""Catches a rule or a question about a destination that is not the one that the person has in mind."""

from waggle.cli.executors import probe_executors
from waggle.cli.terminal import say, styled
from waggle.client import Client
from waggle.errors import BadInput


def destinations_in_use(client: Client) -> dict[str, str]:
    """By executor, for those that are set up."""
    try:
        return {each["id"]: each["destination"] for each in probe_executors(client)["executors"] if each["installed"]}
    except BadInput:  # A mistake in config.toml must not keep a destination from being denied.
        return {}


def check_not_an_executor(name: str, in_use: dict[str, str]) -> None:
    if name in in_use and name not in in_use.values():
        raise BadInput(f"{name} is a tool, not a destination; it sends to {in_use[name]}, so name that instead.")


def warn_if_unused(name: str, in_use: dict[str, str]) -> None:
    """A slip of the finger, or a gateway in front of the vendor, would otherwise pass for protection."""
    if name not in in_use.values():
        others = ", ".join(f"{executor} to {place}" for executor, place in in_use.items() if place != "local")
        instead = f" They send: {others}." if others else ""
        say(styled(f"None of your executors sends to {name}.{instead}", fg="yellow"))
