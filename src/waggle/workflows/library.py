"""The templates that can be run by name: the user's own, and those that ship with Waggle."""

from pathlib import Path

from waggle.errors import BadInput, NotFound
from waggle.settings import Home
from waggle.tools.safe_yaml import MAX_CHARS
from waggle.wire import Model, one_line
from waggle.workflows.template import Template, parse

_SHIPPED = Path(__file__).with_name("templates")
_SUFFIXES = (".yaml", ".yml", ".json")


class Listed(Model):
    name: str
    path: Path
    template: Template | None = None
    problem: str | None = None


def listing(home: Home) -> list[Listed]:
    return [_listed(name, path) for name, path in sorted(_paths(home).items())]


def named(home: Home, name: str) -> Template:
    paths = _paths(home)
    if name.lower() not in paths:
        known = ", ".join(sorted(paths))
        raise NotFound(f"There is no file or template {one_line(name, 200)!r}; name a file, or one of {known}.")
    return _load(paths[name.lower()])


def _paths(home: Home) -> dict[str, Path]:
    files = (path for folder in (_SHIPPED, home.path / "workflows") for path in sorted(folder.glob("[!.]*")))
    return {path.stem.lower(): path for path in files if path.suffix.lower() in _SUFFIXES and path.is_file()}


def _listed(name: str, path: Path) -> Listed:
    try:
        return Listed(name=name, path=path, template=_load(path))
    except BadInput as error:
        return Listed(name=name, path=path, problem=str(error))


def _load(path: Path) -> Template:
    try:
        with path.open(encoding="utf-8") as file:
            return parse(file.read(MAX_CHARS + 1), str(path))
    except OSError, UnicodeDecodeError:
        raise BadInput(f"{path} cannot be read as UTF-8 text; save it as that.") from None
