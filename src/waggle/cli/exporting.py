"""Exporting memory."""

import codecs
import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from waggle.cli.terminal import json_option, printable, say, show, styled
from waggle.client import Client
from waggle.errors import BadInput

OPENINGS = (b'{"waggleExport"', b'{"frames": [\n{"waggleExport"', b"# Waggle export")
"""Stricter than importing, which also finds an export that was pasted into a file of the user's own."""


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "markdown"], case_sensitive=False),
    help="Default: markdown for a FILE that ends in .md, else jsonl.",
)
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="It replaces only an earlier export.",
)
@click.option("--all", "everywhere", is_flag=True, help="Every workspace, not only this one.")
@json_option
def export(form: str | None, output: Path | None, everywhere: bool, as_json: bool) -> None:
    """Write out this workspace's memory; `waggle import` reads it back.

    Private and superseded frames are in it too. The repository's own docs and commits are not.
    """
    output = None if output == Path("-") else output
    form = form or ("markdown" if output and output.suffix.lower() in (".md", ".markdown") else "jsonl")
    if as_json and not output and form == "markdown":
        raise click.UsageError("Markdown is not JSON; add --output, or leave --json out.")
    if output and _holds_something_else(output):
        raise BadInput(f"{output} is not an earlier export, so it is not replaced; name another file.")
    client = Client()
    pieces = client.download(
        "/api/memory/export", format=form, workspaceId=None if everywhere else client.workspace["id"]
    )
    if output is None:
        _print(_as_one_value(pieces) if as_json else pieces)
        return
    written = {"path": str(output.absolute()), "bytes": _save(pieces, output)}
    if as_json:
        show(written, True, lambda _: ())
    else:
        say(f"Exported to {styled(written['path'])}.")


def _holds_something_else(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    with contextlib.suppress(OSError), path.open("rb") as file:
        start = file.read(100).removeprefix(codecs.BOM_UTF8)
        return bool(start) and not start.startswith(OPENINGS)
    return True


def _print(pieces: Iterable[bytes]) -> None:
    if sys.stdout.isatty():
        sys.stdout.writelines(map(printable, codecs.iterdecode(pieces, "utf-8")))
    else:
        sys.stdout.buffer.writelines(pieces)
    sys.stdout.flush()


def _as_one_value(pieces: Iterable[bytes]) -> Iterator[bytes]:
    opening, separator, rest = b'{"frames": [', b"\n", b""
    for piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            yield opening + separator + line
            opening, separator = b"", b",\n"
    yield opening + b"\n]}\n"


def _save(pieces: Iterable[bytes], path: Path) -> int:
    """An earlier export stays until this one is whole. A pipe or a device is written to, never replaced."""
    import tempfile

    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:
                return sum(map(stream.write, pieces))
        target = Path(os.path.realpath(path))
        descriptor, draft = tempfile.mkstemp(prefix=".waggle-", dir=target.parent)
        try:
            with open(descriptor, "wb") as file:
                size = sum(map(file.write, pieces))
            os.replace(draft, target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot write {path} ({error.strerror}); choose another place.") from None
    return size
