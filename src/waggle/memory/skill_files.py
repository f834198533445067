"""The SKILL.md format: YAML front matter with a name and a description, and then the procedure."""

import json
import re
from dataclasses import dataclass

from waggle.tools import safe_yaml
from waggle.wire import one_line

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FENCED = re.compile(r"(`{3,20})\w*\n(.*)\n\1", re.DOTALL)


@dataclass(frozen=True)
class SkillFile:
    name: str
    description: str
    body: str

    def __str__(self) -> str:
        """With these two keys and no others: front matter can also grant tools and register hooks."""
        description = json.dumps(self.description, ensure_ascii=False)
        return f"---\nname: {self.name}\ndescription: {description}\n---\n\n{self.body}\n"


def read_skill(text: str, name: str) -> SkillFile:
    """Whatever an agent wrote, as a skill. `name` stands in if it gives none."""
    text = re.sub(r"\r\n?", "\n", text).lstrip("\ufeff")
    text = fenced[2] if (fenced := _FENCED.fullmatch(text.strip())) else text
    front = _FRONT_MATTER.match(text)
    fields = _fields(front[1]) if front else {}
    # Claude Code runs the command in !`...` as it loads a skill.
    body = text[front.end() if front else 0 :].strip().replace("!`", "! `").replace("```!", "```")
    folder_name = re.sub(r"[^a-z0-9]+", "-", (fields.get("name") or name).lower())[:60].strip("-") or "skill"
    description = _NOT_IN_YAML.sub(" ", fields.get("description") or body.lstrip("# "))
    return SkillFile(folder_name, one_line(description, 300), body)


def _fields(front_matter: str) -> dict[str, str]:
    """Agents often write what is not quite YAML, such as a colon in a description. Then each line is a field."""
    try:
        pairs = dict(safe_yaml.load(front_matter))
    except ValueError, TypeError:
        lines = (line.partition(":") for line in reversed(front_matter.splitlines()))
        pairs = {key: value.strip().strip("\"'") for key, _, value in lines}
    return {str(key).rstrip().lower(): value for key, value in pairs.items() if isinstance(value, str)}
