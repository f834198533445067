"""Judges an `openclaw agent exec --json` run, which prints one object when it ends."""

import re
from pathlib import Path

from waggle.executor import Failure, Job, Outcome, Usage
from waggle.tools.config_files import Table, subtable, tables, text_at
from waggle.tools.headless import Concluded, Reading
from waggle.tools.openclaw.program import PROGRAM
from waggle.tools.reading import Failures, parse_record, tokens

# The object does not say why a provider refused. This line of stderr does; the provider's words follow `detail=`.
_DECISION = re.compile(r"^[\d:.TZ+ -]*\[model-fallback/decision\] .*? reason=(\w+)", re.MULTILINE)
_NO_LOGIN = re.compile(r"Authentication failed|No API key found|No credentials found")
_TRUNCATED = "⚠️ Reply truncated"


class OpenClawReader:
    def __init__(self, job: Job, scratch: Path) -> None:
        self._failures = Failures(PROGRAM, job.readiness.version)
        self._lines: list[bytes] = []

    def feed(self, line: bytes) -> list[Reading]:
        if line == b"{":
            self._lines.clear()
        self._lines.append(line)
        return [Concluded()] if line == b"}" else []

    def finish(self, exit_code: int, stderr: str) -> Outcome:
        report = parse_record(b"\n".join(self._lines)) or {}
        failure, counts = self._failure(report, exit_code, stderr), subtable(report, "usage")
        sent = tokens(counts, "input", "cacheRead", "cacheWrite")
        return Outcome(
            result=None if failure else report["final"],
            failure=failure,
            usage=Usage(input_tokens=sent, output_tokens=tokens(counts, "output")),
            model=text_at(report, "model"),
            session_id=text_at(report, "sessionId"),
        )

    def _failure(self, report: Table, exit_code: int, stderr: str) -> Failure | None:
        match report:
            case {"ok": True, "status": "ok", "final": str(answer)} if exit_code == 0:
                if any(map(_is_spoilt, tables(report.get("payloads")))):
                    return self._failures.no_answer("the reply was cut short")
                return None if answer.strip() else self._failures.no_answer()
            case {"ok": False, "error": {"message": str(message)}}:
                return self._classify(message, stderr)
        return self._failures.unfinished(exit_code, stderr, started=bool(report))

    def _classify(self, message: str, stderr: str) -> Failure:
        reason = ["", *_DECISION.findall(stderr)][-1]
        if reason.startswith("auth") or _NO_LOGIN.match(message):
            return self._failures.auth()
        match reason:
            case "rate_limit":
                return self._failures.rate_limited()
            case "billing":
                return self._failures.no_credit()
            case "format":
                return self._failures.no_answer(message)
            case "":
                return self._failures.unfinished(1, message, started=True)
        return self._failures.provider(message)


def _is_spoilt(payload: Table) -> bool:
    return bool(payload.get("isError")) or (text_at(payload, "text") or "").startswith(_TRUNCATED)
