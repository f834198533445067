"""The SKILL.md format: YAML front matter with a name and a description, and then the procedure."""

import json
import re
from dataclasses import dataclass

from waggle.wire import one_line

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*\n", re.DOTALL)
_FENCED = re.compile(r"\s*(`{3,})\w*\n(.*)\n\1\s*", re.DOTALL)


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
    text = text.replace("\r\n", "\n").lstrip("\ufeff")
    text = fenced[2] if (fenced := _FENCED.fullmatch(text)) else text
    front = _FRONT_MATTER.match(text)
    pairs = (line.partition(":") for line in (front[1] if front else "").splitlines())
    fields = {key.strip().lower(): value.strip().strip("\"'") for key, _, value in pairs}
    # Claude Code runs the command in !`...` as it loads a skill.
    body = text[front.end() if front else 0 :].strip().replace("!`", "! `").replace("```!", "```")
    folder_name = re.sub(r"[^a-z0-9]+", "-", (fields.get("name") or name).lower())[:60].strip("-") or "skill"
    return SkillFile(folder_name, one_line(fields.get("description") or body.lstrip("# "), 300), body)
