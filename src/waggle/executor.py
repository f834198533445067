"""What Waggle knows of anything that can take a task: its profile, its state, its events and its outcome."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from threading import Event as Flag
from typing import Literal, Protocol

from waggle.wire import Model

Env = Mapping[str, str]
Access = Literal["read-only", "workspace-write"]
Category = Literal["coding", "review", "writing", "research", "analysis", "ops", "planning", "general"]
AuthClass = Literal["subscription", "api_key", "gateway", "cloud_provider", "none", "unknown"]
FailureKind = Literal[
    "rate_limited",
    "quota",
    "auth",
    "provider",
    "timeout",
    "stalled",
    "bad_output",
    "unsupported_version",
    "crashed",
]

LOCAL = "local"
UNKNOWN = "unknown"
TEAM = "team"


@dataclass(frozen=True)
class Profile:
    """What is true of an executor on every machine."""

    id: str
    name: str
    fit: Mapping[Category, float]
    """How well it suits each kind of task, from 0 to 1."""
    access: frozenset[Access]
    """The access modes that it can be held to."""
    startup_s: float
    headless: bool = True
    questions_only: bool = False
    resumes: bool = False
    """Whether it can go on with an earlier session."""
    streams: bool = True
    """Whether it shows signs of life while it works. If not, only its deadline judges it."""
    tools: tuple[str, ...] | None = None
    """The names from which `Job.tools` may choose. None if it honours neither that nor `Job.max_turns`."""


class Mode(Model):
    """One access mode of an executor, on this machine."""

    refusal: str | None = None
    """Why it cannot be enforced here, with the remedy. That rules the executor out."""
    switched_off: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


class Readiness(Model):
    """What an executor would do if it were started with one particular environment."""

    installed: bool
    healthy: bool = False
    authenticated: bool | None = None
    """None when the tool cannot tell before a run."""
    path: str | None = None
    version: str | None = None
    supported: bool = True
    """False for a version older than the adapter's range. A newer one runs, with a notice."""
    auth_class: AuthClass = "unknown"
    billing_route: str = ""
    """Who pays, in words that change whenever the payer does, such as `ANTHROPIC_API_KEY`. Never a credential."""
    destination: str = UNKNOWN
    """`anthropic`, `openai`, a host name or `unknown`, by the endpoint that is really configured."""
    endpoint: str | None = None
    """The host, with its port if it has one, of an endpoint that is not the vendor's own."""
    model: str | None = None
    remedy: str | None = None
    """When it cannot run: a sentence with the cause and the step that would enable it."""
    switched_off: tuple[str, ...] = ()
    """What the bare tool has and a supervised run does not."""
    notices: tuple[str, ...] = ()
    modes: dict[Access, Mode] = {}
    """What differs from one access mode to another."""


@dataclass(frozen=True)
class Job:
    """One confirmed task, ready to start."""

    run_id: str
    workspace_id: str
    task: str
    message: str
    """The exact text to send: brief, instructions, attachment and task."""
    cwd: Path
    env: Env
    access: Access
    model: str | None
    readiness: Readiness
    hidden: tuple[Path, ...]
    """Folders that the agent must not read."""
    writable: Path | None = None
    """With write access, the one folder that it may change: a worktree at or above `cwd`, less its `.git`."""
    session_id: str | None = None
    """An earlier session to go on with, under this job's restrictions."""
    tools: tuple[str, ...] | None = None
    """The only tools that it may use, among those that it has anyway."""
    max_turns: int | None = None


class Usage(Model):
    """Tokens of this run alone. Input includes cached tokens."""

    input_tokens: int = 0
    output_tokens: int = 0


class Failure(Model):
    kind: FailureKind
    message: str
    resets_at: datetime | None = None
    """The provider's own reset time for a limit, never a guess."""


class Started(Model):
    type: Literal["started"] = "started"
    session_id: str
    model: str | None = None


class Message(Model):
    """One whole message. Deltas are not events: a secret split between two could not be redacted."""

    type: Literal["message"] = "message"
    text: str


class ToolCall(Model):
    type: Literal["tool_call"] = "tool_call"
    name: str
    text: str
    """The command, path or pattern."""


class ToolResult(Model):
    type: Literal["tool_result"] = "tool_result"
    ok: bool
    text: str


class Notice(Model):
    """A retry or a warning: worth showing, but not progress."""

    type: Literal["notice"] = "notice"
    text: str


class Question(Model):
    """The executor waits for leave to do something."""

    type: Literal["question"] = "question"
    id: str
    name: str
    text: str
    """All that a person needs in order to decide: the whole command, or the path and the change."""


Event = Started | Message | ToolCall | ToolResult | Notice | Question


@dataclass(frozen=True)
class Outcome:
    """How a job ended. It succeeded only if there is no failure."""

    result: str | None = None
    failure: Failure | None = None
    usage: Usage | None = None
    model: str | None = None
    session_id: str | None = None
    """For a tool that names its session only at the end."""
    declined: bool = False
    """The executor ran properly and says that it has no answer."""
    quoted_ids: tuple[str, ...] = ()
    """The frames that the result quotes without their having been through the gate."""


class Probe(Protocol):
    """The questions that can be put to an executor without starting a task or calling a model."""

    @property
    def profile(self) -> Profile: ...

    def fingerprint(self, env: Env) -> Hashable:
        """A value that changes whenever `readiness(env)` might. Starts no process; reads no credential file."""

    def readiness(self, env: Env) -> Readiness:
        """May start the tool, so it is slow and cached by fingerprint. Never raises."""

    def instruction_files(self, root: Path, cwd: Path, env: Env) -> list[Path]:
        """The files that the bare tool would read in `cwd` of the checkout at `root`, and a supervised run does not."""


class Control(Protocol):
    """A job's line to its supervisor."""

    @property
    def stop(self) -> Flag:
        """Set when the job must end."""

    def emit(self, event: Event) -> None: ...

    def pulse(self) -> None:
        """Real progress with nothing to show yet, such as part of a message."""

    def ask(self, question: Question, answered: Callable[[bool], None]) -> None:
        """Returns at once. `answered` is called at most once, on any thread, with whether it is allowed."""

    def withdraw(self, question_id: str) -> object: ...


class Executor(Probe, Protocol):
    def execute(self, job: Job, control: Control) -> Outcome:
        """Do the job, returning soon after `control.stop` is set. Nothing that it started outlives the call."""
