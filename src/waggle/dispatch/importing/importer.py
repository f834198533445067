"""Runs imports, one at a time, and the lifting that follows them."""

import logging
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from waggle.bell import Bell
from waggle.config import Config
from waggle.dispatch.importing.attribution import Attribution
from waggle.dispatch.importing.batches import Bookmark, Read, Source
from waggle.dispatch.importing.files import stamp_of
from waggle.dispatch.importing.filing import Filing, Tally, bookmark_owner
from waggle.dispatch.importing.notes import Notes
from waggle.dispatch.importing.reports import Finding, Progress, Report, Share, Unread
from waggle.dispatch.importing.survey import files_at, tools_files
from waggle.dispatch.importing.worker import read
from waggle.egress.policy import Policies
from waggle.errors import BadInput, NotFound, WaggleError
from waggle.executor import Env
from waggle.memory import Memory
from waggle.scan.secrets import Redactor
from waggle.settings import Home
from waggle.signals.log import Activity, SignalLog
from waggle.store import Store
from waggle.tools import load_tools
from waggle.tools.environment import home as user_home
from waggle.wire import new_id

LIFTED_AT_ONCE = 500
"""Up to this many prompts are read for rules before an import returns."""
REST_S, HOOK_S = 0.001, 0.06
LARGE_BYTES = 2**22
CHECKPOINT_EVERY = 3
JOBS_KEPT = 20

log = logging.getLogger(__name__)


@dataclass
class Job:
    id: str = field(default_factory=new_id)
    bell: Bell = field(default_factory=Bell)
    progress: Progress = field(default_factory=Progress)
    report: Report | None = None
    error: str | None = None


