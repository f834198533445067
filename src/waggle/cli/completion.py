"""Tab completion. Click does the completing, from the commands' declarations and without the sidecar."""

import click

SET_UP = """\
Add the line for your shell to its file:

\b
  ~/.bashrc                   eval "$(waggle completion bash)"
  ~/.zshrc, after compinit    eval "$(waggle completion zsh)"
  ~/.config/fish/config.fish  waggle completion fish | source"""


@click.command(epilog=SET_UP)
@click.argument("shell", required=False, type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str | None) -> None:
    """Print a shell's script for tab completion, or say how to use it."""
    from click.shell_completion import shell_complete

    if shell is None:
        click.echo(context.get_help())
    else:
        shell_complete(context.find_root().command, {}, "waggle", "_WAGGLE_COMPLETE", f"{shell}_source")
