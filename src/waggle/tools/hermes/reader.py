"""Judges a `hermes --oneshot` run. It exits 0 and prints an error as if it were the answer; its usage file tells."""

import re
from pathlib import Path

from waggle.executor import Failure, Job, Outcome, Usage
from waggle.tools.config_files import Table, text_at
from waggle.tools.headless import Reading
from waggle.tools.hermes.command import USAGE_FILE
from waggle.tools.hermes.program import PROGRAM
from waggle.tools.providers import refused
from waggle.tools.reading import Failures, parse_record, tokens

_NO_REPLY = re.compile(r"^⚠️ No reply:(.*)", re.MULTILINE)
_STATUS = re.compile(r"(?:API call failed after \d+ retries: )?HTTP (\d{3})\b")
_NO_LOGIN = re.compile(r"No inference provider configured|No \w+ (credentials|API key)|not logged in", re.IGNORECASE)


class HermesReader:
    def __init__(self, job: Job, scratch: Path) -> None:
        self._usage_file = scratch / USAGE_FILE
        self._failures = Failures(PROGRAM, job.readiness.version)
        self._lines: list[bytes] = []

    def feed(self, line: bytes) -> list[Reading]:
        self._lines.append(line)
        return []

    def finish(self, exit_code: int, stderr: str) -> Outcome:
        report = (parse_record(self._usage_file.read_bytes()) if self._usage_file.is_file() else None) or {}
        text = b"\n".join(self._lines).decode(errors="replace").strip()
        failure = self._failure(report, text, exit_code, stderr)
        sent = tokens(report, "input_tokens", "cache_read_tokens", "cache_write_tokens")
        return Outcome(
            result=None if failure else text,
            failure=failure,
            usage=Usage(input_tokens=sent, output_tokens=tokens(report, "output_tokens")),
            model=text_at(report, "model"),
            session_id=text_at(report, "session_id"),
        )

    def _failure(self, report: Table, text: str, exit_code: int, stderr: str) -> Failure | None:
        match report:
            case {"completed": True, "failed": False} if exit_code == 0:
                if excuse := _NO_REPLY.search(text):
                    return self._failures.no_answer(excuse[1])
                return None if text else self._failures.no_answer()
            case {"completed": False, "failed": False}:
                return self._failures.no_answer("the reply was cut short")
            case {"failure": str(reason)} if _NO_LOGIN.search(reason):
                return self._failures.auth()
            case {"failed": True} if text:
                status = _STATUS.match(text)
                return refused(self._failures, int(status[1]) if status else None, text)
        return self._failures.unfinished(exit_code, stderr, started=bool(report))
