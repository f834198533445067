"""Workflows and schedules from Python. Further keyword arguments are the camelCase fields of the HTTP API."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from waggle.client import Client, Json, environment, segment
from waggle.errors import BadInput, Unavailable

Template = str | Path | Mapping[str, Any]
"""A file, the name of a template, or what such a file would hold."""

MAX_READ_CHARS = 2**20
STOPPED = "The sidecar stopped; the workflow goes on when it next starts, and `waggle workflow show` tells how far."


@dataclass(frozen=True)
class Workflows:
    client: Client = field(default_factory=Client)

    def run(self, template: Template, inputs: Mapping[str, str] | None = None, *, write: bool = False) -> Json:
        """Propose, confirm and wait. Calling it is the confirmation, and `write` is the second one."""
        return self.wait(self.confirm(self.propose(template, inputs)["id"], write=write)["id"])

    def propose(self, template: Template, inputs: Mapping[str, str] | None = None, **fields: Any) -> Json:
        body = _work(self.client, template, inputs) | {"env": environment(), **fields}
        return self.client.post("/api/workflow-proposals", body)

    def confirm(self, proposal_id: str, *, write: bool = False, detached: bool = False) -> Json:
        body = {"env": environment(), "allowWrite": write, "detached": detached}
        return dict(self.client.post(f"/api/workflow-proposals/{segment(proposal_id)}/confirm", body)["workflow"])

    def follow(self, workflow_id: str) -> Iterator[tuple[str, Json]]:
        """`("step", state)` whenever a step changes, and last `("end", workflow)`."""
        try:
            for name, data in self.client.events(f"/api/workflows/{segment(workflow_id)}/events"):
                if name in ("step", "end"):
                    yield name, data
                if name == "end":
                    return
        except Unavailable:
            pass
        raise Unavailable(STOPPED)

    def wait(self, workflow_id: str) -> Json:
        return dict(self.follow(workflow_id))["end"]

    def show(self, workflow_id: str) -> Json:
        return dict(self.client.get(f"/api/workflows/{segment(workflow_id)}")["workflow"])

    def cancel(self, workflow_id: str) -> Json:
        return dict(self.client.post(f"/api/workflows/{segment(workflow_id)}/cancel")["workflow"])

    def templates(self) -> list[Json]:
        return list(self.client.get("/api/workflow-templates")["templates"])

    def latest(self, limit: int = 50) -> list[Json]:
        return list(
            self.client.get("/api/workflows", workspaceId=self.client.workspace["id"], limit=limit)["workflows"]
        )


@dataclass(frozen=True)
class Schedules:
    client: Client = field(default_factory=Client)

    def propose(
        self,
        cron: str,
        task: str = "",
        *,
        workflow: Template | None = None,
        inputs: Mapping[str, str] | None = None,
        **fields: Any,
    ) -> Json:
        body = _work(self.client, workflow, inputs) | {"cron": cron, "prompt": task, "env": environment(), **fields}
        return self.client.post("/api/schedule-proposals", body)

    def confirm(self, proposal_id: str, *, write: bool = False, catch_up: bool = False) -> Json:
        body = {"allowWrite": write, "catchUp": catch_up}
        return dict(self.client.post(f"/api/schedule-proposals/{segment(proposal_id)}/confirm", body)["schedule"])

    def offer(self, proposal_id: str, *, catch_up: bool = False) -> Json:
        """Have auto mode add it if it lies within a rule: the `schedule`, or else the `reason`."""
        return self.client.post(f"/api/schedule-proposals/{segment(proposal_id)}/auto", {"catchUp": catch_up})

    def all(self, *, everywhere: bool = False) -> list[Json]:
        workspace_id = None if everywhere else self.client.workspace["id"]
        return list(self.client.get("/api/schedules", workspaceId=workspace_id)["schedules"])

    def show(self, schedule_id: str) -> Json:
        return dict(self.client.get(_schedule_path(schedule_id))["schedule"])

    def pause(self, schedule_id: str) -> Json:
        return dict(self.client.post(f"{_schedule_path(schedule_id)}/pause")["schedule"])

    def resume(self, schedule_id: str) -> Json:
        return dict(self.client.post(f"{_schedule_path(schedule_id)}/resume")["schedule"])

    def run(self, schedule_id: str) -> Json:
        """The workflow of one extra tick, which has just started."""
        return dict(self.client.post(f"{_schedule_path(schedule_id)}/run")["workflow"])

    def remove(self, schedule_id: str) -> Json:
        return self.client.call("DELETE", _schedule_path(schedule_id))


def _schedule_path(schedule_id: str) -> str:
    return f"/api/schedules/{segment(schedule_id)}"


def _work(client: Client, template: Template | None, inputs: Mapping[str, str] | None) -> Json:
    body = {"workspaceId": client.workspace["id"], "cwd": str(client.folder), "inputs": dict(inputs or {})}
    if template is None:
        return body
    if isinstance(template, Mapping):
        return body | {"source": json.dumps(dict(template))}
    try:
        with (client.folder / template).open(encoding="utf-8") as file:
            return body | {"template": str(template), "source": file.read(MAX_READ_CHARS)}
    except FileNotFoundError, IsADirectoryError:
        return body | {"template": str(template)}
    except UnicodeDecodeError:
        raise BadInput(f"{template} is not saved as UTF-8; save it as that.") from None
    except OSError as error:
        raise BadInput(f"{template} cannot be read ({error.strerror}); name a file that can.") from None
