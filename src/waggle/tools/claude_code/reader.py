"""Follows Claude Code's `stream-json` output."""

from collections.abc import Iterator
from datetime import datetime

from waggle.executor import Event, Failure, Job, Message, Notice, Outcome, Started, ToolCall, ToolResult, Usage
from waggle.tools.claude_code import shell
from waggle.tools.claude_code.approvals import respond
from waggle.tools.claude_code.program import PROGRAM
from waggle.tools.claude_code.route import contradicts
from waggle.tools.config_files import Table, subtable, text_at
from waggle.tools.headless import Concluded, Pulse, Reading, Withdraw
from waggle.tools.reading import Failures, moment, parse_record, tokens

_SUBJECTS = ("command", "file_path", "notebook_path", "url", "pattern", "revision", "path")
_NO_SESSION = ("No conversation found", "Error: --resume requires")


class ClaudeReader:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._failures = Failures(PROGRAM, job.readiness.version)
        self._not_ours = shell.placeholders(job)
        self._started = False
        self._model: str | None = None
        self._usage: Usage | None = None
        self._result: Table = {}
        self._error_class: str | None = None
        self._resets_at: datetime | None = None
        self._fatal: Failure | None = None

    def feed(self, line: bytes) -> list[Reading]:
        return list(self._translate(parse_record(line) or {}))

    def finish(self, exit_code: int, stderr: str) -> Outcome:
        shell.remove(shell.placeholders(self._job) - self._not_ours)
        verdict = self._fatal or self._judge(exit_code, stderr)
        if isinstance(verdict, Failure):
            return Outcome(failure=verdict, usage=self._usage, model=self._model)
        return Outcome(result=verdict, usage=self._usage, model=self._model)

    def _translate(self, record: Table) -> Iterator[Reading]:
        match record:
            case {"type": "system", "subtype": "init", "session_id": str(session_id)}:
                yield from self._begin(session_id, record)
            case {"type": "system", "subtype": "api_retry", "error": "authentication_failed"}:
                # The tool itself would go on trying for three minutes.
                self._fatal = self._failures.auth()
                yield self._fatal
            case {"type": "system", "subtype": "api_retry", "attempt": int(attempt)}:
                cause = record.get("error_status")
                yield Notice(text=f"Retry {attempt} after {f'HTTP {cause}' if type(cause) is int else 'no reply'}")
            case {"type": "system", "subtype": "informational", "content": str(text)}:
                yield Notice(text=text)
            case {"type": "rate_limit_event", "rate_limit_info": dict(limit)}:
                self._resets_at = moment(limit.get("resetsAt")) if limit.get("status") == "rejected" else None
            case {"type": "assistant", "error": str(error_class)}:
                self._error_class = error_class
            case {"type": "assistant", "message": {"content": list(blocks)} as message}:
                self._error_class = None
                # The model that answers is not always the one that `init` announced.
                if not record.get("parent_tool_use_id") and message.get("model") != "<synthetic>":
                    self._model = text_at(dict(message), "model") or self._model
                yield from filter(None, map(_from_assistant, blocks))
            case {"type": "user", "message": {"content": list(blocks)}}:
                yield from filter(None, map(_from_tool, blocks))
            case {"type": "result"}:
                self._result = record
                self._count(record)
                yield Concluded()
            case {"type": "stream_event", "event": {"type": "content_block_delta"}}:
                yield Pulse()
            case {"type": "control_request", "request_id": str(request_id)}:
                yield from respond(request_id, subtable(record, "request"), self._job)
            case {"type": "control_cancel_request", "request_id": str(request_id)}:
                yield Withdraw(request_id)

    def _begin(self, session_id: str, init: Table) -> Iterator[Event | Failure]:
        if not self._started:
            if self._job.session_id not in (None, session_id):
                self._fatal = self._failures.lost_session()
                yield self._fatal
                return
            self._started, self._model = True, text_at(init, "model")
            yield Started(session_id=session_id, model=self._model)
        if (key_source := text_at(init, "apiKeySource")) and contradicts(key_source, self._job.readiness):
            route = self._job.readiness.billing_route
            message = (
                f"Claude Code was stopped because it was not using {route}, as confirmed;"
                " check its login, then run `waggle executors reset claude-code`."
            )
            self._fatal = Failure(kind="auth", message=message)
            yield self._fatal
        match init.get("mcp_servers"):
            case [{"name": "git", "status": "failed"}]:
                yield Notice(text="Git history is not available in this run")

    def _count(self, result: Table) -> None:
        # `modelUsage` runs on across resumes, and `usage` leaves out subagents.
        if by_model := subtable(result, "model_usage_since_last_result"):
            spent = [subtable(by_model, model) for model in by_model]
            read = sum(
                tokens(each, "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens") for each in spent
            )
            written = sum(tokens(each, "outputTokens") for each in spent)
        elif self._usage is None and (turn := subtable(result, "usage")):
            read = tokens(turn, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
            written = tokens(turn, "output_tokens")
        else:
            return
        before = self._usage or Usage()
        self._usage = Usage(input_tokens=before.input_tokens + read, output_tokens=before.output_tokens + written)

    def _judge(self, exit_code: int, stderr: str) -> str | Failure:
        match self._result:
            case {"is_error": False, "terminal_reason": "completed", "result": str(answer)} if exit_code == 0:
                return answer if answer.strip() else self._failures.no_answer()
            case {"is_error": True, "terminal_reason": "api_error"}:
                return self._api_failure(self._result)
            case {"errors": [str(detail), *_]} if detail.startswith(_NO_SESSION):
                return self._failures.lost_session()
            case {"is_error": True, "errors": [str(detail), *_]}:
                return self._failures.no_answer(detail)
            case {"is_error": False, "num_turns": 0} if exit_code == 0:
                return self._failures.no_answer("the task never reached the model")
        return self._failures.unfinished(exit_code, stderr, started=self._started)

    def _api_failure(self, result: Table) -> Failure:
        match self._error_class, result.get("api_error_status"):
            case ("authentication_failed", _) | (None, 401):
                return self._failures.auth()
            case "billing_error", _:
                return self._failures.no_credit()
            case ("rate_limit", _) | (None, 429):
                if self._resets_at or result.get("api_error") == "usage_limit_reached":
                    return self._failures.usage_limit(self._resets_at)
                return self._failures.rate_limited()
        return self._failures.provider(text_at(result, "result") or "")


def _from_assistant(block: object) -> Event | None:
    match block:
        case {"type": "text", "text": str(text)} if text.strip():
            return Message(text=text)
        case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
            subject = " ".join(filter(None, (text_at(arguments, key) for key in _SUBJECTS)))
            return ToolCall(name=name.replace("mcp__git__", "git "), text=subject)
    return None


def _from_tool(block: object) -> Event | None:
    match block:
        case {"type": "tool_result", "content": str(text), **rest}:
            return ToolResult(ok=not rest.get("is_error"), text=text)
        case {"type": "tool_result", "content": list(parts), **rest}:
            texts = (text_at(part, "text") for part in parts if isinstance(part, dict))
            return ToolResult(ok=not rest.get("is_error"), text="\n".join(filter(None, texts)))
    return None
