"""The tools through which agents share with each other: mail and skills."""

from pydantic import Field

from waggle.dispatch.mail import Outgoing
from waggle.sidecar.mcp.calls import Call
from waggle.sidecar.mcp.visitors import Agent
from waggle.sidecar.pace import Cost
from waggle.sidecar.services import Services


class SendAgentMessage(Call, Outgoing):
    """Send a short message to the agents that are working in another project, if the user has linked the two."""

    def cost(self) -> Cost:
        return {"signals": 1}

    def run(self, agent: Agent, services: Services) -> str:
        return services.mailboxes.send(self, agent.tool, agent.audience)


class CheckAgentMessages(Call):
    """Read the messages that agents in linked projects have sent here. Each is delivered once."""

    peek: bool = Field(default=False, description="Leave them in the mailbox.")

    def run(self, agent: Agent, services: Services) -> str:
        return services.mailboxes.check(agent.audience, peek=self.peek)[0]


class ListSkills(Call):
    """List the procedures that the user has approved for this project. Look here before a job of many steps."""

    read_only = True

    def run(self, agent: Agent, services: Services) -> str:
        return services.diffusion.offer(agent.audience, None)


class GetSkill(Call):
    """Read one of the procedures that `list_skills` names."""

    read_only = True
    skill: str = Field(alias="name", min_length=1)

    def run(self, agent: Agent, services: Services) -> str:
        return services.diffusion.offer(agent.audience, self.skill)
