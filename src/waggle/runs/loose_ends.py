"""The work that is not over: what is under way, what was cut off, and changes that wait for a verdict."""

from dataclasses import dataclass
from datetime import timedelta

from waggle.runs.lifecycle import Run
from waggle.runs.records import Records
from waggle.runs.worktrees import Worktrees
from waggle.store import Store
from waggle.wire import now

REMEMBERED = timedelta(days=4)
"""Long enough for a weekend. Work that nobody has gone on with by then has been given up."""
SEARCHED = 200

_ENDED_BADLY = """
    SELECT id FROM runs WHERE status IN ('interrupted', 'failed') AND workspace_id = coalesce(?, workspace_id)
    AND json_extract(run, '$.endedAt') > ? ORDER BY seq DESC LIMIT ?
"""
_LATER = """
    SELECT id FROM runs WHERE workspace_id = ?1 AND seq > (SELECT seq FROM runs WHERE id = ?2)
    AND json_extract(run, ?3) = ?4
    AND (json_extract(run, '$.startedAt') IS NOT NULL OR json_extract(run, '$.endedAt') IS NULL)
    ORDER BY seq DESC LIMIT 1
"""


@dataclass(frozen=True)
class LooseEnds:
    """A workspace of None stands for all of them."""

    store: Store
    records: Records
    worktrees: Worktrees

    def under_way(self, workspace_id: str | None) -> list[Run]:
        return [run for run in self.records.unfinished() if workspace_id in (None, run.workspace_id)]

    def cut_off(self, workspace_id: str | None) -> list[Run]:
        """Those that a limit or the sidecar's end stopped lately, and that nothing has taken the place of."""
        rows = self.store.rows(_ENDED_BADLY, workspace_id, (now() - REMEMBERED).isoformat(), SEARCHED)
        return [run for (run_id,) in rows if self._is_left(run := self.records.find(run_id))]

    def unsettled(self, workspace_id: str | None) -> list[Run]:
        """The last run to have worked in each worktree that is idle, and neither applied nor discarded."""
        sites = [each.site for each in self.worktrees.on_disk(workspace_id) if each.state == "open"]
        histories = [self.records.in_worktree(site.workspace_id, site.id) for site in sites]
        idle = [runs for runs in histories if runs and all(run.ended for run in runs)]
        return [next((run for run in reversed(runs) if run.started_at), runs[-1]) for runs in idle]

    def _is_left(self, run: Run) -> bool:
        if not (run.status == "interrupted" or run.hit_limit):
            return False
        worktree = self.worktrees.find(run.worktree_id) if run.worktree_id else None
        is_settled = worktree and worktree.settled_at
        return not (is_settled or successor_of(run, self.store) or _later(run, self.store, "task", run.task))


def successor_of(run: Run, store: Store) -> str | None:
    """The id of the run that went on with `run`, or is about to. A wait that came to nothing is not one."""
    return _later(run, store, "continues", run.id)


def _later(run: Run, store: Store, field: str, value: str) -> str | None:
    found: str | None = store.value(_LATER, run.workspace_id, run.id, f"$.{field}", value)
    return found
