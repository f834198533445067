"""Sub-agents. A child has no tool, access or destination that its parent lacks."""

from pydantic import Field

from waggle.agents.endpoint import Endpoint
from waggle.agents.failures import Failed, Stopped
from waggle.agents.personas import GENERALIST, Persona
from waggle.agents.sub_agents import SubAgent
from waggle.agents.team import Agent
from waggle.agents.toolbox.call import Call
from waggle.egress.brief import element
from waggle.errors import BadInput, Conflict, Forbidden, NotFound
from waggle.wire import new_id, now, one_line

CUSTOM, FALLBACK = "custom", "analyst"


class SpawnAgent(Call):
    """Give part of the task to a sub-agent and get its result. Several calls in one turn work side by side."""

    alongside = True
    name: str = Field(max_length=60, pattern=r"\S")
    role: str = Field(description="researcher, writer, coder, analyst, reviewer, planner, summarizer, or custom")
    task: str = Field(max_length=20_000, pattern=r"\S", description="Complete in itself: it sees nothing that you do")
    context: str = Field(default="", max_length=100_000)
    tools: list[str] = Field(default=[], description="For the role custom: which of your own tools it gets")
    model: str = Field(default="", description="A configured model; yours by default")
    max_turns: int = Field(default=50, ge=1)

    @classmethod
    def suits(cls, agent: Agent) -> bool:
        caps = agent.team.config.agents
        return agent.depth < caps.max_depth and caps.max_descendants > 0

    def run(self, agent: Agent) -> str:
        team, kept = agent.team, agent.team.supplies.sub_agents
        role, persona = self._persona(agent)
        agent_id, name = new_id(), one_line(self.name, 60)
        child = Agent(
            team,
            persona,
            self._endpoint(agent),
            tools=agent.tools & set(self.tools if role == CUSTOM and self.tools else persona.traits.tools),
            max_turns=min(self.max_turns, agent.max_turns),
            depth=agent.depth + 1,
            id=agent_id,
            name=name,
        )
        if not team.take_descendant():
            raise Conflict(
                f"This run has had its {team.config.agents.max_descendants} sub-agents; do the rest yourself."
            )
        ids = {"agent_id": agent_id, "run_id": team.job.run_id, "parent_id": agent.id}
        record = SubAgent.model_validate({**ids, "name": name, "role": role, "task": self.task, "started_at": now()})
        record = kept.start(record, team.run)
        ok, response = False, "It crashed; see the sidecar's log."
        try:
            ok, response = True, team.work(child, self._message(agent))
        except Stopped:
            response = "It was ended with its run."
            raise
        except Failed as failed:
            response = child.redact(str(failed))
            if failed.failure.kind in ("auth", "quota", "rate_limited") and child.endpoint == agent.endpoint:
                raise
        finally:
            record = kept.end(record, team.run, response, ok=ok, tools=child.tools_used, usage=child.usage)
        return _report(record)

    def _persona(self, parent: Agent) -> tuple[str, Persona]:
        personas, role = parent.team.personas, self.role.strip().lower()
        role = role if role in personas or role == CUSTOM else FALLBACK
        persona = personas.get(role) or personas[GENERALIST if self.tools else FALLBACK]
        if persona.problem:
            raise Conflict(f"The role {role} cannot be used; choose another.")
        return role, persona

    def _endpoint(self, parent: Agent) -> Endpoint:
        if self.model in ("", parent.endpoint.settings.model):
            return parent.endpoint
        for table, settings in parent.team.config.models.items():
            if self.model in (table, settings.model):
                endpoint = Endpoint.of(parent.team.config, table)
                try:
                    parent.team.require_confirmed_route(endpoint)
                except Failed as failed:
                    raise Forbidden(str(failed)) from None
                return endpoint
        raise BadInput(f"No model {self.model} is configured; leave `model` out to use your own.")

    def _message(self, parent: Agent) -> str:
        job = parent.team.job
        context = [f"# Context\n\n{element('context', self.context)}"] if self.context else []
        return "\n\n".join([f"Workspace: {job.cwd}\nAccess: {job.access}", *context, "# Task", self.task])


class ListAgents(Call):
    """List this run's sub-agents, active and completed, with the start of each result."""

    def run(self, agent: Agent) -> str:
        lines = [
            f"- {each.name} ({each.role}, {each.agent_id}) {each.status}: {one_line(each.response or each.task, 200)}"
            for each in agent.team.supplies.sub_agents.of(agent.team.job.run_id)
        ]
        return "\n".join(lines) or "There are no sub-agents yet."


class GetAgentResult(Call):
    """Get the whole result of one of this run's sub-agents."""

    agent_id: str = Field(description="Its id or its name")

    def run(self, agent: Agent) -> str:
        for each in reversed(agent.team.supplies.sub_agents.of(agent.team.job.run_id)):
            if self.agent_id in (each.agent_id, each.name):
                return f"{each.name} is still running." if each.status == "running" else _report(each)
        raise NotFound(f"There is no sub-agent {self.agent_id}; list_agents shows them.")


def _report(agent: SubAgent) -> str:
    return (
        f"## Sub-agent {'result' if agent.status == 'done' else 'error'}: {agent.name}\n"
        f"- Id: {agent.agent_id}\n"
        f"- Role: {agent.role}\n"
        f"- Duration: {agent.duration / 1000:.1f} s\n"
        f"- Tools used: {', '.join(agent.tools_used) or 'none'}\n"
        f"- Tokens: {agent.usage.input_tokens} in, {agent.usage.output_tokens} out\n\n"
        f"{agent.response}"
    )
