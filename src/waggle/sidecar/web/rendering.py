"""Runs a view and fills in its template, which has the same name."""

from collections.abc import Mapping
from pathlib import Path

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from waggle.errors import NotFound, WaggleError
from waggle.sidecar.services import Services
from waggle.sidecar.web import markup, wording
from waggle.sidecar.web.files import HEADERS
from waggle.sidecar.web.screens import PARTS, SCREENS
from waggle.sidecar.web.screens.home import needs
from waggle.sidecar.web.visit import Visit, address
from waggle.wire import clip, one_line

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["address"] = address
_TEMPLATES.filters |= {
    function.__name__: function
    for function in (
        *(clip, one_line, markup.markdown, markup.visible),
        *(wording.clock, wording.count, wording.relative, wording.span, wording.standing, wording.tone, wording.words),
        *(wording.compact, wording.percent),
    )
}


def render_start(services: Services, problem: WaggleError | None = None) -> HTMLResponse:
    return _render(
        "start", problem.status if problem else 200, workspaces=services.memory.workspaces.all(), problem=problem
    )


def render_screen(services: Services, workspace_id: str, name: str, query: Mapping[str, str]) -> HTMLResponse:
    try:
        visit = Visit(services, services.memory.workspaces.get(workspace_id), name, query)
    except NotFound as problem:
        return render_start(services, problem)
    if name in PARTS:
        return _render(name, 200, visit=visit, **PARTS[name](visit))
    frame = {"visit": visit, "workspaces": services.memory.workspaces.all(), "needs": needs(visit)}
    try:
        if name not in SCREENS:
            raise NotFound("There is no such screen.")
        return _render(name, 200, **frame, **SCREENS[name](visit))
    except WaggleError as problem:
        return _render("problem", problem.status, **frame, problem=problem)


def _render(name: str, status: int, /, **context: object) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(f"{name}.html").render(context), status, HEADERS)
