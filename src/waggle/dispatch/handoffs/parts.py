"""Writes a handoff from a trail. A part with nothing in it is left out."""

from collections.abc import Iterable, Sequence

from waggle.dispatch.handoffs.goal import Goal, current_goal
from waggle.dispatch.handoffs.progress import abandoned_attempts, choices, remaining_steps
from waggle.dispatch.handoffs.trail import Said, Trail
from waggle.dispatch.hooks.commands import Command, tail
from waggle.wire import clip, one_line

# The parts' shares add up to 6,000 characters.
GOAL_CHARS, SINCE_CHARS, ENDING_CHARS, STEPS_CHARS = 900, 600, 600, 800
DECISIONS_CHARS, CHANGES_CHARS, ABANDONED_CHARS, TEST_CHARS = 800, 600, 600, 1100
ITEM_CHARS = 260
MESSAGES_READ = 400


def write_parts(trail: Trail) -> dict[str, str]:
    """The text under each heading."""
    goal = current_goal(trail.said)
    said = trail.said[trail.said.index(goal.before or goal.request) :] if goal else trail.said
    edits = [f"edited {path}" for path in dict.fromkeys(trail.edits)]
    parts = {
        "Current goal": _goal(goal, trail.acceptance) if goal else "",
        "Where it stopped": _ending(trail),
        "Remaining steps": _first(_bullets(_steps(trail, said)), STEPS_CHARS),
        "Decisions": _last(_bullets(_decisions(trail, said)), DECISIONS_CHARS),
        "Changed files": _first(edits if trail.changes is None else trail.changes, CHANGES_CHARS),
        "Abandoned attempts": _last(_bullets(_abandoned(trail, said)), ABANDONED_CHARS),
        "Last test output": _test(trail.test) if trail.test else "",
    }
    return {title: text for title, text in parts.items() if text}


def _goal(goal: Goal, acceptance: str | None) -> str:
    criteria = f"\nAcceptance criteria: {one_line(acceptance, ITEM_CHARS)}" if acceptance else ""
    before = f"\nBefore that, and not said to be over: {one_line(goal.before.text, ITEM_CHARS)}" if goal.before else ""
    request = _ends(goal.request.text, GOAL_CHARS - len(criteria + before)) + criteria + before
    heading = "\nAsked since, the latest last:\n"
    since = _last(_bullets(each.text for each in goal.since), SINCE_CHARS - len(heading))
    return request + heading + since if since else request


def _ends(text: str, max_chars: int) -> str:
    """People speak before and after what they paste."""
    text = text.strip()
    return text if len(text) <= max_chars else f"{clip(text, max_chars * 2 // 3)}\n{tail(text, max_chars // 3 - 1)}"


def _ending(trail: Trail) -> str:
    lines = [one_line(trail.ending, ITEM_CHARS)] if trail.ending else []
    if answer := next(
        (each.text for each in reversed(trail.said) if each.speaker == "agent" and not each.is_plan), None
    ):
        lead = "The agent's last words: "
        lines.append(lead + _ends(answer, ENDING_CHARS - len(lead) - sum(len(line) + 1 for line in lines)))
    return "\n".join(lines)


def _todos(trail: Trail, said: Sequence[Said]) -> list[tuple[str, str]]:
    """A list that has not been touched since the goal changed belongs to the old one."""
    is_current = trail.todos_at and (not said or trail.todos_at >= said[0].at)
    return [(todo.text, todo.status) for todo in trail.todos if todo.text] if is_current else []


def _steps(trail: Trail, said: Sequence[Said]) -> list[str]:
    marks = {"pending": "", "in_progress": " (begun)"}
    return [text + marks[status] for text, status in _todos(trail, said) if status in marks] or remaining_steps(said)


def _decisions(trail: Trail, said: Sequence[Said]) -> list[str]:
    """The user's come last, where they are the last to be cut."""
    standing = [note.content for note in trail.notes if not note.superseded_by and not note.conflicts_with]
    return [
        *(f"The agent: {text}" for text in choices(said[-MESSAGES_READ:])),
        *(f"The user: {text}" for text in standing),
    ]


def _abandoned(trail: Trail, said: Sequence[Said]) -> list[str]:
    return [
        *(f"Taken off the to-do list: {text}" for text, status in _todos(trail, said) if status == "cancelled"),
        *(f"Undone with: {each.text}" for each in trail.undoings if not said or each.at >= said[0].at),
        *abandoned_attempts(said[-MESSAGES_READ:]),
    ]


def _test(test: Command) -> str:
    verdict = {True: " (failed)", False: " (exit code 0)", None: ""}[test.failed]
    command = f"$ {one_line(test.text, 200)}{verdict}\n"
    return command + (
        "Its output was not recorded." if test.output is None else tail(test.output, TEST_CHARS - len(command))
    )


def _bullets(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(f"- {one_line(item, ITEM_CHARS)}" for item in items))


def _first(lines: Sequence[str], max_chars: int) -> str:
    kept = _fitting(lines, max_chars)
    return "\n".join([*kept, f"({len(lines) - len(kept)} more)"] if len(kept) < len(lines) else kept)


def _last(lines: Sequence[str], max_chars: int) -> str:
    kept = _fitting(lines[::-1], max_chars)[::-1]
    return "\n".join([f"({len(lines) - len(kept)} earlier)", *kept] if len(kept) < len(lines) else kept)


def _fitting(lines: Sequence[str], max_chars: int) -> list[str]:
    room, kept = max_chars - len("(100000 earlier)"), []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return kept
