"""Makes an executor of a command-line tool, by giving its adapter a process to read."""

import tempfile
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from waggle.executor import Control, Env, Failure, Job, Message, Outcome, Readiness, Started, ToolCall
from waggle.runs.process import MAX_LINE_BYTES, GuardedProcess, LineTooLong
from waggle.tools.headless import Ask, Concluded, HeadlessTool, Pulse, Reader, Send, Withdraw

EXIT_PATIENCE_S = 5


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

    def execute(self, job: Job, control: Control) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="waggle-run-", ignore_cleanup_errors=True) as folder:
            scratch = Path(folder)
            reader = self._tool.reader(job, scratch)
            with GuardedProcess(self._tool.command(job, scratch, self._foreign), job.cwd) as process:
                fatal = self._follow(process, reader, control)
            outcome = reader.finish(0 if process.was_ended_for_hanging else process.exit_code, process.stderr)
        return replace(outcome, result=None, failure=fatal) if fatal else outcome

    def _follow(self, process: GuardedProcess, reader: Reader, control: Control) -> Failure | None:
        """Act on what the tool says until it is gone. Returns the failure for which it was ended, if it was."""
        fatal = None
        try:
            for reading in (reading for line in process.lines(control.stop) for reading in reader.feed(line)):
                match reading:
                    case Failure():
                        fatal = fatal or reading
                        process.end()
                    case Send(data):
                        process.send(data)
                    case Ask():
                        control.ask(reading.question, partial(_answer, process, reading))
                    case Withdraw(question_id):
                        control.withdraw(question_id)
                    case Pulse():
                        control.pulse()
                    case Concluded():
                        process.expect_exit(EXIT_PATIENCE_S)
                    case _:
                        if isinstance(reading, Started | Message | ToolCall):
                            process.expect_more()
                        control.emit(reading)
        except LineTooLong:
            message = f"{self.profile.name} printed a line of over {MAX_LINE_BYTES >> 20} MB, so it was ended."
            return Failure(kind="bad_output", message=message)
        return fatal


def _answer(process: GuardedProcess, ask: Ask, allowed: bool) -> None:
    process.send(ask.allow if allowed else ask.deny)
