"""The command line of a read-only Claude Code run."""

import json
import os
import sys
from pathlib import Path

from waggle.executor import Job
from waggle.settings import write_private
from waggle.tools.claude_code.program import PROGRAM
from waggle.tools.claude_code.settings import HELPERS, Settings, project_deny_rules
from waggle.tools.config_files import Table
from waggle.tools.environment import for_run, home
from waggle.tools.headless import Command
from waggle.tools.paths import pattern_for, real

SWITCHED_OFF = (
    "shell and edits",
    "web access",
    "hooks",
    "your MCP servers",
    "plugins, skills and subagents",
    "allow rules",
    "project settings other than deny rules",
    "auto-memory",
    "instructions for subfolders and path-scoped rules",
)
_STREAMING = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_READ_ONLY = ("--strict-mcp-config", "--permission-mode", "dontAsk", "--tools", "Read,Glob,Grep")


def restricted_to(settings: Table, scratch: Path) -> list[str]:
    """The flags that put `settings` in the place of the user's and the project's."""
    path = scratch / "claude-settings.json"
    write_private(path, json.dumps(settings))
    return ["--restricted", "--settings", str(path)]


def build(job: Job, settings: Settings, scratch: Path, foreign: frozenset[str]) -> Command:
    cwd = real(job.cwd)
    root = next((folder for folder in (cwd, *cwd.parents) if os.path.exists(folder / ".git")), None)
    deny = [*settings.deny, *project_deny_rules(root or cwd, cwd)]
    hidden = dict.fromkeys(form for folder in job.hidden for form in (folder, real(folder)))
    containment = [f"Read(/{pattern_for(folder)}/**)" for folder in hidden]

    argv = [job.readiness.path or PROGRAM.command, *_STREAMING, *_READ_ONLY]
    argv += restricted_to(settings.carried | {"permissions": {"deny": deny}}, scratch)
    # Not in the settings file, which is dropped whole if the tool dislikes one of the user's values.
    argv += [f"--disallowedTools={rule}" for rule in containment]
    if root:
        unreadable = [glob for rule in (*containment, *deny) if (glob := _absolute_glob(rule, cwd, home(job.env)))]
        argv += ["--mcp-config", _git_server(root, scratch, unreadable), "--allowedTools=mcp__git"]
        argv += [f"--add-dir={root}"] if root != cwd else []
    if job.model:
        argv.append(f"--model={job.model}")

    helpers = " ".join(settings.carried.get(key, "") for key in HELPERS)
    env = for_run(job, settings.env, frozenset(name for name in foreign if name not in helpers))
    # `client_composed` keeps `@file` from uploading the file, and `/word` from running a command.
    message = {"type": "user", "client_composed": True, "message": {"role": "user", "content": job.message}}
    return Command(argv, env, json.dumps(message).encode() + b"\n")


def _git_server(root: Path, scratch: Path, unreadable: list[str]) -> str:
    """Writes the MCP configuration that gives an agent with no shell a view of git, and returns its path."""
    scope, config = scratch / "git-scope.json", scratch / "claude-mcp.json"
    write_private(scope, json.dumps({"root": str(root), "scratch": str(scratch), "unreadable": unreadable}))
    script = Path(__file__).with_name("git_server.py")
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
        return pattern_for(real(user_home)) + pattern[1:]
    pattern = pattern.removeprefix("./")
    return f"{pattern_for(cwd)}/{pattern if '/' in pattern else f'**/{pattern}'}"
