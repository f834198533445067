"""Claude Code's transcripts, its auto-memory, and the instructions that no repository holds."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from waggle.executor import Env
from waggle.tools.claude_code import route as routes
from waggle.tools.claude_code import settings
from waggle.tools.claude_code.transcripts import ELSEWHERE, TRANSCRIPTS
from waggle.tools.history import History, MemoryFile, folder_named, slug
from waggle.tools.routes import Address


class ClaudeHistory(History):
    def transcripts(self, env: Env) -> Iterable[Path]:
        """Those of sub-agents lie deeper."""
        return settings.config_dir(env).glob("projects/*/*.jsonl")

    def memory_files(self, env: Env) -> Iterator[MemoryFile]:
        top = settings.config_dir(env)
        yield from (MemoryFile(path, personal=True) for path in (top / "CLAUDE.md", *top.glob("rules/**/*.md")))
        for folder in top.glob("projects/*/"):
            project = _project(folder)
            yield from (MemoryFile(path, project or folder) for path in folder.glob("memory/**/*.md"))
            if project:
                yield MemoryFile(project / "CLAUDE.local.md", project, personal=True)

    def address(self, route: str, project: Path | None, env: Env) -> Address:
        configured = routes.session_destination(settings.session_env(env, project, settings.MANAGED_DIR))
        return Address() if route == ELSEWHERE and configured.destination == "anthropic" else configured


def _project(folder: Path) -> Path | None:
    """Its name has lost the path's punctuation, which a transcript in it still has."""
    for path in folder.glob("*.jsonl"):
        if cwd := next((turn.cwd for turn in TRANSCRIPTS.turns(path) if turn.cwd), None):
            return next((each for each in (cwd, *cwd.parents) if slug(each) == slug(folder.name)), cwd)
    return folder_named(folder.name)


HISTORY = ClaudeHistory()
