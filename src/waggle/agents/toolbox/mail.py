"""Mail to and from the agents of linked workspaces."""

from pydantic import Field

from waggle.agents.team import Agent
from waggle.agents.toolbox.call import Call
from waggle.dispatch.mail import Outgoing
from waggle.memory.frames import strictest


class _MailCall(Call):
    @classmethod
    def suits(cls, agent: Agent) -> bool:
        run = agent.team.run
        return not run.team_task_id and bool(agent.team.supplies.mailboxes.links.of(run.workspace_id))


class SendAgentMessage(_MailCall, Outgoing):
    """Send a short message to the agents that are working in a linked project."""

    def run(self, agent: Agent) -> str:
        run = agent.team.run
        return agent.team.supplies.mailboxes.send(self, run.executor_id, agent.team.audience(), run.sensitivity)


class CheckAgentMessages(_MailCall):
    """Read the messages that agents in linked projects have sent here."""

    peek: bool = Field(default=False, description="Leave them in the mailbox.")

    def run(self, agent: Agent) -> str:
        run, supplies = agent.team.run, agent.team.supplies
        text, letters = supplies.mailboxes.check(agent.team.audience(), peek=self.peek, run_id=run.id)
        supplies.records.update(
            run.id, sensitivity=strictest([run.sensitivity, *(each.sensitivity for each in letters)])
        )
        return text
