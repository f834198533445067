"""Auto mode from Python. Further keyword arguments are the camelCase fields of the HTTP API."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from waggle.client import Client, Json, environment, launcher, segment
from waggle.errors import Unavailable


@dataclass(frozen=True)
class Auto:
    client: Client = field(default_factory=Client)

    def state(self, *, everywhere: bool = False) -> Json:
        return self.client.get("/api/auto", workspaceId=None if everywhere else self.client.workspace["id"])

    def propose(self, categories: Sequence[str], executor_ids: Sequence[str], daily_cap: int, **fields: Any) -> Json:
        """The rule as it would be."""
        body = {"categories": categories, "executorIds": executor_ids, "dailyCap": daily_cap, "env": environment()}
        body |= {"workspaceId": self.client.workspace["id"], **fields}
        return dict(self.client.post("/api/auto/rule-proposals", body)["rule"])

    def confirm(self, proposal_id: str, *, write: bool = False) -> Json:
        path = f"/api/auto/rule-proposals/{segment(proposal_id)}/confirm"
        return dict(self.client.post(path, {"allowWrite": write})["rule"])

    def remove(self, rule_id: str) -> Json:
        return self.client.call("DELETE", f"/api/auto/rules/{segment(rule_id)}")

    def stop(self) -> Json:
        """Needs no sidecar: with none, no run is under way, and the next one finds the file."""
        client, home = self.client, self.client.home
        if not (client.finds_sidecar() and client.is_agent):
            home.create()
            try:
                home.stopped.touch(mode=0o600)  # first, so that nothing more starts even if the sidecar is stuck
            except OSError as error:
                raise Unavailable(f"Cannot write {home.stopped} ({error.strerror}); use `waggle down`.") from None
        launcher.await_start(home)
        return client.post("/api/auto/stop") if client.finds_sidecar() else {"stopped": True, "cancelledRunIds": []}

    def start(self) -> Json:
        return self.client.post("/api/auto/start")
