"""The skills that Waggle has put in tools' folders."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from waggle.dispatch.diffusion import remove_unless_edited
from waggle.dispatch.uninstalling.step import Done, Step, refuse
from waggle.dispatch.uninstalling.stored import Stored
from waggle.errors import Conflict
from waggle.executor import Env
from waggle.memory.skill_files import read_skill
from waggle.memory.skills import Skill, Skills
from waggle.tools import load_tools
from waggle.tools.skill_folders import skill_folder


def skill_steps(stored: Stored, env: Env) -> Iterator[Step]:
    skills = _on_record(stored)
    for skill in skills or ():
        for tool_id, (path, _) in skill.installed.items():
            yield Step("skill", f"remove the skill {path.parent}", partial(_remove, stored, skill, tool_id))
    for path in _look_alikes(env) if skills is None else ():
        doubt = "The store is damaged, so it is not known whether Waggle installed it; if so, delete that folder."
        yield Step("skill", f"remove the skill {path.parent}", partial(refuse, doubt))


def any_installed(stored: Stored) -> bool:
    return any(skill.installed for skill in _on_record(stored) or ())


def _on_record(stored: Stored) -> list[Skill] | None:
    rows = stored.peek("SELECT skill FROM skills")
    try:
        return None if rows is None else list(map(Skill.model_validate_json, rows))
    except ValidationError:
        return None


def _remove(stored: Stored, skill: Skill, tool_id: str) -> Done:
    note = None
    try:
        remove_unless_edited(*skill.installed[tool_id])
    except Conflict:
        note = "You have edited it, so it stays as your own."
    if stored.store:
        skills = Skills(stored.store)
        skill = skills.find(skill.id)
        others = {other: copy for other, copy in skill.installed.items() if other != tool_id}
        skills.keep(skill.model_copy(update={"installed": others}))
    return Done(note=note)


def _look_alikes(env: Env) -> Iterator[Path]:
    """Those that are laid out exactly as Waggle writes them."""
    for tool in load_tools().values():
        for path in sorted(skill_folder(tool, env).glob("*/SKILL.md")) if tool.skill_folders else ():
            with contextlib.suppress(OSError, ValueError):
                if (text := path.read_text("utf-8")) == str(read_skill(text, path.parent.name)):
                    yield path
