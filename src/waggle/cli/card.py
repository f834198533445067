"""Draws a proposal."""

import shutil
from collections.abc import Iterable, Iterator
from itertools import groupby

from waggle.cli.memory import describe_withheld
from waggle.cli.terminal import bold, count, dim, shorten, styled, table, when
from waggle.client import Json

LABEL_WIDTH = 11
SCORES_SHOWN = 5
PARTS = {
    "taskFit": "fit",
    "preference": "preference",
    "reliability": "reliability",
    "quota": "quota",
    "latency": "speed",
}


def describe_proposal(proposal: Json) -> Iterator[str]:
    return _laid_out(_sections(proposal))


def describe_why(why: Json) -> Iterator[str]:
    return _laid_out(_why_sections(why))


def _laid_out(sections: Iterable[tuple[str, list[str]]]) -> Iterator[str]:
    for label, lines in sections:
        for index, line in enumerate(lines):
            name = "" if index else label
            yield dim(name) + " " * (LABEL_WIDTH - len(name)) + line


def _sections(proposal: Json) -> Iterator[tuple[str, list[str]]]:
    if proposal["askedBy"] != "user":
        yield "Task", [shorten(proposal["task"], 2000), dim(f"asked for by {proposal['askedBy']}")]
    if selected := proposal["selected"]:
        facts = filter(None, [proposal["toolVersion"], proposal["model"], proposal["access"]])
        yield "Executor", [f"{bold(selected['name'])}  {dim(' · '.join(facts))}"]
        yield "Why", [styled(selected["reason"])]
    yield from _ranking(proposal)
    if selected:
        yield "Writes", list(_writing(proposal["site"])) if proposal["site"] else []
        if proposal["verify"] or proposal["site"]:
            retries = f", with up to {count(proposal['retries'], 'retry', 'retries')}" if proposal["retries"] else ""
            yield "Verifier", [styled(proposal["verify"] or "None, so the result will be unverified.") + retries]
        yield "Who pays", [styled(proposal["costLine"])]
        yield "Sending", list(_sending(proposal))
        yield "Off", [styled("; ".join(proposal["switchedOff"]))] if proposal["switchedOff"] else []
        yield "Note", [styled(notice, fg="yellow") for notice in proposal["notices"]]


def _why_sections(why: Json) -> Iterator[tuple[str, list[str]]]:
    task, weights = why["inputs"]["task"], why["inputs"]["rules"]["weights"]
    facts = [task["category"], task["access"], task["private"] and "private", when(why["inputs"]["at"])]
    yield "Task", [styled(" · ".join(filter(None, facts)))]
    yield "Ran on", [bold(why["executorId"])]
    yield "Decided", _advice(why["decision"])
    yield from _ranking(why["decision"])
    yield "Weights", [dim(" · ".join(f"{label} {weights[name]:.0%}" for name, label in PARTS.items()))]
    if why["reproduced"]:
        yield "Replayed", ["Its stored inputs give the same decision."]
    else:
        warning = styled("Its stored inputs now give another decision:", fg="yellow")
        yield "Replayed", [warning, *_advice(why["recomputed"]), *_scores(why["recomputed"])]
    yield "Today", ["The same, with today's results."] if why["today"] == why["decision"] else _advice(why["today"])


def _advice(decision: Json) -> list[str]:
    selected, advised = decision["selected"], decision["recommendedId"]
    if not selected:
        return ["No executor was selected."]
    unasked = [styled(f"Unasked, it would be {advised}.")] if advised != selected["id"] else []
    return [f"{bold(selected['name'])}  {styled(selected['reason'])}", *unasked]


def _ranking(decision: Json) -> Iterator[tuple[str, list[str]]]:
    yield "Scores", _scores(decision)
    yield "Results", table([_results(score) for score in decision["scores"] if score["trackRecord"]])
    # How to install each one is worth its lines only when no agent can take the task.
    has_agent = any(score["id"] != "memory" for score in decision["scores"])
    absent = [each for each in decision["rejected"] if has_agent and decision["selected"] and not each["installed"]]
    yield "Ruled out", table(list(_ruled_out([each for each in decision["rejected"] if each not in absent])))
    names = ", ".join(each["id"] for each in absent)
    yield "Not set up", [dim(f"{names}; `waggle executors` says how")] if absent else []


def sent_items(proposal: Json) -> list[Json]:
    """In the order in which they are numbered."""
    return [*proposal["egress"]["items"], *proposal["egress"]["handoff"]]


def _writing(site: Json) -> Iterator[str]:
    if site["path"] == site["checkout"]:
        yield styled(
            f"Straight into {site['path']}. It is not in git, so there is no diff and no undoing.", fg="yellow"
        )
        return
    yield f"In the worktree {styled(site['path'])}; your files change only with `waggle runs apply`."
    if copies := site["setup"]["copies"]:
        yield dim(f"set-up copies {', '.join(copies)}")
    if command := site["setup"]["command"]:
        yield dim(f"set-up runs {command}")


def _scores(proposal: Json) -> list[str]:
    best, rest = proposal["scores"][:SCORES_SHOWN], proposal["scores"][SCORES_SHOWN:]
    lower = ", ".join(f"{score['id']} {score['total']:.2f}" for score in rest)
    return [*table([_score(score) for score in best]), *([dim(f"and {lower}")] if rest else [])]


def _ruled_out(rejected: list[Json]) -> Iterator[list[str]]:
    """Executors of one family, such as `persona:`, share a row if they share the reason."""
    for (family, reason), group in groupby(rejected, lambda each: (each["id"].partition(":")[0], each["reason"])):
        first, *others = group
        yield [styled(f"{family}:* ({len(others) + 1})" if others else first["id"]), styled(reason)]


def _score(score: Json) -> list[str]:
    parts = " · ".join(f"{label} {score['parts'][name]:.2g}" for name, label in PARTS.items())
    return [styled(score["id"]), f"{score['total']:.2f}", dim(parts)]


def _results(score: Json) -> list[str]:
    record, fit = score["trackRecord"], score["parts"]["taskFit"]
    moved = f"fit moved from {record['declaredFit']:.2g} to {fit:.2g}" if fit != record["declaredFit"] else ""
    return [styled(score["id"]), styled(record["summary"], dim=not record["counts"]), moved and dim(moved)]


def _sending(proposal: Json) -> Iterator[str]:
    egress = proposal["egress"]
    if not proposal["brief"]:
        yield "Nothing."
        return
    memories = count(len(egress["items"]), "workspace memory", "workspace memories")
    yield f"The task and {memories} to {styled(proposal['selected']['name'])} / {bold(egress['destination'])}"
    width = max(shutil.get_terminal_size((160, 0)).columns - LABEL_WIDTH - 4, 40)
    if proposal["resumesSession"]:
        yield f"+  the session of run {proposal['continues'][:8]}, which it resumes"
    for number, item in enumerate(sent_items(proposal), start=1):
        labels = [item["kind"], item["date"], item["source"], item["frameId"]]
        if item in egress["handoff"]:
            labels = ["handoff", item["title"], item["source"]]
        labels += [item["sensitivity"]] if item["sensitivity"] != "normal" else []
        yield f"{bold(number)}  {shorten(item['preview'], width)}"
        yield f"   {dim(' · '.join(labels))}"
    for file in egress["instructions"]:
        yield f"+  {styled(file['path'])}, {count(len(file['text']), 'character')}"
    if egress["attachmentBytes"]:
        yield f"+  the attachment, {count(egress['attachmentBytes'], 'byte')}"
    yield from describe_withheld(egress["withheld"])
