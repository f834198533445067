"""A charter is a workflow as it was shown for confirmation. It holds the ids of memories, never their text."""

from waggle.dispatch.request import Request
from waggle.egress.policy import Policy
from waggle.executor import AuthClass
from waggle.memory.frames import Sensitivity, strictest
from waggle.runs.worktrees import Setup
from waggle.wire import Model, sha256
from waggle.workflows.graph import Node
from waggle.workflows.template import Aggregation
from waggle.workflows.timing import Timing


class Pledge(Model):
    """What must be the same when a step starts as when it was confirmed."""

    billing: tuple[str | None, ...]
    policy: Policy
    setup: Setup | None
    verify: str | None


class Order(Node):
    """One confirmed step."""

    name: str
    role: str | None
    request: Request
    executor_id: str
    destination: str
    auth_class: AuthClass
    cost_line: str
    pledge: Pledge
    frame_ids: list[str]
    sensitivity: Sensitivity
    """As far as that can be known before it runs."""

    @property
    def writes(self) -> bool:
        return self.request.access != "read-only"


class Charter(Model):
    id: str
    workspace_id: str
    name: str
    description: str
    aggregation: Aggregation
    orders: list[Order]
    """In the order of the template."""
    timing: Timing | None
    """When it recurs, if it does."""
    resumes: bool
    """Whether a step that a restart interrupts is resumed. A scheduled task waits for its next tick instead."""

    @property
    def writes(self) -> bool:
        return any(order.writes for order in self.orders)

    @property
    def scheduled(self) -> bool:
        return self.timing is not None

    @property
    def sensitivity(self) -> Sensitivity:
        return strictest(order.sensitivity for order in self.orders)


def site_id(workflow_id: str, node: Node) -> str | None:
    return node.worktree and sha256(f"{workflow_id}\0{node.worktree}")[:16]
