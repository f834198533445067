"""Showing, applying and discarding a worktree's changes, and clearing away what is no longer wanted."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from waggle.errors import Conflict, NotFound, WaggleError
from waggle.runs.lifecycle import Run
from waggle.runs.records import Records
from waggle.runs.worktrees.diffs import ChangedFile, Diff, diff_of
from waggle.runs.worktrees.keeper import Worktrees
from waggle.runs.worktrees.merging import merge
from waggle.runs.worktrees.site import Site, Verdict, Worktree
from waggle.signals.log import Activity, SignalLog
from waggle.store import Store
from waggle.wire import now

UNCHANGED_LIFETIME = timedelta(days=7)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settling:
    store: Store
    worktrees: Worktrees
    records: Records
    signals: SignalLog
    on_settled: Callable[[Site, Verdict], None]

    def find(self, prefix: str) -> tuple[Worktree, Run | None]:
        """By a run's id or by its own, which is the only way once a purge has erased the run."""
        try:
            run = self.records.find(prefix)
        except NotFound:
            if len(found := self.worktrees.starting_with(prefix)) != 1:
                raise
            return _in_git(found[0]), None
        if not run.worktree_id:
            raise Conflict(f"Run {run.id[:8]} was read-only, so it changed nothing; name a run that had --write.")
        worktree = self.worktrees.find(run.worktree_id)
        if not worktree or worktree.state == "making":
            remedy = "`waggle runs show` tells why" if run.ended else "ask again once it is working"
            raise Conflict(f"Run {run.id[:8]} has no worktree, as its agent has not started; {remedy}.")
        return _in_git(worktree), run

    @contextmanager
    def diff(self, site_id: str) -> Iterator[Diff]:
        with self.worktrees.turns[site_id], diff_of(self._open(site_id).site) as diff:
            yield diff

    def apply(self, site_id: str, run: Run | None, seen: str | None = None) -> list[ChangedFile]:
        """`seen` is the tree of the diff that the user agreed to."""
        with self.diff(site_id) as diff, self.worktrees.applying:
            worktree = self._unused(site_id)
            if seen not in (None, diff.after):
                raise Conflict("The worktree has changed since you looked, so nothing was applied; look again.")
            if not (files := diff.files()):
                raise Conflict(
                    "The run changed nothing, so there is nothing to apply; `waggle runs discard` closes it."
                )
            merge(diff, worktree.site)
            self._settle(worktree, "applied", run, judges=True)
        self.sweep()
        return files

    def discard(self, site_id: str, run: Run | None) -> None:
        with self.worktrees.turns[site_id]:
            worktree = self._unused(site_id)
            self._settle(worktree, "discarded", run, judges=bool(self.worktrees.changes(site_id)))
        self.sweep()

    def sweep(self) -> None:
        """Remove what was applied or discarded, what a crash left half made, and old worktrees with no change."""
        for site_id in [each.site.id for each in self.worktrees.on_disk()]:
            turn = self.worktrees.turns[site_id]
            if turn.acquire(blocking=False):
                try:
                    self._remove_if_unwanted(site_id)
                except OSError, WaggleError:
                    log.exception("Worktree %s was not cleared away", site_id)
                finally:
                    turn.release()

    def _remove_if_unwanted(self, site_id: str) -> None:
        worktree = self.worktrees.find(site_id)
        if worktree and worktree.state == "open":
            if now() - worktree.used_at < UNCHANGED_LIFETIME or self._user(site_id):
                return
            with diff_of(worktree.site) as diff:
                if diff.before != diff.after:
                    return
            self.worktrees.save(worktree := worktree.model_copy(update={"state": "expired", "settled_at": now()}))
        if worktree:
            self.worktrees.remove(worktree)

    def _open(self, site_id: str) -> Worktree:
        worktree = self.worktrees.find(site_id)
        if worktree and worktree.state == "open":
            return worktree
        if worktree and worktree.state == "expired" and worktree.saved_in:
            raise Conflict(f"That work was saved in {worktree.saved_in}; `git apply` brings it back.")
        if worktree and worktree.settled_at:
            what = "removed, with no change in it," if worktree.state == "expired" else worktree.state
            raise Conflict(
                f"That work was {what} on {worktree.settled_at:%Y-%m-%d at %H:%M} UTC; nothing is left to do."
            )
        raise Conflict(
            "That worktree was never finished, so it holds no work; `waggle runs worktrees` lists those that do."
        )

    def _unused(self, site_id: str) -> Worktree:
        worktree = self._open(site_id)
        if run := self._user(site_id):
            raise Conflict(f"Run {run.id[:8]} is still using this worktree; let it end, or cancel it.")
        return worktree

    def _user(self, site_id: str) -> Run | None:
        return next((run for run in self.records.unfinished() if run.worktree_id == site_id), None)

    def _settle(self, worktree: Worktree, verdict: Verdict, run: Run | None, *, judges: bool) -> None:
        """Closing an empty worktree judges nothing. Otherwise the user saw the work as its last writer left it."""
        site = worktree.site
        with self.store.transaction():
            self.worktrees.save(worktree.model_copy(update={"state": verdict, "settled_at": now()}))
            runs = self.records.in_worktree(site.workspace_id, site.id)
            if judges and (writers := [each for each in runs if each.access != "read-only" and each.started_at]):
                self.records.update(writers[-1].id, fate=verdict)
        self.on_settled(site, verdict)
        whose = f"{run.executor_id} run {run.id[:8]}" if run else f"worktree {site.id[:8]}"
        metadata = {"worktreeId": site.id} | ({"runId": run.id, "tool": run.executor_id} if run else {})
        activity = Activity(
            f"changes:{verdict}", f"The changes of {whose} were {verdict}.", site.workspace_id, metadata
        )
        self.signals.report(activity, run.sensitivity if run else "normal")


def _in_git(worktree: Worktree) -> Worktree:
    if not worktree.site.repository:
        raise Conflict(
            f"{worktree.site.path} was not in git, so the run wrote straight into it and there is nothing to show,"
            " apply or undo; after `git init` runs get a worktree."
        )
    return worktree
