"""The owner's hand on memory: listing, changing, reviewing and forgetting."""

import os
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from waggle.errors import BadInput
from waggle.memory.curation import Amendment
from waggle.memory.frames import Frame, Kind
from waggle.sidecar.context import Wired
from waggle.wire import Model

router = APIRouter(tags=["notes"])

WorkspaceFilter = Annotated[str | None, Query(alias="workspaceId")]


class Correction(Model):
    content: str


class Forgotten(Model):
    forgotten: list[str]
    echoes: list[Frame]
    """The other frames that still hold its words."""


class ReviewQueue(Model):
    notes: list[Frame]
    total: int
    conflicts: list[tuple[Frame, Frame]]


class Ruling(Model):
    action: Literal["accept", "reject"]
    frame_ids: list[str] | None = Field(default=None, max_length=1000)
    """Without these: every unreviewed note of the workspace, or of all, whose source holds `source`."""
    workspace_id: str | None = None
    source: str = ""


class Settlement(Model):
    keep_rivals: bool = False


class Destination(Model):
    path: Path


@router.get("/api/workspaces/{workspace_id}/notes")
def list_notes(
    workspace_id: str, services: Wired, kind: Kind | None = None, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> dict[str, list[Frame]]:
    return {"notes": services.curation.notes(services.memory.workspaces.get(workspace_id).id, kind, limit)}


@router.get("/api/memory/frames/{frame_id}")
def show_frame(frame_id: str, services: Wired) -> Frame:
    return services.memory.shelf.find(frame_id)


@router.patch("/api/memory/frames/{frame_id}")
def amend_frame(frame_id: str, amendment: Amendment, services: Wired) -> Frame:
    return services.amending.amend(services.memory.shelf.find(frame_id), amendment)


@router.post("/api/memory/frames/{frame_id}/correct", status_code=201)
def correct_frame(frame_id: str, correction: Correction, services: Wired) -> Frame:
    return services.amending.correct(services.memory.shelf.find(frame_id), correction.content)


@router.post("/api/memory/frames/{frame_id}/keep")
def settle_conflict(frame_id: str, services: Wired, settlement: Settlement | None = None) -> Frame:
    frame = services.memory.shelf.find(frame_id)
    services.conflicts.settle(frame, keep_rivals=bool(settlement and settlement.keep_rivals))
    return services.memory.shelf.find(frame.id)


@router.delete("/api/memory/frames/{frame_id}")
def forget(frame_id: str, services: Wired, everywhere: bool = False) -> Forgotten:
    frame = services.memory.shelf.find(frame_id)
    echoes = services.erasure.echoes(frame)
    erased = services.erasure.forget([frame, *echoes] if everywhere else [frame])
    return Forgotten(forgotten=erased, echoes=[each for each in echoes if each.id not in erased])


@router.get("/api/review")
def review_queue(
    services: Wired, workspace_id: WorkspaceFilter = None, source: str = "", limit: Annotated[int, Query(ge=0)] = 200
) -> ReviewQueue:
    notes = services.curation.unreviewed(workspace_id, source)
    return ReviewQueue(notes=notes[:limit], total=len(notes), conflicts=services.conflicts.open(workspace_id))


@router.post("/api/review")
def review(ruling: Ruling, services: Wired) -> dict[str, int]:
    if ruling.frame_ids is None:
        notes = services.curation.unreviewed(ruling.workspace_id, ruling.source)
    else:
        notes = [services.memory.shelf.find(prefix) for prefix in ruling.frame_ids]
        if reviewed := [note.id for note in notes if note.reviewed]:
            raise BadInput(f"Frame {reviewed[0]} is not waiting for review; `waggle review` lists those that are.")
    (services.amending.accept if ruling.action == "accept" else services.erasure.forget)(notes)
    return {f"{ruling.action}ed": len(notes)}


@router.delete("/api/workspaces/{workspace_id}/memory")
def purge(workspace_id: str, services: Wired) -> dict[str, int]:
    return {"purged": services.erasure.purge(services.memory.workspaces.get(workspace_id).id)}


@router.post("/api/backups", status_code=201)
def back_up(to: Destination, services: Wired) -> dict[str, str | int]:
    """Copy the whole store to a new file that only its owner can read."""
    if not to.path.is_absolute():
        raise BadInput(f"{to.path} is not an absolute path; give one that is.")
    try:
        os.close(os.open(to.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    except OSError as error:
        raise BadInput(
            f"Cannot create {to.path} ({error.strerror}); name a new file in a folder that exists."
        ) from None
    try:
        services.store.copy_to(to.path)
    except BaseException:
        to.path.unlink()  # Half a backup would pass for a whole one.
        raise
    return {"path": str(to.path), "bytes": to.path.stat().st_size}
