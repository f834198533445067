"""Follows the output of `codex exec --json`."""

import re
from collections.abc import Iterator

from waggle.executor import Failure, Job, Message, Notice, Outcome, Started, ToolCall, ToolResult, Usage
from waggle.tools.codex.config import codex_home
from waggle.tools.codex.program import PROGRAM
from waggle.tools.codex.rollout import Rollout, read_rollout, usage_of
from waggle.tools.config_files import Table, subtable, text_at
from waggle.tools.headless import Concluded, Pulse, Reading
from waggle.tools.reading import Failures, parse_record

# Errors have no code, only Codex's prose. Just its opening is matched: what follows can be the server's own words.
_REFUSED = re.compile(r"(Reconnecting\.\.\. \S+ \()?unexpected status 401\b")
_LOGIN_GONE = re.compile(r"Your access token could not be refreshed|Missing environment variable")
_USAGE_LIMIT = re.compile(r"You['’]ve hit your usage limit")
_NO_CREDIT = re.compile(r"Quota exceeded|Your workspace is out of credits|unexpected status 402\b")
_RATE_LIMIT = re.compile(r"(exceeded retry limit, last status:|unexpected status) 429\b|[Rr]ate limit")
_NO_THREAD = re.compile(r"no rollout found")


class CodexReader:
    def __init__(self, job: Job) -> None:
        self._home = codex_home(job.env)
        self._failures = Failures(PROGRAM, job.readiness.version)
        self._resumed_id = job.session_id
        self._spent_before = read_rollout(self._home, job.session_id or "").usage or Usage()
        self._thread_id = ""
        self._answer = ""
        self._last: Table = {}
        self._fatal: Failure | None = None

    def feed(self, line: bytes) -> list[Reading]:
        if (record := parse_record(line)) is None:
            return []
        self._last = record
        return list(self._translate(record))

    def finish(self, exit_code: int, stderr: str) -> Outcome:
        rollout = read_rollout(self._home, self._thread_id)
        counts = subtable(self._last, "usage")
        total = usage_of(counts) if counts else rollout.usage
        failure = self._fatal or self._failure(exit_code, stderr, rollout)
        return Outcome(
            result=None if failure else self._answer,
            failure=failure,
            usage=total and _since(self._spent_before, total),
            model=rollout.model,
        )

    def _translate(self, record: Table) -> Iterator[Reading]:
        match record:
            case {"type": "thread.started", "thread_id": str(thread_id)} if self._resumed_id not in (None, thread_id):
                self._fatal = self._failures.lost_session()
                yield self._fatal
            case {"type": "turn.completed" | "turn.failed"}:
                yield Concluded()
            case {"type": "thread.started", "thread_id": str(thread_id)}:
                self._thread_id = thread_id
                yield Started(session_id=thread_id)
            case {"type": "error", "message": str(text)} if _REFUSED.match(text):
                self._fatal = self._failures.auth()
                yield self._fatal
            case {"type": "error", "message": str(text)} | {"item": {"type": "error", "message": str(text)}}:
                yield Notice(text=text)
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}} if text.strip():
                self._answer = text
                yield Message(text=text)
            case {"type": "item.started", "item": dict(item)}:
                yield from _call(item)
            case {"type": "item.completed", "item": {"status": str(status)}}:
                item = subtable(record, "item")
                output = text_at(item, "aggregated_output") or text_at(subtable(item, "error"), "message")
                yield ToolResult(ok=status == "completed", text=output or "")
            case {"type": "item.completed" | "item.updated", "item": {"type": "reasoning" | "todo_list"}}:
                yield Pulse()

    def _failure(self, exit_code: int, stderr: str, rollout: Rollout) -> Failure | None:
        match self._last:
            case {"type": "turn.completed"} if exit_code == 0:
                return None if self._answer else self._failures.no_answer()
            case {"type": "turn.failed", "error": {"message": str(reason)}}:
                return self._classify(reason, rollout)
        if self._resumed_id and not self._thread_id and _NO_THREAD.search(stderr):
            return self._failures.lost_session()
        return self._failures.unfinished(exit_code, stderr, started=bool(self._thread_id))

    def _classify(self, reason: str, rollout: Rollout) -> Failure:
        if _REFUSED.match(reason) or _LOGIN_GONE.match(reason):
            return self._failures.auth()
        if _USAGE_LIMIT.match(reason):
            return self._failures.usage_limit(rollout.resets_at)
        if _NO_CREDIT.match(reason):
            return self._failures.no_credit()
        if _RATE_LIMIT.match(reason):
            return self._failures.rate_limited()
        return self._failures.provider(reason)


def _since(before: Usage, total: Usage) -> Usage:
    """Codex counts from the start of the thread."""
    return Usage(**{name: max(0, count - getattr(before, name)) for name, count in total})


def _call(item: Table) -> Iterator[ToolCall]:
    match item:
        case {"type": "command_execution", "command": str(command)}:
            yield ToolCall(name="shell", text=command)
        case {"type": "file_change", "changes": list(changes)}:
            paths = (text_at(change, "path") for change in changes if isinstance(change, dict))
            yield ToolCall(name="edit", text=" ".join(filter(None, paths)))
        case {"type": "web_search"}:
            yield ToolCall(name="web search", text=text_at(item, "query") or "")
        case {"type": "mcp_tool_call" | "collab_tool_call", "tool": str(tool)}:
            yield ToolCall(name=tool, text=text_at(item, "server") or "")
