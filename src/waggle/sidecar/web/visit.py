"""What a view is given: the services, the workspace and the URL."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from waggle.errors import BadInput
from waggle.memory.workspaces import Workspace
from waggle.sidecar.services import Services

Context = dict[str, Any]


def address(workspace_id: str, screen: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"/w/{quote(workspace_id, safe='')}/{screen}" + (f"?{urlencode(given, safe=',{}')}" if given else "")


@dataclass(frozen=True)
class Visit:
    services: Services
    workspace: Workspace
    screen: str
    query: Mapping[str, str]

    def text(self, name: str) -> str:
        return self.query.get(name, "")

    def number(self, name: str) -> int:
        text = self.text(name) or "0"
        if not text.isdecimal() or len(text) > 15:
            raise BadInput(f"`{name}` in this address is not a number; leave it out.")
        return int(text)

    def to(self, screen: str, /, **query: object) -> str:
        return address(self.workspace.id, screen, **query)

    def here(self, **changes: object) -> str:
        """This URL with some of its query changed. An empty value removes a name."""
        return self.to(self.screen, **{**self.query, **changes})

    @property
    def api(self) -> str:
        return f"/api/workspaces/{quote(self.workspace.id, safe='')}"
