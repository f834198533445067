"""The command line of a Claude Code run."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from waggle.executor import Access, Job, Mode
from waggle.git import git
from waggle.settings import write_private
from waggle.tools.agent_shell import cache_variables
from waggle.tools.claude_code import shell
from waggle.tools.claude_code.program import PROGRAM
from waggle.tools.claude_code.settings import Settings, config_dir, project_rules, state_path
from waggle.tools.config_files import Table
from waggle.tools.environment import for_run, home, temporary_folder
from waggle.tools.headless import Command
from waggle.tools.paths import pattern_for

SWITCHED_OFF = (
    "hooks",
    "your MCP servers",
    "plugins, skills and subagents",
    "allow rules",
    "project settings other than deny rules",
    "auto-memory",
    "instructions for subfolders and path-scoped rules",
)
_STREAMING = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_READ_ONLY = ("--permission-mode", "dontAsk")
_WRITING = ("--permission-mode", "acceptEdits", "--permission-prompt-tool", "stdio")
_READING_TOOLS = ("Read", "Glob", "Grep")
_WRITING_TOOLS = (*_READING_TOOLS, "Edit", "Write", "NotebookEdit", "WebFetch")
_SHELL = "shell"
_SETTINGS_FILE = "claude-settings.json"


def modes(obstacle: str | None) -> dict[Access, Mode]:
    """`obstacle` is why commands cannot be confined here."""
    if obstacle:
        notice = f"Claude Code can edit files but has no shell, so it cannot run the tests. {obstacle}"
        writing = Mode(switched_off=(_SHELL, "web search"), notices=(notice,))
    else:
        reach = "Claude Code's commands can read files outside the workspace, though not Waggle's."
        asking = "Claude Code asks for approval before it fetches a page or lets a command use the network."
        writing = Mode(switched_off=("commits", "web search"), notices=(reach, asking))
    return {"read-only": Mode(switched_off=("shell and edits", "web access")), "workspace-write": writing}


def restricted_to(settings: Table, scratch: Path) -> list[str]:
    """The flags that put `settings` in the place of the user's and the project's."""
    path = scratch / _SETTINGS_FILE
    write_private(path, json.dumps(settings))
    return ["--restricted", "--settings", str(path)]


def build(job: Job, settings: Settings, scratch: Path, foreign: frozenset[str]) -> Command:
    unneeded = frozenset(name for name in foreign if name not in settings.helpers)
    env = for_run(job, settings.env, unneeded, [config_dir(job.env), state_path(job.env)])
    cwd = job.cwd.resolve()
    top = job.writable.resolve() if job.writable else next(filter(_is_checkout, (cwd, *cwd.parents)), cwd)
    shared_git = _shared_git(top) if job.writable else None
    rules = sum((project_rules(folder, folder) for folder in dict.fromkeys((top, cwd))), settings.rules)
    if shared_git:
        # The worktree lacks the user's local settings, and its agent could have taken a rule out of the others.
        rules += project_rules(shared_git.parent, top) + project_rules(shared_git.parent, shared_git.parent)
    hidden = dict.fromkeys(form for folder in job.hidden for form in (folder, folder.resolve()))
    containment = [f"Read(/{pattern_for(folder)}/**)" for folder in hidden]

    own: Table = {"permissions": asdict(rules)}
    tools = _WRITING_TOOLS if job.writable else _READING_TOOLS
    if has_shell := _has_shell(job):
        temporary = temporary_folder(scratch)
        env |= cache_variables(temporary) | {"CLAUDE_CODE_TMPDIR": str(temporary)}
        env["CLAUDE_ENV_FILE"] = str(shell.preamble(settings.env, scratch))
        # Beside the sandbox, so that the leave to run commands cannot outlast it if the file is dropped.
        own["permissions"]["allow"] = ["Bash"]
        own["sandbox"] = shell.sandbox(job, settings, shared_git, temporary, scratch / _SETTINGS_FILE)

    argv = [job.readiness.path or PROGRAM.command, *_STREAMING, "--include-partial-messages", "--strict-mcp-config"]
    argv += [*(_WRITING if job.writable else _READ_ONLY), "--tools", ",".join([*tools, "Bash"] if has_shell else tools)]
    argv += restricted_to(settings.carried | own, scratch)
    # Not in the settings file, which is dropped whole if the tool dislikes one of the user's values.
    argv += [f"--disallowedTools={rule}" for rule in containment]
    if _is_checkout(top) and not has_shell:
        unreadable = [glob for rule in (*containment, *rules.deny) if (glob := _absolute_glob(rule, cwd, home(env)))]
        argv += ["--mcp-config", _git_server(top, scratch, unreadable), "--allowedTools=mcp__git"]
    if top != cwd:
        argv.append(f"--add-dir={top}")
    if job.model:
        argv.append(f"--model={job.model}")
    if job.session_id:
        argv.append(f"--resume={job.session_id}")

    # `client_composed` keeps `@file` from uploading the file, and `/word` from running a command.
    message = {"type": "user", "client_composed": True, "message": {"role": "user", "content": job.message}}
    return Command(argv, env, json.dumps(message).encode() + b"\n", converses=job.writable is not None)


def _is_checkout(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _shared_git(worktree: Path) -> Path | None:
    printed = git(worktree, "rev-parse", "--git-common-dir")
    return (worktree / os.fsdecode(printed).removesuffix("\n")).resolve() if printed else None


def _has_shell(job: Job) -> bool:
    """As the user was told when they confirmed."""
    mode = job.readiness.modes.get(job.access)
    return job.writable is not None and mode is not None and _SHELL not in mode.switched_off


def _git_server(root: Path, scratch: Path, unreadable: list[str]) -> str:
    """Writes the MCP configuration that gives an agent with no shell a view of git, and returns its path."""
    scope, config = scratch / "git-scope.json", scratch / "claude-mcp.json"
    write_private(scope, json.dumps({"root": str(root), "scratch": str(scratch), "unreadable": unreadable}))
    script = Path(__file__).parent.with_name("git_server.py")
    server = {"type": "stdio", "command": sys.executable, "args": ["-I", "-S", str(script), str(scope)]}
    write_private(config, json.dumps({"mcpServers": {"git": server}}))
    return str(config)


def _absolute_glob(rule: str, cwd: Path, user_home: Path) -> str | None:
    """The files that a deny rule keeps from being read."""
    if rule == "Read":
        return "/**"
    if not (rule.startswith("Read(") and rule.endswith(")")):
        return None
    pattern = rule[len("Read(") : -1].rstrip("/")
    if pattern.startswith("//"):
        return pattern[1:]
    if pattern.startswith("~/"):
        return pattern_for(user_home.resolve()) + pattern[1:]
    pattern = pattern.removeprefix("./")
    return f"{pattern_for(cwd)}/{pattern if '/' in pattern else f'**/{pattern}'}"
