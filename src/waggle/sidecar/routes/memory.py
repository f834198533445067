"""Workspaces, remembering, recalling and forgetting."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from waggle.dispatch.remembering import remember_for_agent
from waggle.egress.gate import Withheld
from waggle.errors import BadInput
from waggle.memory.frames import Draft, Frame, Kind, Sensitivity
from waggle.memory.workspaces import Workspace, WorkspaceName
from waggle.sidecar.context import Calling, Spend, Wired, check_workspace
from waggle.wire import Model, Moment

router, shared = APIRouter(tags=["memory"]), APIRouter(tags=["memory"])

Label = Annotated[str, Field(min_length=1, max_length=500)]


class Folder(Model):
    path: Path
    id: WorkspaceName | None = None
    """Names the workspace by hand, as `WAGGLE_WORKSPACE_ID` does."""


class NewFrame(Model):
    content: str
    kind: Kind | None = None
    """By default that of the frame it supersedes, else `preference` if it is personal, else `fact`."""
    sensitivity: Sensitivity = "normal"
    personal: bool = False
    created_at: Moment | None = None
    session_id: Label | None = None
    external_id: Label | None = None
    supersedes: Label | None = None

    def draft(self) -> Draft:
        fields: dict[str, Any] = {**dict(self), "supersedes": [self.supersedes] if self.supersedes else ()}
        return Draft(**fields)


class NewFrames(Model):
    workspace_id: str
    frames: list[NewFrame] = Field(max_length=1000)


class Frames(Model):
    frames: list[Frame]


class Query(Model):
    workspace_id: str | None = None
    folder: Folder | None = None
    """In place of `workspaceId`."""
    query: str
    limit: int = Field(default=10, ge=1, le=1000)
    as_of: Moment | None = None


class Results(Model):
    results: list[Frame]
    withheld: list[Withheld] = []
    """The matches that the gate kept from an agent."""


@shared.post("/api/workspaces")
def open_workspace(folder: Folder, caller: Calling, services: Wired) -> Workspace:
    """An agent is always answered with the workspace that it is tied to."""
    if caller.workspace_id:
        return services.memory.workspaces.get(caller.workspace_id)
    return services.memory.open(folder.path, folder.id)


@router.get("/api/workspaces")
def list_workspaces(services: Wired) -> dict[str, list[Workspace]]:
    return {"workspaces": services.memory.workspaces.all()}


@shared.post("/api/memory/frames", status_code=201)
def add_frames(new: NewFrames, caller: Calling, services: Wired, spend: Spend) -> Frames:
    check_workspace(caller, new.workspace_id)
    spend({"notes": len(new.frames)})
    memory, workspace_id = services.memory, new.workspace_id
    drafts = [frame.draft() for frame in new.frames]
    if caller.tool and caller.destination:
        stored = remember_for_agent(
            memory,
            services.receipts,
            drafts,
            workspace_id=workspace_id,
            tool=caller.tool,
            destination=caller.destination,
        )
    else:
        stored = memory.shelf.get(memory.shelf.add(memory.workspaces.get(workspace_id).id, drafts))
    return Frames(frames=stored)


@shared.post("/api/memory/search")
def search(query: Query, caller: Calling, services: Wired) -> Results:
    if query.workspace_id is not None:
        check_workspace(caller, query.workspace_id)
        workspace = services.memory.current(query.workspace_id)
    elif query.folder:
        workspace = open_workspace(query.folder, caller, services)
    else:
        raise BadInput("A search is of one workspace; give its workspaceId.")
    if not query.query.strip():
        raise BadInput("The query is empty; say what to look for.")
    if caller.destination is None:
        hits = services.memory.search.find(workspace.id, query.query, query.limit, as_of=query.as_of)
        return Results(results=[hit.frame for hit in hits])
    screening = services.recall.find(workspace, query.query, query.limit, caller.destination, "recall", query.as_of)
    return Results(results=screening.passed, withheld=screening.withheld)
