"""An outside program. Its package has one module, of a fixed name, for each thing that Waggle can do with it."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from waggle.tools.headless import HeadlessTool
    from waggle.tools.history import History
    from waggle.tools.hook_events import Dialect
    from waggle.tools.hook_setup import HookSetup
    from waggle.tools.locating import Locator
    from waggle.tools.mcp_setup import McpSetup
    from waggle.tools.opening import Opener
    from waggle.tools.transcripts import Transcripts


@dataclass(frozen=True)
class Tool:
    """A part is imported when it is first asked for, and is None if the package has no such module."""

    id: str
    name: str
    package: str
    rank: int = 100
    """Its place in every list, and in the fixed order that settles a tie between executors."""
    session_variables: tuple[str, ...] = ()
    """Set for the commands that its agent runs, and never in the user's own shell."""
    skill_folders: tuple[str, ...] = ()
    """Each starts with `$VARIABLE/` or `~/`. The first that can be filled in is where the user's skills go."""
    destination: str | None = None
    """Where its requests usually go, if it has no adapter to work that out."""
    rerouting: str | None = None
    """Matches an argument that sends its requests elsewhere than its settings say, which no hook payload tells."""

    @cached_property
    def locator(self) -> Locator | None:
        return cast("Locator | None", self._part("locator"))

    @cached_property
    def adapter(self) -> HeadlessTool | None:
        return cast("HeadlessTool | None", self._part("adapter"))

    @cached_property
    def hook_setup(self) -> HookSetup | None:
        return cast("HookSetup | None", self._part("hook_setup"))

    @cached_property
    def dialect(self) -> Dialect | None:
        return cast("Dialect | None", self._part("dialect"))

    @cached_property
    def transcripts(self) -> Transcripts | None:
        return cast("Transcripts | None", self._part("transcripts"))

    @cached_property
    def history(self) -> History | None:
        return cast("History | None", self._part("history"))

    @cached_property
    def mcp_setup(self) -> McpSetup | None:
        return cast("McpSetup | None", self._part("mcp_setup"))

    @cached_property
    def opener(self) -> Opener | None:
        return cast("Opener | None", self._part("opener"))

    def _part(self, name: str) -> Any:
        """`ADAPTER` in the package's `adapter.py`, and so on."""
        module = f"{self.package}.{name}"
        return getattr(import_module(module), name.upper()) if find_spec(module) else None
