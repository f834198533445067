"""Claude Code's control requests: which go to the user, in what words, and which are refused unasked."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from waggle.executor import Job, Notice, Question
from waggle.tools.config_files import Table, subtable, text_at
from waggle.tools.headless import Ask, Reading, Send

_FILE_TOOLS = {"Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit"}
_NETWORK = "SandboxNetworkAccess"


def respond(request_id: str, request: Table, job: Job) -> Iterator[Reading]:
    """Every request gets an answer or a question, because the tool waits for ever."""
    if request.get("subtype") != "can_use_tool":
        yield Send(_response(request_id, "error", error="Waggle does not handle this request."))
        return
    name, arguments = text_at(request, "tool_name") or "", subtable(request, "input")
    if reason := _refusal(name, arguments, job):
        yield Notice(text=f"{name} was refused: {reason}.")
        yield Send(_decision(request_id, behavior="deny", message=f"Refused: {reason}."))
    else:
        yield Ask(
            Question(id=request_id, name="Network" if name == _NETWORK else name, text=_describe(name, arguments)),
            allow=_decision(request_id, behavior="allow", updatedInput=arguments),
            deny=_decision(request_id, behavior="deny", message="The user did not allow this."),
        )


def _refusal(name: str, arguments: Table, job: Job) -> str | None:
    """Why no answer of the user's may grant it."""
    if job.writable is None:
        return "this run is read-only"
    if arguments.get("dangerouslyDisableSandbox"):
        return "commands must stay in the sandbox"
    if name not in _FILE_TOOLS:
        return None
    spelled = _path(arguments)
    if "\0" in spelled:
        return "that is not a path"
    # The tool drops `..` before it follows links, and the system does so after.
    given, top = job.cwd / spelled, job.writable.resolve()
    for path in (given.resolve(), Path(os.path.normpath(given)).resolve()):
        if spelled.startswith("~") or not path.is_relative_to(top):
            return "that path is outside the run's folder"
        if any(path.is_relative_to(folder.resolve()) for folder in job.hidden):
            return "that path is hidden from runs"
        if ".git" in (part.lower() for part in path.relative_to(top).parts):
            return "git's own files must stay as they are"
    return None


def _path(arguments: Table) -> str:
    return next(filter(None, (text_at(arguments, key) for key in ("file_path", "notebook_path", "path"))), "").strip()


def _describe(name: str, arguments: Table) -> str:
    match name, arguments:
        case "Bash", {"command": str(command)}:
            return command
        case "Write", {"content": str(content)}:
            return "\n".join([_path(arguments), *_marked("+", content)])
        case "Edit", {"old_string": str(old), "new_string": str(new)}:
            scope = " (every occurrence)" if arguments.get("replace_all") else ""
            return "\n".join([_path(arguments) + scope, *_marked("-", old), *_marked("+", new)])
        case "WebFetch", {"url": str(url)}:
            return url
        case _, {"host": str(host)} if name == _NETWORK:
            return f"Let commands connect to {host} for the rest of this run."
    return json.dumps(arguments, ensure_ascii=False)


def _marked(sign: str, text: str) -> list[str]:
    return [sign + line for line in text.splitlines()]


def _decision(request_id: str, **decision: object) -> bytes:
    return _response(request_id, "success", response=decision)


def _response(request_id: str, subtype: str, **fields: object) -> bytes:
    response = {"subtype": subtype, "request_id": request_id, **fields}
    return json.dumps({"type": "control_response", "response": response}).encode() + b"\n"
