"""Makes an executor of a command-line tool, by giving its adapter a process to read."""

import tempfile
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event as Flag

from waggle.executor import Env, Event, Failure, Job, Outcome, Readiness
from waggle.runs.process import MAX_LINE_BYTES, GuardedProcess, LineTooLong
from waggle.tools.headless import HeadlessTool


class ToolExecutor:
    def __init__(self, tool: HeadlessTool, all_tools: Sequence[HeadlessTool]) -> None:
        self._tool = tool
        self._foreign = (
            frozenset().union(*(other.credential_variables for other in all_tools)) - tool.credential_variables
        )
        self.profile = tool.profile

    def fingerprint(self, env: Env) -> Hashable:
        return self._tool.fingerprint(env)

    def readiness(self, env: Env) -> Readiness:
        return self._tool.readiness(env)

    def instruction_files(self, root: Path, cwd: Path, env: Env) -> list[Path]:
        return self._tool.instruction_files(root, cwd, env)

    def execute(self, job: Job, emit: Callable[[Event], None], stop: Flag) -> Outcome:
        reader = self._tool.reader(job)
        fatal: Failure | None = None
        with (
            tempfile.TemporaryDirectory(prefix="waggle-run-") as scratch,
            GuardedProcess(self._tool.command(job, Path(scratch), self._foreign), job.cwd) as process,
        ):
            try:
                for line in process.lines(stop):
                    for item in reader.feed(line):
                        if isinstance(item, Failure):
                            fatal = fatal or item
                            process.end()
                        else:
                            emit(item)
            except LineTooLong:
                message = f"{self.profile.name} printed a line of over {MAX_LINE_BYTES >> 20} MB, so it was ended."
                fatal = Failure(kind="bad_output", message=message)
        outcome = reader.finish(process.exit_code, process.stderr)
        return replace(outcome, result=None, failure=fatal) if fatal else outcome
