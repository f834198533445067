"""How a way of working spreads: a run shares its pattern, and the user has it distilled, approved and installed."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

from waggle.dispatch.continuing import continuation
from waggle.dispatch.request import Request
from waggle.dispatch.signals import Dispatcher, Sender
from waggle.egress.brief import write_context
from waggle.egress.gate import MAX_SENT_CHARS, Audience, Gate
from waggle.errors import BadInput, Conflict, Forbidden, NotFound
from waggle.executor import Env
from waggle.memory.frames import Frame, as_frame, strictest
from waggle.memory.skill_files import read_skill
from waggle.memory.skills import Skill, Skills
from waggle.runs.lifecycle import Run
from waggle.runs.records import Records
from waggle.scan.injection import find_injection
from waggle.signals.log import GLOBAL
from waggle.signals.protocol import Post
from waggle.tools.skill_folders import skill_folder
from waggle.tools.tool import Tool

MIN_TOOL_CALLS = 5
MAX_LISTED = 50
DISTIL = (
    "Write down how you did that task as a reusable skill, for another agent that meets a task of the same kind."
    " Answer with only a SKILL.md: front matter with `name` (lower case, with hyphens) and `description` (when to use"
    " it), then the steps. Leave out whatever was particular to this one task. Keep it under 4,000 characters."
)


@dataclass(frozen=True)
class Diffusion:
    skills: Skills
    records: Records
    dispatcher: Dispatcher
    gate: Gate

    def notice(self, run: Run) -> None:
        """Share the pattern of a run that succeeded by many steps. No model is called and nothing is installed."""
        calls = self.records.tool_names(run.id) if run.status == "completed" and run.verification != "failed" else []
        if len(calls) < MIN_TOOL_CALLS or run.task == DISTIL:
            return
        used = list(dict.fromkeys(calls))
        content = {
            "tool": "waggle-agent",
            "patternKey": ":".join([run.category, *sorted(used)])[:200],
            "toolsUsed": used,
            "directive": f"{len(calls)} tool calls did a {run.category} task; `waggle skills distill` writes it up.",
            "sessionId": run.session_id or run.id,
            "workspaceId": run.workspace_id,
            "runId": run.id,
        }
        sender = f"agent-loop:{run.executor_id.removeprefix('persona:')}"
        self.dispatcher.record(
            [Post("broadcast", "skill_share", content, sender, f"personal::{run.workspace_id}")], Sender()
        )

    def distillation(self, skill: Skill) -> Request:
        """The request that asks the run's own executor, read-only, to write the skill."""
        if skill.run_id is None:
            raise Conflict("This share names no run to distil; approve it as it is, or discard it.")
        run = self.records.find(skill.run_id)
        if run.workspace_id != skill.workspace_id:
            raise Conflict("This share names a run of another workspace; discard it.")
        changes = {"access": "read-only", "verify": None, "retries": 0, "acceptance": None, "use_memory": False}
        return continuation(run, DISTIL).model_copy(update=changes)

    def take_distilled(self, run: Run) -> None:
        if run.task != DISTIL or run.status != "completed" or not run.result:
            return
        for pattern in self.skills.of(run.workspace_id):
            if pattern.run_id and pattern.run_id == run.continues:
                file = read_skill(run.result, pattern.name)
                sensitivity = strictest([pattern.sensitivity, run.sensitivity])
                changes = {"name": file.name, "text": str(file), "sensitivity": sensitivity, "run_id": None}
                self.skills.keep(pattern.model_copy(update=changes))

    def approve(self, skill: Skill) -> Skill:
        if skill.run_id:
            raise Conflict(f"This is only a pattern so far; `waggle skills distill {skill.id[:8]}` writes the skill.")
        file = read_skill(skill.text, skill.name)
        if injection := find_injection(str(file)):
            raise Forbidden(f"This skill looks like a prompt injection: it {injection}; discard it.")
        if len(str(file)) > MAX_SENT_CHARS:
            raise BadInput(f"A skill holds at most {MAX_SENT_CHARS:,} characters; have a shorter one shared.")
        if any(each.name == file.name and each.installed for each in self.skills.of(skill.workspace_id)):
            raise Conflict(f"A skill called {file.name} is installed; uninstall that first.")
        approved = skill.model_copy(update={"name": file.name, "text": str(file), "status": "approved"})
        self.skills.keep(approved)
        return approved

    def offer(self, audience: Audience, name: str | None) -> str:
        """The approved skill of that name, or with None the name and description of each."""
        approved = [each for each in self.skills.of(audience.workspace_id, GLOBAL) if each.status == "approved"]
        if name is None:
            frames = [_as_frame(each, audience, read_skill(each.text, each.name).description) for each in approved]
        else:
            frames = [_as_frame(each, audience, each.text) for each in approved if each.name == name.lower()]
        if not (passed := self.gate.screen(frames, audience, MAX_LISTED).passed):
            return "No approved skill that you may see matches."
        text = write_context(passed)
        self.gate.record(text, passed, audience, "skill")
        return text

    def install(self, skill: Skill, tool: Tool, audience: Audience, env: Env) -> Skill:
        """A tool offers its skills in every project and to whichever model it uses, so only a normal one may go."""
        if skill.status != "approved":
            raise Conflict(f"Read it first; then `waggle skills approve {skill.id[:8]}` lets it be installed.")
        strict = replace(audience, policy=audience.policy.model_copy(update={"allowed": ()}))
        screening = self.gate.screen([_as_frame(skill, audience, skill.text)], strict, 1)
        if skill.sensitivity != "normal" or screening.withheld:
            reason = screening.withheld[0].reason if skill.sensitivity == "normal" else f"It is {skill.sensitivity}."
            raise Forbidden(f"This skill may not be installed in {tool.name}. {reason}")
        path, text = skill_folder(tool, env) / skill.name / "SKILL.md", screening.passed[0].content
        try:
            path.parent.mkdir(parents=True)
        except OSError as error:
            raise Conflict(f"Cannot create {path.parent} ({error.strerror}); remove what is there first.") from None
        self.gate.record(text, screening.passed, audience, "skill")
        installed = skill.model_copy(update={"installed": skill.installed | {tool.id: (path, text)}})
        self.skills.keep(installed)
        path.write_text(text, encoding="utf-8")
        return installed

    def uninstall(self, skill: Skill, tool: Tool) -> Skill:
        if tool.id not in skill.installed:
            raise NotFound(f"This skill is not installed in {tool.name}; `waggle skills` shows where it is.")
        path, text = skill.installed[tool.id]
        remove_unless_edited(path, text)
        others = {tool_id: copy for tool_id, copy in skill.installed.items() if tool_id != tool.id}
        self.skills.keep(uninstalled := skill.model_copy(update={"installed": others}))
        return uninstalled


def remove_unless_edited(path: Path, text: str) -> None:
    if path.exists() and path.read_bytes() != text.encode():
        raise Conflict(f"{path} has been edited since it was installed; remove it yourself, then try again.")
    path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # Each goes only if it is empty.
        path.parent.rmdir()
        path.parent.parent.rmdir()


def _as_frame(skill: Skill, audience: Audience, text: str) -> Frame:
    workspace_id = audience.workspace_id if skill.workspace_id == GLOBAL else skill.workspace_id
    return as_frame(skill.id, workspace_id, text, f"skill {skill.name}", skill.sensitivity, created_at=skill.created_at)
