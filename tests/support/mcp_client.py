"""The official MCP client, made blocking, with `waggle mcp` as its server."""

from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types

from support.user import WAGGLE


class McpSession:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def call(self, tool, *, fails=False, meta=None, **arguments):
        result = self._portal.call(partial(self.client.call_tool, tool, arguments, meta=meta))
        assert result.is_error == fails, result
        return "\n".join(block.text for block in result.content)


@contextmanager
def mcp_session(user, *args, name="some-editor", cwd=None, env=None, roots=None, command=(WAGGLE, "mcp")):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    program, *words = map(str, [*command, *args])
    client = Client(
        StdioServerParameters(command=program, args=words, env=user.env | (env or {}), cwd=cwd or user.project),
        client_info=types.Implementation(name=name, version="1"),
        list_roots_callback=None if roots is None else list_roots,
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield McpSession(portal, client)
