"""How a command-line agent is driven. An adapter turns bytes into events; `waggle.runs` owns the process."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from waggle.executor import Env, Event, Failure, Job, Outcome, Probe


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    env: Env
    stdin: bytes
    """Written to the tool, whose input is then closed."""


class Reader(Protocol):
    """Follows the output of one run."""

    def feed(self, line: bytes) -> Iterable[Event | Failure]:
        """Translate one line of stdout, whatever it holds. A `Failure` means that the run must be ended now."""

    def finish(self, exit_code: int, stderr: str) -> Outcome:
        """Judge the run, given the end of its stderr. Called once, also after the run was ended early."""


@runtime_checkable
class HeadlessTool(Probe, Protocol):
    @property
    def credential_variables(self) -> frozenset[str]:
        """The variables that hold its vendor's keys. Other tools' runs do not get them."""

    def command(self, job: Job, scratch: Path, foreign: frozenset[str]) -> Command:
        """How to start `job`. `scratch` is a private folder that lasts as long as the run.

        The variables named in `foreign` stay out of the environment, unless the tool's own billing route uses one.
        """

    def reader(self, job: Job) -> Reader: ...
