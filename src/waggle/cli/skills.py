"""Skills that agents have shared."""

import click

from waggle.cli.terminal import bold, dim, json_option, printable, say, show, styled, table
from waggle.client import Client, Json, segment


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def skills(context: click.Context, as_json: bool) -> None:
    """Review the skills that agents have shared."""
    if context.invoked_subcommand is None:
        client = Client()
        show(client.get(client.workspace_path("skills")), as_json, _describe_skills)


@skills.command("show")
@click.argument("skill_id", metavar="ID")
@json_option
def show_skill(skill_id: str, as_json: bool) -> None:
    """Print a skill."""
    skill = Client().get(f"/api/skills/{segment(skill_id)}")
    show(skill, as_json, lambda _: ["  ".join(_row(skill)), "", printable(skill["text"])])


@skills.command()
@click.argument("skill_id", metavar="ID")
def discard(skill_id: str) -> None:
    """Throw a skill away."""
    say(f"Discarded {styled(Client().call('DELETE', f'/api/skills/{segment(skill_id)}')['name'])}.")


def _row(skill: Json) -> list[str]:
    return [bold(skill["id"][:8]), styled(skill["name"]), skill["status"], dim(f"from {skill['sharedBy']}")]


def _describe_skills(data: Json) -> list[str]:
    return table([_row(skill) for skill in data["skills"]]) or ["No skill has been shared here."]
