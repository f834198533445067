"""The personas' tools. To add one, write a `Call`, list it here and name it in the personas that should have it."""

import contextlib

from pydantic import ValidationError

from waggle.agents.failures import Stopped
from waggle.agents.team import Agent
from waggle.agents.toolbox.call import MAX_OUTPUT_CHARS, Asked, Call
from waggle.agents.toolbox.delegation import GetAgentResult, ListAgents, SpawnAgent
from waggle.agents.toolbox.files import EditFile, ListFiles, ReadFile, SearchFiles, WriteFile
from waggle.agents.toolbox.history import GitDiff, GitLog, GitStatus
from waggle.agents.toolbox.mail import CheckAgentMessages, SendAgentMessage
from waggle.agents.toolbox.notes import Recall, Remember
from waggle.agents.toolbox.shell import Shell
from waggle.agents.toolbox.web import Fetch
from waggle.errors import BadInput, WaggleError
from waggle.executor import ToolCall, ToolResult
from waggle.wire import first_problem

TOOLS: dict[str, type[Call]] = {
    tool.tool_name(): tool
    for tool in (
        *(ReadFile, ListFiles, SearchFiles, WriteFile, EditFile),
        *(GitStatus, GitDiff, GitLog, Shell, Fetch, Recall, Remember),
        *(SpawnAgent, ListAgents, GetAgentResult, SendAgentMessage, CheckAgentMessages),
    )
}


def offered(agent: Agent) -> list[type[Call]]:
    allowed = agent.tools if agent.endpoint.settings.tools else frozenset()
    return [tool for name, tool in TOOLS.items() if name in allowed and tool.suits(agent)]


def runs_alongside(asked: Asked) -> bool:
    return asked.name in TOOLS and TOOLS[asked.name].alongside


def use(agent: Agent, asked: Asked) -> str:
    """Do what the model asked for, if it may, and give what it is to be told."""
    team = agent.team
    if team.control.stop.is_set():
        raise Stopped
    _announce(agent, asked)
    try:
        ok, output = True, _run(agent, asked)
    except ValidationError as error:
        ok, output = False, f"Error: {first_problem(error.errors())}."
    except OSError as error:
        ok, output = False, f"Error: {error.strerror or error}."
    except (WaggleError, ValueError) as error:
        ok, output = False, f"Error: {error}"
    # Redacted before the final cut, which could leave half a secret that no rule knows.
    output = agent.redact(output[: 2 * MAX_OUTPUT_CHARS])
    if len(output) > MAX_OUTPUT_CHARS:
        output = f"{output[:MAX_OUTPUT_CHARS]}\n[Cut short: ask for less.]"
    team.control.emit(ToolResult(ok=ok, text=agent.label(output)))
    return output or "(nothing)"


def _run(agent: Agent, asked: Asked) -> str:
    with contextlib.nullcontext() if runs_alongside(asked) else agent.team.tool_turn:
        tools = {tool.tool_name(): tool for tool in offered(agent)}
        if asked.name not in tools:
            raise BadInput(f"You have no tool {asked.name}; you have {', '.join(tools) or 'none'}.")
        if asked.name not in agent.tools_used:
            agent.tools_used.append(asked.name)
        return tools[asked.name].model_validate(asked.arguments).run(agent)


def _announce(agent: Agent, asked: Asked) -> None:
    control = agent.team.control
    name = asked.name if asked.name in TOOLS else "unknown"
    subject = agent.label(str(next(iter(asked.arguments.values()), "")))
    control.emit(ToolCall(name=name, text=subject))
