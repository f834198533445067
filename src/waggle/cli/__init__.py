"""The `waggle` command: a thin client of the sidecar. Only the module of the command in use is imported."""

from importlib import import_module
from typing import Any

import click

from waggle import __version__
from waggle.errors import WaggleError

SECTIONS = {
    "Tasks": {
        "run": "tasks",
        "propose": "tasks",
        "proposals": "tasks",
        "runs": "runs",
        "approvals": "approvals",
        "handoff": "handoff",
        "setup": "changes",
        "executors": "executors",
        "stats": "stats",
        "models": "models",
        "workflow": "workflow",
        "schedule": "schedule",
        "auto": "auto",
    },
    "Memory": {
        "remember": "memory",
        "recall": "memory",
        "forget": "memory",
        "notes": "notes",
        "import": "importing",
        "review": "review",
        "export": "exporting",
        "backup": "upkeep",
        "restore": "upkeep",
        "purge": "upkeep",
    },
    "Tools": {
        "tools": "tools",
        "hooks": "hooks",
        "mcp": "mcp",
        "launch": "tools",
        "feed": "feed",
        "skills": "skills",
        "link": "skills",
    },
    "Privacy": {"policy": "privacy", "receipts": "receipts"},
    "Teams": {"team": "team", "hub": "hub"},
    "Sidecar": {
        "up": "up",
        "open": "up",
        "down": "sidecar",
        "status": "sidecar",
        "doctor": "doctor",
        "token": "sidecar",
        "serve": "sidecar",
    },
    "Installation": {"completion": "completion", "service": "service", "uninstall": "uninstall"},
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Waggle(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        members = vars(import_module(f"waggle.cli.{MODULES[cmd_name]}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:<10}", command.get_short_help_str(65)) for command in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WaggleError as error:
            from waggle.cli.terminal import printable

            raise click.ClickException(printable(str(error))) from None
        except click.NoSuchOption as error:
            if " " not in error.option_name:
                raise
            raise click.UsageError("Text that starts with a dash must come last, after `--`.", error.ctx) from None


@click.group(cls=Waggle, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="waggle")
def main() -> None:
    """One memory and one control plane for the AI agents you already own."""
