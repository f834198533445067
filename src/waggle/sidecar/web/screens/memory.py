"""Memory: notes and search, the review and conflict queues, and skills."""

from contextlib import suppress
from itertools import islice
from typing import get_args

from waggle.egress.receipts import Selection
from waggle.errors import NotFound
from waggle.memory.curation import pinned_notes
from waggle.memory.frames import Frame, Kind, Sensitivity
from waggle.sidecar.web.visit import Context, Visit
from waggle.signals.log import GLOBAL
from waggle.tools import load_tools

PAGE = 40
RECEIPTS = 12


def memory(visit: Visit) -> Context:
    services, workspace_id, tab = visit.services, visit.workspace.id, visit.text("tab")
    frames = _frames(visit) if tab in ("", "review") else []
    return {
        "frames": frames[:PAGE],
        "older": visit.number("skip") + PAGE if len(frames) > PAGE else 0,
        "conflicts": services.conflicts.open(workspace_id)[:PAGE] if tab == "conflicts" else [],
        "skills": services.skills.of(workspace_id, GLOBAL) if tab == "skills" else [],
        "skill_tools": [tool for tool in load_tools().values() if tool.skill_folders],
        "kinds": get_args(Kind),
        "sensitivities": get_args(Sensitivity),
        **_chosen(visit),
    }


def _frames(visit: Visit) -> list[Frame]:
    memory, workspace_id, skipped = visit.services.memory, visit.workspace.id, visit.number("skip")
    live, page = (
        "workspace_id = ? AND kind != 'excerpt' AND superseded_by IS NULL",
        "ORDER BY seq DESC LIMIT ? OFFSET ?",
    )
    if visit.text("tab") == "review":
        return memory.shelf.where(f"NOT reviewed AND {live} {page}", workspace_id, PAGE + 1, skipped)
    if query := visit.text("q").strip():
        return [hit.frame for hit in memory.search.find(workspace_id, query, PAGE)]
    pinned = pinned_notes(memory.shelf, workspace_id)
    rest = f"{live} AND origin != 'repository' AND NOT pinned {page}"
    return pinned[skipped:] + memory.shelf.where(rest, workspace_id, PAGE + 1, max(skipped - len(pinned), 0))


def _chosen(visit: Visit) -> Context:
    services = visit.services
    if visit.text("frame"):
        with suppress(NotFound):  # It has been forgotten.
            frame = services.memory.shelf.find(visit.text("frame"))
            sent = services.receipts.select(Selection(frame.workspace_id, frame_id=frame.id))
            return {
                "chosen": frame,
                "receipts": list(islice(sent, RECEIPTS)),
                "is_teams": services.membership.find(frame.workspace_id) is not None,
                "is_shared": services.sharing.is_shared(frame.id),
            }
    return {"chosen": None}
