"""A workspace's set-up, and the changes that runs have made in worktrees."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import ConfigDict, Field, StringConstraints

from waggle.errors import BadInput
from waggle.runs.worktrees import ChangedFile, Setup, Worktree
from waggle.runs.worktrees.settling import Settling
from waggle.runs.worktrees.setups import copyable, suggest
from waggle.sidecar.context import Wired
from waggle.wire import Model

router = APIRouter(tags=["changes"])

MAX_PATCH_BYTES = 500_000
MAX_FILES = 2000

Line = Annotated[str, StringConstraints(max_length=4000, pattern=r"^[^\x00]*$")]


async def _settling(services: Wired) -> Settling:
    return services.settling


Settler = Annotated[Settling, Depends(_settling)]


class SetupChange(Model):
    """What is left out stays as it is, and an empty value removes it."""

    model_config = ConfigDict(extra="forbid")

    copies: Annotated[list[Line], Field(max_length=200)] | None = None
    command: Line | None = None
    verify: Line | None = None
    clear: bool = False
    """Start from nothing."""
    cwd: Path | None = None
    """Where `copies` are counted from; by default the workspace's root."""
    dry_run: bool = False


class SetupView(Model):
    setup: Setup | None
    suggestion: Setup | None = None


class Changes(Model):
    worktree: Worktree
    files: list[ChangedFile] = []
    file_count: int = 0
    ignored: list[str] = []
    """New files and folders that git ignores. They are not applied, and go with the worktree."""
    patch: str = ""
    """For reading: it is cut short, and has no binary files."""
    truncated: bool = False
    tree: str | None = None
    """Names the worktree's files as they were. Given to `apply`, it makes sure that they still are."""


class Seen(Model):
    tree: str | None = None


class OpenWorktrees(Model):
    worktrees: list[Worktree]


@router.get("/api/workspaces/{workspace_id}/setup")
def show_setup(workspace_id: str, services: Wired, cwd: Path | None = None) -> SetupView:
    place = services.memory.workspaces.place(workspace_id, cwd)
    if setup := services.worktrees.setups.of(workspace_id):
        return SetupView(setup=setup)
    guess = suggest(place.checkout)
    guess = guess if place.birthmark else Setup(verify=guess.verify)
    return SetupView(setup=None, suggestion=None if guess == Setup() else guess)


@router.patch("/api/workspaces/{workspace_id}/setup")
def change_setup(workspace_id: str, change: SetupChange, services: Wired) -> SetupView:
    place, setups = services.memory.workspaces.place(workspace_id, change.cwd), services.worktrees.setups
    commands = {name: text.strip() for name in ("command", "verify") if (text := getattr(change, name)) is not None}
    if not place.birthmark and (any(change.copies or ()) or commands.get("command")):
        raise BadInput(f"{place.checkout} is not in git, so there is no worktree to set up; give only a verifier.")
    if any(services.redactor.redact(text) != text for text in commands.values()):
        raise BadInput("That command holds a secret, and those are never stored; have it read a variable or a file.")
    changes: dict[str, object] = {name: text or None for name, text in commands.items()}
    if change.copies is not None:
        names = (
            copyable(name, (change.cwd or place.checkout).resolve(), place.checkout) for name in change.copies if name
        )
        changes["copies"] = tuple(dict.fromkeys(names))
    before = None if change.clear else setups.of(workspace_id)
    setup = (before or Setup()).model_copy(update=changes)
    if not change.dry_run:
        setups.save(workspace_id, setup)
    return SetupView(setup=None if setup == Setup() else setup)


@router.get("/api/worktrees")
def list_worktrees(
    services: Wired, workspace_id: Annotated[str | None, Query(alias="workspaceId")] = None
) -> OpenWorktrees:
    """Those whose work is neither applied nor discarded. The routes below take their ids as well as a run's."""
    return OpenWorktrees(worktrees=[each for each in services.worktrees.on_disk(workspace_id) if each.state == "open"])


@router.get("/api/runs/{run_id}/diff")
def show_diff(run_id: str, settling: Settler) -> Changes:
    """Once the work is applied or discarded, only `worktree` is filled in."""
    worktree, _ = settling.find(run_id)
    if worktree.settled_at:
        return Changes(worktree=worktree)
    with settling.diff(worktree.site.id) as diff:
        files, ignored, patch = diff.files(), diff.ignored(), diff.patch(binary=False)
    return Changes(
        worktree=worktree,
        files=files[:MAX_FILES],
        file_count=len(files),
        ignored=ignored[:MAX_FILES],
        patch=patch[:MAX_PATCH_BYTES].decode(errors="replace"),
        truncated=len(patch) > MAX_PATCH_BYTES or len(files) > MAX_FILES,
        tree=diff.after,
    )


@router.get("/api/runs/{run_id}/patch")
def download_patch(run_id: str, settling: Settler, binary: bool = True) -> Response:
    """The whole of it, for `git apply`."""
    with settling.diff(settling.find(run_id)[0].site.id) as diff:
        return Response(diff.patch(binary=binary), media_type="application/octet-stream")


@router.post("/api/runs/{run_id}/apply")
def apply_changes(run_id: str, settling: Settler, seen: Seen | None = None) -> Changes:
    worktree, run = settling.find(run_id)
    files = settling.apply(worktree.site.id, run, seen.tree if seen else None)
    return Changes(worktree=settling.find(run_id)[0], files=files[:MAX_FILES], file_count=len(files))


@router.post("/api/runs/{run_id}/discard")
def discard_changes(run_id: str, settling: Settler) -> Changes:
    worktree, run = settling.find(run_id)
    settling.discard(worktree.site.id, run)
    return Changes(worktree=settling.find(run_id)[0])
