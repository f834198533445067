"""What the protocol leaves to each agent."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from waggle.executor import Failure, Usage
from waggle.tools.config_files import Table, text_at
from waggle.tools.probing import Program
from waggle.tools.providers import refused
from waggle.tools.reading import Failures


def _by_message(failures: Failures, error: Table, scratch: Path) -> Failure:
    return refused(failures, None, text_at(error, "message") or "")


@dataclass(frozen=True)
class Agent:
    program: Program
    explain: Callable[[Failures, Table, Path], Failure] = _by_message
    """What the error that answers a prompt means, given the scratch folder. ACP has a code only for a login."""
    usage: Callable[[Path], Usage | None] = lambda _: None
    """The run's tokens, from the scratch folder, for an agent that reports less than all of them."""
    protected: tuple[str, ...] = ()
    """Names of files and folders from which it loads code, and which it therefore may not edit. In lower case."""
