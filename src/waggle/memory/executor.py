"""The `memory` executor: it answers a question by quoting frames. It generates no text and sends nothing."""

import textwrap
from collections.abc import Callable, Hashable
from pathlib import Path
from threading import Event as Flag
from typing import get_args

from waggle import __version__
from waggle.executor import LOCAL, Category, Control, Env, Event, Job, Notice, Outcome, Profile, Readiness
from waggle.memory import Memory
from waggle.memory.answers import answers
from waggle.memory.frames import Frame
from waggle.memory.meanings import DOCUMENTS
from waggle.memory.question import parse
from waggle.wire import clip

MAX_WAIT_S = 15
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

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def fingerprint(self, env: Env) -> Hashable:
        return None

    def readiness(self, env: Env) -> Readiness:
        return Readiness(
            installed=True, healthy=True, authenticated=True, version=__version__, auth_class="none", destination=LOCAL
        )

    def instruction_files(self, root: Path, cwd: Path, env: Env) -> list[Path]:
        return []

    def execute(self, job: Job, control: Control) -> Outcome:
        question = parse(job.task, self._memory.workspaces.get(job.workspace_id).name)
        if question.wants_overview and (introduction := self._memory.repository.introduction(job.workspace_id)):
            return _quoting([introduction])
        self._await_index(control.emit, control.stop)
        frames = answers(self._memory.search, self._memory.meanings, job.workspace_id, question)
        if not frames:
            return Outcome(result=NO_ANSWER, declined=True)
        return _quoting(frames)

    def _await_index(self, emit: Callable[[Event], None], stop: Flag) -> None:
        """Give notes and docs time to be embedded. What still waits after that is found by keyword."""
        meanings = self._memory.meanings
        for tenth in range(MAX_WAIT_S * 10):
            pending = meanings.pending(min_urgency=DOCUMENTS)
            if not pending or meanings.problem or stop.wait(0.1):
                break
            if tenth % 50 == 10:
                emit(Notice(text=f"Reading the docs for the first time: {pending:,} passages to go."))
        if meanings.problem:
            emit(Notice(text=meanings.problem))


def _quoting(frames: list[Frame]) -> Outcome:
    return Outcome(result="\n\n".join(map(_quote, frames)), quoted_ids=tuple(frame.id for frame in frames))


def _quote(frame: Frame) -> str:
    heading = f", {frame.title}" if frame.title else ""
    quoted = textwrap.indent(clip(frame.content, MAX_QUOTE_CHARS), "> ", lambda _: True)
    return f"{frame.source}{heading} ({frame.created_at:%Y-%m-%d}):\n{quoted}"
