"""Hands a session to a tool that the person then works in. Nothing is supervised, so it is not a run."""

import contextlib
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from waggle.dispatch.handoffs import Handoffs
from waggle.dispatch.hooks.taking_over import taking_over
from waggle.egress.brief import write_handoff
from waggle.egress.gate import Audience, Gate, Screening, Withheld
from waggle.egress.policy import Policies
from waggle.errors import BadInput, Conflict
from waggle.runs.invocation import invocation_of
from waggle.settings import Home, write_private
from waggle.tools.host import Host
from waggle.tools.tool import Tool
from waggle.wire import new_id, sha256

FILE_LIFETIME_S = 3600
"""The tool reads the file in its first turn, but may ask the person to log in or to trust the folder before that."""


@dataclass(frozen=True)
class Opening:
    """All that the person is shown before they confirm."""

    session_id: str
    tool: Tool
    folder: Path
    audience: Audience
    screening: Screening

    @property
    def text(self) -> str:
        return write_handoff(self.screening.passed)

    @property
    def hash(self) -> str:
        return sha256(f"{self.audience.destination}\0{self.folder}\0{self.text}")


@dataclass(frozen=True)
class Openings:
    home: Home
    handoffs: Handoffs
    policies: Policies
    gate: Gate

    def plan(
        self,
        workspace_id: str,
        session_id: str,
        folder: Path,
        tool: Tool,
        host: Host,
        names: Mapping[str, str],
        removed: Collection[str],
    ) -> Opening:
        """`names` are the user's for endpoints."""
        workspaces = self.handoffs.memory.workspaces
        invocation = invocation_of(tool, host, (), folder, workspace_id, None)
        if tool.opener is None or not invocation.needs_terminal:
            raise BadInput(f"{tool.name} cannot be opened with a first prompt; --detach asks for a supervised run.")
        destination = tool.opener.address(folder, invocation.env).named(tool.id, names)
        policy = self.policies.of(workspaces.get(workspace_id), workspaces.place(workspace_id, folder).checkout)
        audience = Audience(workspace_id, destination, policy)
        frames = [frame for frame in self.handoffs.of_session(workspace_id, session_id) if frame.id not in removed]
        screening = self.gate.screen(frames, audience, len(frames))
        check_not_empty(screening.passed, screening.withheld, tool.name)
        return Opening(session_id, tool, folder, audience, screening)

    def confirm(self, opening: Opening, shown_hash: str, pid: int) -> list[str]:
        """The arguments with which process `pid` is to become the tool."""
        if opening.hash != shown_hash:
            raise Conflict("The session or the destination has changed since the preview; hand it over again.")
        assert opening.tool.opener
        self.sweep()
        self._folder.mkdir(mode=0o700, exist_ok=True)
        file = self._folder / f"{new_id()}.md"
        self.gate.record(opening.text, opening.screening.passed, opening.audience, "handoff")
        write_private(file, opening.text)
        threading.Thread(target=_remove_after, args=(file, pid), name=f"handoff-{pid}", daemon=True).start()
        return opening.tool.opener.arguments(taking_over(opening.session_id), file)

    def sweep(self) -> None:
        """Remove the files that an earlier sidecar did not live to remove."""
        for file in self._folder.glob("[0-9a-f]" * 16 + ".md"):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - file.stat().st_mtime > FILE_LIFETIME_S:
                    file.unlink()

    @property
    def _folder(self) -> Path:
        return self.home.path / "handoffs"


def check_not_empty(passed: Sequence[object], withheld: Sequence[Withheld], name: str) -> None:
    """With no handoff, the next agent would not even know the goal."""
    if not passed:
        reason = withheld[-1].reason if withheld else "It is empty; start afresh with `waggle run` or `waggle launch`."
        raise Conflict(f"Nothing of this session can go to {name}. {reason}")


def _remove_after(file: Path, pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        psutil.Process(pid).wait(FILE_LIFETIME_S)
    file.unlink(missing_ok=True)
