"""The agents of one run, and what they share: the job, the caps and the line to the supervisor."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from waggle.agents.endpoint import Endpoint
from waggle.agents.failures import Failed
from waggle.agents.personas import Persona
from waggle.agents.reach import Reach
from waggle.agents.sub_agents import SubAgents
from waggle.agents.waiting import wait_for
from waggle.config import Config
from waggle.dispatch.mail import Mailboxes
from waggle.egress.gate import Audience, Gate
from waggle.egress.policy import Policies
from waggle.egress.recall import Recall
from waggle.egress.receipts import Receipts
from waggle.executor import LOCAL, Control, Job, Question, Usage
from waggle.memory import Memory
from waggle.runs.lifecycle import Run
from waggle.runs.records import Records
from waggle.scan.secrets import MARK, Redactor
from waggle.tools.routes import Address
from waggle.wire import new_id

MIN_KEY_CHARS = 8


@dataclass(frozen=True)
class Supplies:
    """The parts of the sidecar that tools work with."""

    memory: Memory
    policies: Policies
    gate: Gate
    receipts: Receipts
    redactor: Redactor
    records: Records
    sub_agents: SubAgents
    mailboxes: Mailboxes
    recall: Recall


@dataclass
class Team:
    job: Job
    control: Control
    config: Config
    supplies: Supplies
    personas: Mapping[str, Persona]
    reach: Reach
    work: Callable[[Agent, str], str]
    """Has an agent answer a message."""
    usage: Usage = field(default_factory=Usage)
    requests: int = 0
    descendants: int = 0
    tool_turn: threading.Lock = field(default_factory=threading.Lock)
    """One tool at a time, so that no command can swap a path between its check and its use."""
    _counting: threading.Lock = field(default_factory=threading.Lock)

    @property
    def run(self) -> Run:
        """As it is now: its sensitivity rises with what any of its agents recalls."""
        return self.supplies.records.find(self.job.run_id)

    def audience(self) -> Audience:
        """Under the policy as it is now, which the user's own checkout may tighten."""
        run, workspaces = self.run, self.supplies.memory.workspaces
        checkout = workspaces.place(run.workspace_id, run.conditions.folder).checkout
        policy = self.supplies.policies.of(workspaces.get(run.workspace_id), checkout)
        return Audience(run.workspace_id, run.destination, policy)

    def require_confirmed_route(self, endpoint: Endpoint) -> None:
        """Asked afresh: `--model`, a sub-agent's choice or a change on the server may lead elsewhere."""
        confirmed, found = self.job.readiness, endpoint.readiness(self.job.env)
        if found.remedy:
            raise Failed("crashed", found.remedy)
        destination = Address(found.destination, found.endpoint).named("", self.config.destinations)
        same_account = (found.endpoint, found.billing_route) == (confirmed.endpoint, confirmed.billing_route)
        if destination != confirmed.destination or not (same_account or destination == LOCAL):
            raise Failed(
                "crashed",
                f"{found.model} runs at {destination}, by another route than the one to {confirmed.destination} that"
                " this run was confirmed for; choose another model.",
            )

    def take_request(self, agent: Agent) -> None:
        """A sub-agent leaves a request for each of its ancestors, so that they can still answer."""
        cap = self.config.agents.max_requests
        with self._counting:
            if self.requests + agent.depth >= cap:
                raise Failed("bad_output", f"The run's {cap} model requests are used up; raise agents.max_requests.")
            self.requests += 1

    def take_descendant(self) -> bool:
        with self._counting:
            self.descendants += 1
            return self.descendants <= self.config.agents.max_descendants

    def spend(self, agent: Agent, usage: Usage) -> None:
        with self._counting:
            self.usage, agent.usage = _sum(self.usage, usage), _sum(agent.usage, usage)


@dataclass
class Agent:
    team: Team
    persona: Persona
    endpoint: Endpoint
    tools: frozenset[str]
    """Its allow-list. The job's access and sensitivity may rule out more."""
    max_turns: int
    depth: int = 0
    id: str | None = None
    name: str | None = None
    """A sub-agent has an id and a name."""
    usage: Usage = field(default_factory=Usage)
    served_by: str | None = None
    tools_used: list[str] = field(default_factory=list)

    def label(self, text: str) -> str:
        return f"[{self.name}] {text}" if self.name else text

    def redact(self, text: str) -> str:
        """Also takes out the model's own key, which may have a shape that no rule knows."""
        key = self.endpoint.key(self.team.job.env)
        text = text.replace(key, MARK) if len(key) >= MIN_KEY_CHARS else text
        return self.team.supplies.redactor.redact(text, keep_lines=True)

    def is_allowed(self, name: str, text: str) -> bool:
        """Ask the user, and wait."""
        answered, answers = threading.Event(), []

        def settle(allowed: bool) -> None:
            answers.append(allowed)
            answered.set()

        self.team.control.ask(Question(id=new_id(), name=name, text=self.label(text)), settle)
        wait_for(answered, self.team.control.stop)
        return answers[0]


def _sum(one: Usage, other: Usage) -> Usage:
    return Usage(**{name: count + getattr(other, name) for name, count in one})