class Importer:
    def __init__(
        self,
        home: Home,
        store: Store,
        memory: Memory,
        redactor: Redactor,
        policies: Policies,
        signals: SignalLog,
        config: Callable[[], Config],
    ) -> None:
        self._home = home
        self._store = store
        self._memory = memory
        self._redactor = redactor
        self._policies = policies
        self._signals = signals
        self._config = config
        self.notes = Notes(store, memory)
        self._jobs: OrderedDict[str, Job] = OrderedDict()
        self._turn = threading.Lock()
        self._lifting = threading.Lock()

    def survey(self, env: Env) -> list[Finding]:
        sources = [each for each in self._changed(self._everything(env)) if each.size]
        return [
            Finding(
                tool=tool.id,
                name=tool.name,
                transcripts=sum(each.form == "transcript" for each in own),
                databases=sum(each.form == "database" for each in own),
                memory_files=sum(each.form == "document" for each in own),
                bytes=sum(each.size for each in own),
            )
            for tool in load_tools().values()
            if (own := [each for each in sources if each.tool == tool.id])
        ]

    def start(self, env: Env, path: Path | None = None, workspace_id: str = "") -> Job:
        """Without a path, every tool's history. The import goes on whether or not anyone follows it."""
        sources = files_at(path, workspace_id, env) if path else self._everything(env)
        job = Job()
        self._jobs[job.id] = job
        if len(self._jobs) > JOBS_KEPT:
            self._jobs.popitem(last=False)
        threading.Thread(target=self._run, args=(job, sources, env), name="import", daemon=True).start()
        return job

    def job(self, job_id: str) -> Job:
        if job_id not in self._jobs:
            raise NotFound("There is no such import since the sidecar started; run `waggle import` again.")
        return self._jobs[job_id]

    def resume(self) -> None:
        """Go on with the lifting that is left, in the background."""
        if self.notes.pending():
            threading.Thread(target=self._lift_the_rest, name="lifting", daemon=True).start()

    def _everything(self, env: Env) -> list[Source]:
        """With the memory files that are gone, whose passages must go too."""
        sources = {each.raw_path: each for each in tools_files(env) if os.path.isfile(each.path)}
        for path, tool in self._store.rows(
            "SELECT path, json_extract(bookmark, '$.memory_of') AS tool FROM bookmarks WHERE tool IS NOT NULL"
        ):
            if not os.path.exists(path):
                sources[path] = Source(path, "document", tool)
        return list(sources.values())

    def _changed(self, sources: Sequence[Source]) -> Iterator[Source]:
        """Those with something new, each with its bookmark. An export is always read."""
        reopened = self._reopened()
        for source in sources:
            sql = "SELECT bookmark FROM bookmarks WHERE path = ? AND workspace_id = ?"
            stored = source.raw_path not in reopened and self._store.value(sql, source.raw_path, bookmark_owner(source))
            source.bookmark = old = msgspec.json.decode(stored, type=Bookmark) if stored else None
            if not (old and old.is_finished and old.stamp == stamp_of(source.path)) or source.form == "export":
                with suppress(OSError):
                    source.size = source.path.stat().st_size
                yield source

    def _reopened(self) -> dict[bytes, str]:
        """The files that hold what was left out of a workspace whose capture is on again."""
        return {
            path: workspace_id
            for (workspace_id,) in self._store.rows("SELECT DISTINCT workspace FROM left_out")
            if self._policies.of(self._memory.workspaces.get(workspace_id)).capture
            for (path,) in self._store.rows("SELECT path FROM left_out WHERE workspace = ?", workspace_id)
        }

    def _run(self, job: Job, sources: Sequence[Source], env: Env) -> None:
        tally = Tally()
        try:
            with self._turn:
                self._rewind()
                if sources := list(self._changed(sources)):
                    self._read(job, sources, env, tally)
                    if self.notes.pending() <= LIFTED_AT_ONCE:
                        tally.notes += sum(iter(self.notes.lift_some, None))
            job.report = self._report(tally)
        except WaggleError as error:
            job.error = str(error)
        except Exception:
            log.exception("An import failed")
            job.error = f"The import stopped halfway, and {self._home.log} says why; run it again to go on from there."
        job.bell.ring()
        self.resume()

    def _rewind(self) -> None:
        reopened = list(self._reopened().items())
        with self._store.transaction():
            self._store.change_many("DELETE FROM bookmarks WHERE path = ?", [(path,) for path, _ in reopened])
            self._store.change_many("DELETE FROM left_out WHERE path = ? AND workspace = ?", reopened)

    def _read(self, job: Job, sources: list[Source], env: Env, tally: Tally) -> None:
        destinations = None
        with suppress(BadInput):
            destinations = dict(self._config().destinations)
        attribution = Attribution(self._memory.workspaces, self._policies, user_home(env))
        filing = Filing(self._store, self._memory.shelf, attribution, sources, tally)
        total_bytes, signal_seq = sum(source.size for source in sources), self._store.last_seq("signals")
        with (
            closing(read(Read(sources, dict(env), destinations), self._redactor, self._home.cache)) as batches,
            ThreadPoolExecutor(1) as aside,
            self._memory.shelf.in_bulk(),
            self._memory.meanings.paused() if total_bytes > LARGE_BYTES else nullcontext(),
        ):
            for number, batch in enumerate(batches, 1):
                signal_seq = self._give_way(signal_seq)
                filing.file(batch)
                if number % CHECKPOINT_EVERY == 0:
                    # Left to itself, SQLite would do all of this at a commit, while hooks wait for their turn to write.
                    aside.submit(self._store.rows, "PRAGMA wal_checkpoint(PASSIVE)")
                read_bytes = min(batch.read_bytes, total_bytes)
                job.progress = Progress(read_bytes=read_bytes, total_bytes=total_bytes, imported=tally.imported.total())
                job.bell.ring()

    def _give_way(self, signal_seq: int) -> int:
        """A hook writes several times. Once its signal shows that it is at work, it need not wait a batch for each."""
        with self._store.transaction():
            latest = self._store.last_seq("signals")
        if latest != signal_seq:
            time.sleep(HOOK_S)
        return latest

    def _lift_the_rest(self) -> None:
        """It gives way to an import, which calls `resume` when it ends."""
        try:
            with self._lifting:
                while not self._turn.locked() and self.notes.lift_some(REST_S) is not None:
                    pass
        except Exception:
            log.exception("Lifting rules from imported prompts stopped; it goes on after the next import or start")

    def _report(self, tally: Tally) -> Report:
        imported = tally.imported.total()
        if imported:
            text = f"Imported {imported:,} from {', '.join(tally.by_tool)}"
            only = next(iter(tally.imported)) if len(tally.imported) == 1 else "global"
            self._signals.report(Activity("memory:imported", text, only, {"imported": imported}), "normal")
        return Report(
            imported=imported,
            skipped=tally.skipped.total(),
            skipped_because=+tally.skipped,
            sources=tally.by_tool,
            workspaces=[
                Share(id=workspace_id, root=self._memory.workspaces.get(workspace_id).root, imported=count)
                for workspace_id, count in tally.imported.most_common()
            ],
            to_review=tally.notes,
            lifting=self.notes.pending(),
            removed=tally.removed,
            problems=[Unread(path=each.raw_path.decode(errors="replace"), problem=why) for each, why in tally.problems],
        )
