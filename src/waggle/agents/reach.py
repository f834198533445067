"""Which files an agent's tools may touch. A path counts as where it really leads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from waggle.errors import Forbidden


@dataclass(frozen=True)
class Reach:
    """All of its paths are real ones."""

    root: Path
    cwd: Path
    hidden: Sequence[Path]
    writable: Path | None

    def admits(self, target: Path) -> bool:
        return (
            target.is_relative_to(self.root)
            and ".git" not in _folded(target.relative_to(self.root)).parts
            and not any(_folded(target).is_relative_to(_folded(folder)) for folder in self.hidden)
        )

    def to_read(self, path: str) -> Path:
        target = (self.cwd / path).resolve()
        # After a loop of links, the rest of a path is left unresolved.
        if not self.admits(target) or target.resolve() != target:
            raise Forbidden(f"{path} is out of reach: only the workspace's own files are, less .git.")
        return target

    def to_write(self, path: str) -> Path:
        target = self.to_read(path)
        if not (self.writable and target.is_relative_to(self.writable)):
            raise Forbidden(f"{path} may not be changed by this task.")
        return target


def _folded(path: Path) -> Path:
    """Some file systems ignore letter case."""
    return Path(str(path).casefold())
