"""What earlier steps pass on, as frames for the gate. They are not stored."""

from collections.abc import Iterator, Mapping

from waggle.egress.brief import without_memories
from waggle.egress.gate import MAX_SENT_CHARS
from waggle.errors import Conflict
from waggle.memory.frames import Frame
from waggle.runs.lifecycle import Run
from waggle.wire import now
from waggle.workflows.charter import Order
from waggle.workflows.graph import Node

MAX_RESULT_CHARS = 100_000
WROTE_HERE = "This step has worked in your folder. Its changes are not committed: see git's status and diff."


def foreseen(node: Node, orders: Mapping[str, Order]) -> list[Frame]:
    """Empty frames with the labels that the real ones will have at least."""
    return [
        Frame(
            id=name,
            workspace_id=orders[name].request.workspace_id,
            title=name,
            content="",
            kind="result",
            origin="run",
            source=orders[name].executor_id,
            sensitivity=orders[name].sensitivity,
            created_at=now(),
        )
        for name in dict.fromkeys((*node.context_from, *node.writers))
    ]


def passed_on(node: Node, runs: Mapping[str, Run]) -> list[Frame]:
    """Edits in a shared worktree are passed on too, so they are announced, and judged like a result."""
    texts = [(name, part) for name in node.context_from for part in _parts(name, runs[name])]
    texts += [(name, WROTE_HERE) for name in node.writers if name in runs]
    return [_frame(name, runs[name], text) for name, text in texts]


def _parts(name: str, run: Run) -> Iterator[str]:
    """The gate shortens a long frame, so a long result travels as several, parted between lines or words."""
    text = without_memories(run.result or "").strip() or "(It gave no answer.)"
    if len(text) > MAX_RESULT_CHARS:
        raise Conflict(f"The result of step {name} is over {MAX_RESULT_CHARS:,} characters; ask it for a shorter one.")
    while len(text) > MAX_SENT_CHARS:
        gaps = (text.rfind(gap, MAX_SENT_CHARS // 2, MAX_SENT_CHARS) + 1 for gap in ("\n", " "))
        end = next(filter(None, gaps), MAX_SENT_CHARS)
        yield text[:end]
        text = text[end:]
    yield text


def _frame(name: str, run: Run, text: str) -> Frame:
    return Frame(
        id=run.note_id or run.id,  # Forgetting that note then reaches the receipt.
        workspace_id=run.workspace_id,
        title=name,
        content=text,
        kind="result",
        origin="run",
        source=f"{run.executor_id} run {run.id[:8]}",
        sensitivity=run.sensitivity,
        personal=run.personal,
        created_at=run.created_at,
    )
