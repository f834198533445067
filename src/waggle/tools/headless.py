"""How a command-line agent is driven. An adapter turns bytes into events; `waggle.runs` owns the process."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from waggle.executor import Env, Event, Failure, Job, Outcome, Probe, Question


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    env: Env
    stdin: bytes
    converses: bool = False
    """Whether its input stays open after `stdin` is written, until the reader says that the job is `Concluded`."""


@dataclass(frozen=True)
class Send:
    """More for the tool's input."""

    data: bytes


@dataclass(frozen=True)
class Ask:
    """A question for the user, with what to send the tool for each answer."""

    question: Question
    allow: bytes
    deny: bytes


@dataclass(frozen=True)
class Withdraw:
    question_id: str


@dataclass(frozen=True)
class Pulse:
    """Real progress with nothing to show yet."""


@dataclass(frozen=True)
class Concluded:
    """The tool has given its last word. Its input is closed, and if it then hangs it is ended and counts as exit 0."""


Reading = Event | Failure | Send | Ask | Withdraw | Pulse | Concluded


class Reader(Protocol):
    """Follows the output of one run."""

    def feed(self, line: bytes) -> Iterable[Reading]:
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

    def reader(self, job: Job, scratch: Path) -> Reader: ...
