"""Where a run writes: a git worktree that starts from what the user sees."""

from waggle.runs.worktrees.diffs import ChangedFile
from waggle.runs.worktrees.keeper import Worktrees
from waggle.runs.worktrees.site import Setup, SetupFailed, Site, Worktree, moved_into

__all__ = ["ChangedFile", "Setup", "SetupFailed", "Site", "Worktree", "Worktrees", "moved_into"]
