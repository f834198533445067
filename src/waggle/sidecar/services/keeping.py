"""What is stored, and the gate through which it leaves."""

import threading

from waggle.config import Config, read_toml
from waggle.dispatch.amending import Amending
from waggle.dispatch.erasure import Erasure
from waggle.dispatch.importing.importer import Importer
from waggle.dispatch.retention import Retention
from waggle.egress.gate import Gate
from waggle.egress.policy import Policies
from waggle.egress.recall import Recall
from waggle.egress.receipts import Receipts
from waggle.memory import Memory
from waggle.memory.conflicts import Conflicts
from waggle.memory.curation import Curation
from waggle.memory.frames import Frame
from waggle.memory.skills import Skills
from waggle.runs.records import Records
from waggle.scan.secrets import Redactor
from waggle.settings import Home
from waggle.signals.log import Activity, SignalLog
from waggle.store import Store
from waggle.wire import one_line


class Keeping:
    def __init__(self, home: Home) -> None:
        self.home = home
        config = self.config()
        self.store = store = Store(home.store)
        self.redactor = Redactor(home.cache)
        self.memory = memory = Memory(store, self.redactor, config.search.model)
        self.signals = SignalLog(store, self.redactor)
        self.records = Records(store, self.signals)
        self.skills = Skills(store)
        self.policies = Policies(store)
        self.receipts = Receipts(store)
        self.gate = Gate(self.redactor, self.receipts)
        self.recall = Recall(memory.search, self.policies, self.gate)
        self.curation = Curation(store, memory.shelf)
        self.conflicts = Conflicts(store, memory.shelf, memory.search)
        self.amending = Amending(store, memory.shelf, self.curation, self.conflicts, self.records)
        self.erasure = Erasure(store, memory.shelf, self.records)
        self.importer = Importer(home, store, memory, self.redactor, self.policies, self.signals, self.config)
        memory.shelf.on_superseded.append(self.amending.retire_stale_results)
        memory.shelf.on_added.append(lambda _: self.conflicts.check_new())
        memory.shelf.on_noted.append(self._report_note)

    def config(self) -> Config:
        return read_toml(self.home.config, Config)

    def warm_up(self) -> None:
        """Start what goes on in the background."""
        threading.Thread(target=self.redactor.warm, name="secret-rules", daemon=True).start()
        self.memory.start()
        self.importer.resume()
        Retention(self.store, self.memory.shelf, self.config).start()

    def _report_note(self, note: Frame, count: int) -> None:
        text = one_line(note.content, 240) + (f" (and {count - 1:,} more)" if count > 1 else "")
        metadata = {"frameId": note.id, "kind": note.kind, "source": note.source}
        self.signals.report(Activity("memory:saved", text, note.workspace_id, metadata), note.sensitivity)
