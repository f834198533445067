"""Fetching a web page, with the user's leave."""

from pydantic import Field

from waggle.agents.pages import download, is_listed
from waggle.agents.team import Agent
from waggle.agents.toolbox.call import MAX_OUTPUT_CHARS, Call
from waggle.egress.brief import element
from waggle.errors import Forbidden
from waggle.wire import clip


class Fetch(Call):
    """Get the text of a public web page. The user may be asked first."""

    url: str = Field(max_length=2000)

    @classmethod
    def suits(cls, agent: Agent) -> bool:
        """An address can carry whatever the model knows."""
        return agent.team.run.sensitivity != "private"

    def run(self, agent: Agent) -> str:
        team, approved = agent.team, set()

        def permit(url: str, host: str) -> None:
            if denial := team.audience().policy.denial(host):
                raise Forbidden(denial)
            listed = team.run.sensitivity == "normal" and is_listed(host, team.config.agents.fetch_allow)
            if not (listed or host in approved or agent.is_allowed(self.tool_name(), url)):
                raise Forbidden(f"The user did not allow a request to {host}; go on without it.")
            approved.add(host)

        if agent.redact(self.url) != self.url:
            raise Forbidden("That address holds a secret.")
        text = agent.redact(download(self.url, permit, team.control.stop))
        return element("page", clip(text, MAX_OUTPUT_CHARS - 500), url=self.url)
