"""Codex's rollouts, archived and compressed ones too, and its memories."""

from collections.abc import Iterator
from pathlib import Path

from waggle.executor import Env
from waggle.tools.codex import config
from waggle.tools.codex.dialect import DIALECT
from waggle.tools.codex.route import session_destination
from waggle.tools.history import History, MemoryFile
from waggle.tools.routes import Address


class CodexHistory(History):
    def transcripts(self, env: Env) -> Iterator[Path]:
        for folder in ("sessions", "archived_sessions"):
            for pattern in ("*.jsonl", "*.jsonl.zst"):
                yield from (config.codex_home(env) / folder).rglob(pattern)

    def memory_files(self, env: Env) -> Iterator[MemoryFile]:
        top = config.codex_home(env)
        for name in ("AGENTS.md", "memories/MEMORY.md", "memories/memory_summary.md"):
            yield MemoryFile(top / name, personal=True)

    def address(self, route: str, project: Path | None, env: Env) -> Address:
        """`route` is the name of a provider."""
        if not route:
            return DIALECT.address({}, env)
        return session_destination(config.variants(env, config.SYSTEM_DIR), env, route)


HISTORY = CodexHistory()
