"""Printing and asking. Text from users and agents is never allowed to steer the terminal."""

import json
import re
import select
import termios
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

import click

from waggle.client.shell import guest, variables
from waggle.errors import WaggleError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _here_or_before(context: click.Context, _: click.Parameter, given: bool) -> bool:
    """`waggle runs --json list` is `waggle runs list --json`."""
    context.meta["json"] = wanted = given or context.meta.get("json", False)
    return wanted


json_option = click.option("--json", "as_json", is_flag=True, callback=_here_or_before, help="Print one JSON value.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def styled(text: object, **style: Any) -> str:
    """One line of anyone's text, safe to print."""
    return click.style(printable(" ".join(str(text).split())), **style)


def dim(text: object) -> str:
    return styled(text, dim=True)


def bold(text: object) -> str:
    return styled(text, bold=True)


def shorten(text: str, width: int) -> str:
    line = " ".join(text[: width * 4].split())
    return printable(line if len(line) <= width else line[: width - 1] + "…")


def indented(text: str, prefix: str = "  ") -> str:
    return "\n".join(prefix + line for line in printable(text).strip("\n").split("\n"))


def when(timestamp: str) -> str:
    """By the user's clock."""
    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M}"


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(click.unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - len(click.unstyle(cell))) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def say(*lines: str) -> None:
    """Tell the person something on stderr, leaving stdout to the data."""
    _print("\n".join(lines), err=True)


def show(data: Any, as_json: bool, describe: Callable[[Any], Iterable[str]]) -> None:
    _print(json.dumps(data) if as_json else "\n".join(describe(data)), err=False)


def _print(text: str, *, err: bool) -> None:
    if variables().get("NO_COLOR") or variables().get("TERM") == "dumb":
        text = click.unstyle(text)
    if visitor := guest.get():
        print(text, file=visitor.stderr if err else visitor.stdout)
    else:
        click.echo(text, err=err)


def has_terminal() -> bool:
    try:
        with open("/dev/tty"):
            return True
    except OSError:
        return False


def ask(question: str, still_open: Callable[[], bool] | None = None) -> str | None:
    """The answer typed at the terminal, even when stdin is a pipe.

    None when there is no terminal, or when `still_open` says that the question has been settled elsewhere.
    """
    try:
        with open("/dev/tty", "w") as screen, open("/dev/tty", errors="replace") as keyboard:
            if still_open:  # It comes unannounced, so what was typed before it is not its answer.
                termios.tcflush(keyboard, termios.TCIFLUSH)
            print(question, end=" ", file=screen, flush=True)
            while still_open and not select.select([keyboard], [], [], 0.5)[0]:
                if not still_open():
                    print(file=screen)
                    return None
            answer = keyboard.readline()
    except OSError:
        return None
    if not answer:
        raise click.Abort
    return answer.strip().lower()


def need_answer(question: str) -> str:
    answer = ask(question)
    if answer is None:
        raise WaggleError("Nothing was done, because there is no terminal to ask; pass --yes to go ahead.")
    return answer


def need_consent(question: str, yes: bool) -> None:
    if not yes and need_answer(f"{question} [y/N]") not in ("y", "yes"):
        raise click.Abort
