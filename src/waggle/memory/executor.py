"""The `memory` executor: it answers a question by quoting frames. It calls no model and sends nothing."""

import textwrap
from collections.abc import Callable, Hashable
from pathlib import Path
from threading import Event as Flag
from typing import get_args

from waggle import __version__
from waggle.executor import LOCAL, Category, Env, Event, Job, Notice, Outcome, Profile, Readiness
from waggle.memory.answers import answers
from waggle.memory.frames import Frame
from waggle.memory.meanings import Meanings
from waggle.memory.search import Search
from waggle.wire import clip

MAX_WAIT_S = 60
MAX_QUOTE_CHARS = 2000
NO_ANSWER = "Memory has no good answer to that. Nothing in this workspace's notes, docs or commits covers it."


class MemoryExecutor:
    profile = Profile(
        id="memory",
        name="Memory",
        fit=dict.fromkeys(get_args(Category), 0.2),
        access=frozenset({"read-only"}),
        startup_s=0,
        questions_only=True,
    )

    def __init__(self, search: Search, meanings: Meanings) -> None:
        self._search = search
        self._meanings = meanings

    def fingerprint(self, env: Env) -> Hashable:
        return None

    def readiness(self, env: Env) -> Readiness:
        return Readiness(
            installed=True, healthy=True, authenticated=True, version=__version__, auth_class="none", destination=LOCAL
        )

    def instruction_files(self, root: Path, cwd: Path, env: Env) -> list[Path]:
        return []

    def execute(self, job: Job, emit: Callable[[Event], None], stop: Flag) -> Outcome:
        self._await_index(emit, stop)
        frames = answers(self._search, self._meanings, job.workspace_id, job.task)
        if not frames:
            return Outcome(result=NO_ANSWER, declined=True)
        return Outcome(result="\n\n".join(map(_quote, frames)))

    def _await_index(self, emit: Callable[[Event], None], stop: Flag) -> None:
        """Give notes and docs time to be embedded. Commits and excerpts are found by keyword meanwhile."""
        for tenth in range(MAX_WAIT_S * 10):
            pending = self._meanings.pending(min_urgency=2)
            if not pending or self._meanings.problem or stop.wait(0.1):
                break
            if tenth % 50 == 10:
                emit(Notice(text=f"Reading the docs for the first time: {pending:,} passages to go."))
        if self._meanings.problem:
            emit(Notice(text=self._meanings.problem))


def _quote(frame: Frame) -> str:
    heading = f", {frame.title}" if frame.title else ""
    quoted = textwrap.indent(clip(frame.content, MAX_QUOTE_CHARS), "> ", lambda _: True)
    return f"{frame.source}{heading} ({frame.created_at:%Y-%m-%d}):\n{quoted}"
