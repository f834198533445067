"""Git's view of the workspace. The model gives revisions and paths, never options."""

import tempfile
from typing import ClassVar

from pydantic import Field

from waggle.agents.team import Agent
from waggle.agents.toolbox.call import Call
from waggle.errors import BadInput
from waggle.tools.git_server import Refusal, Repository
from waggle.tools.paths import pattern_for


class _Git(Call):
    command: ClassVar[str]
    path: str = Field(default="", description="Only this file or folder")

    def run(self, agent: Agent) -> str:
        reach = agent.team.reach
        path = reach.to_read(self.path) if self.path else reach.root
        hidden = [pattern_for(each) for each in reach.hidden if each.is_relative_to(reach.root)]
        try:
            repository = Repository(str(reach.root), tempfile.gettempdir(), hidden)
            return repository.answer(self.command, self.model_dump() | {"path": str(path)})
        except Refusal as refusal:
            raise BadInput(str(refusal)) from None


class GitStatus(_Git):
    """The branch, and the changed and untracked files."""

    command = "status"


class GitDiff(_Git):
    """The changes since a revision, or within a range."""

    command = "diff"
    revision: str = Field(default="HEAD", description="A commit, a branch, or a range such as main...HEAD")
    stat: bool = Field(default=False, description="Only list the files that changed")


class GitLog(_Git):
    """The history of commits."""

    command = "log"
    revision: str = "HEAD"
    limit: int = Field(default=20, ge=1, le=200)
    patch: bool = Field(default=False, description="Include each commit's diff")
