"""Which step waits for which, and which share a worktree. Pure."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from waggle.errors import BadInput
from waggle.wire import Model
from waggle.workflows.template import Step


class Node(Model):
    """A step's place among the others, which it names."""

    depends_on: tuple[str, ...] = ()
    """They must succeed first."""
    context_from: tuple[str, ...] = ()
    worktree: str | None = None
    """The step that starts the worktree in which this one works or looks."""
    after: tuple[str, ...] = ()
    """They use that worktree and must have ended, well or not, so that a writer has it alone."""
    writers: tuple[str, ...] = ()
    """They write in that worktree before this step."""


def arrange(steps: Sequence[Step], *, one_folder: bool = False) -> dict[str, Node]:
    """By name, each after all that it waits for. With `one_folder` there are no worktrees to keep writers apart."""
    names = _names(steps)
    needs = {step.name: _resolved(step, (*step.depends_on, *step.context_from), names) for step in steps}
    by_name = {step.name: step for step in steps}
    writing = {step.name for step in steps if step.access != "read-only"}
    nodes: dict[str, Node] = {}
    for name in _in_order(needs):
        inherited = sorted({worktree for each in needs[name] if (worktree := nodes[each].worktree)})
        if len(inherited) > 1:
            raise BadInput(
                f"Step {name} depends on {' and '.join(inherited)}, which write in separate worktrees, and it can be"
                " in only one; make one of them depend on the other."
            )
        worktree = next(iter(inherited), None)
        if not worktree and name in writing:
            worktree = next((each for each in nodes if each in writing), name) if one_folder else name
        sharers = [each for each, node in nodes.items() if worktree and node.worktree == worktree]
        nodes[name] = Node(
            depends_on=needs[name],
            context_from=_resolved(by_name[name], by_name[name].context_from, names),
            worktree=worktree,
            after=tuple(each for each in sharers if {name, each} & writing),
            writers=tuple(each for each in sharers if each in writing),
        )
    return nodes


def _names(steps: Sequence[Step]) -> dict[str, str]:
    names: dict[str, str] = {}
    for step in steps:
        if step.name.casefold() in names:
            raise BadInput(f"Two steps are called {step.name}; give each a name of its own.")
        names[step.name.casefold()] = step.name
    return names


def _resolved(step: Step, mentioned: Sequence[str], names: Mapping[str, str]) -> tuple[str, ...]:
    if unknown := [name for name in mentioned if name.casefold() not in names]:
        raise BadInput(
            f"Step {step.name} depends on {unknown[0]}, and no step has that name; use one of"
            f" {', '.join(names.values())}."
        )
    return tuple(dict.fromkeys(names[name.casefold()] for name in mentioned))


def _in_order(needs: Mapping[str, Sequence[str]]) -> list[str]:
    """As close to the order of the file as the dependencies allow."""
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = " → ".join(reversed(error.args[1]))
        raise BadInput(f"The steps depend on each other in a cycle ({cycle}); remove one of those links.") from None
    order: list[str] = []
    while len(order) < len(needs):
        order.append(next(name for name in needs if name not in order and set(needs[name]) <= set(order)))
    return order
