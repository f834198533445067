"""Waggle's own answer to a message that has been recorded."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from waggle.config import Config
from waggle.dispatch.delegation import Delegator, RuledProposal
from waggle.dispatch.planner import Planner
from waggle.dispatch.request import Request
from waggle.dispatch.signals import Sender
from waggle.egress.brief import write_context
from waggle.egress.policy import Policies, Policy
from waggle.egress.recall import Recall
from waggle.errors import BadInput, WaggleError
from waggle.executor import Env
from waggle.memory import Memory
from waggle.memory.skills import Skills
from waggle.memory.terms import query_terms
from waggle.memory.workspaces import Workspace
from waggle.routing.gates import Task, rejections
from waggle.routing.registry import Registry
from waggle.signals.log import GLOBAL, workspace_of
from waggle.signals.protocol import Message, subject, text_at
from waggle.tools import load_tools
from waggle.wire import now

SCRIPT = "script"
"""The destination of the user's own scripts, which may hand an answer on to anyone: it gets normal notes only."""
MAX_MATCHES = 6


def acknowledgement(message: Message) -> str:
    if message.reference_id:
        return f"Recorded {message.subtype} in reply to {message.reference_id}."
    return f"Recorded {message.subtype}."


@dataclass(frozen=True)
class Responder:
    memory: Memory
    skills: Skills
    policies: Policies
    recall: Recall
    registry: Registry
    planner: Planner
    delegate: Callable[[Request, Delegator], RuledProposal]
    env: Callable[[], Env]
    config: Callable[[], Config]

    def respond(self, message: Message, sender: Sender) -> str:
        """The message is in the log whatever happens here, so a refusal is an answer too."""
        try:
            match message.subtype:
                case "knowledge_check":
                    return self._knowledge(message, sender)
                case "task_delegation":
                    return self._delegation(message, sender)
                case "skill_request":
                    return self._capabilities(message, sender)
                case "model_recommendation":
                    return self._recommendation(message, sender)
                case "skill_share":
                    return _kept_skill(message)
                case _:
                    return acknowledgement(message)
        except WaggleError as refusal:
            return str(refusal)

    def _workspace(self, message: Message, sender: Sender) -> Workspace:
        workspace_id = workspace_of(message, sender.workspace_id)
        if workspace_id == GLOBAL:
            raise BadInput(f"A {message.subtype} is about one project; name it in content.workspaceId.")
        return self.memory.current(workspace_id)

    def _knowledge(self, message: Message, sender: Sender) -> str:
        workspace, destination = self._workspace(message, sender), sender.destination or SCRIPT
        found = self.recall.find(workspace, subject(message), MAX_MATCHES, destination, "knowledge_check")
        withheld = f"\n{len(found.withheld)} more withheld by the workspace's policy." if found.withheld else ""
        return (write_context(found.passed) if found.passed else "Nothing in memory matches.") + withheld

    def _delegation(self, message: Message, sender: Sender) -> str:
        role, context = text_at(message.content, "role"), text_at(message.content, "context")
        meanings = (role, role.strip().lower(), f"persona:{role.strip().lower()}") if role else ()
        executor_id = next((each for each in meanings if each in self.registry), None)
        request = Request(
            workspace_id=self._workspace(message, sender).id,
            prompt=subject(message),
            attachment=context,
            access="workspace-write" if message.content.get("access") == "workspace-write" else "read-only",
            preferred_executor_id=executor_id,
        )
        name = f"{sender.tool or message.sender_id} by signal"
        unknown = None if executor_id else role
        delegator = Delegator(name, sender.tool, sender.destination, message.created_at, unknown)
        return self.delegate(request, delegator).in_words()

    def _capabilities(self, message: Message, sender: Sender) -> str:
        """Skills, executors and tools whose names or strengths share a word with the request."""
        offers = {}
        for skill in self.skills.of(workspace_of(message, sender.workspace_id), GLOBAL):
            if skill.sensitivity == "normal":
                approved = skill.status == "approved"
                state = "available through get_skill" if approved else "not available until the user has reviewed it"
                offers[f"skill {skill.name}"] = (skill.name, state)
        for candidate in self.registry.candidates(self.env(), self.config().destinations):
            profile = candidate.profile
            strengths = [category for category, fit in profile.fit.items() if fit >= 0.7]
            state = " ".join(rejections(candidate, Task(), now())) or "available through task_delegation"
            offers[f"executor {profile.id}"] = (" ".join([profile.id, profile.name, *strengths]), state)
        for tool in load_tools().values():
            offers[f"tool {tool.id}"] = (
                f"{tool.id} {tool.name}",
                f"the user can start it with `waggle launch {tool.id}`",
            )
        wanted = set(query_terms(subject(message)[:1000]))
        lines = [f"- {name}: {state}" for name, (words, state) in offers.items() if wanted & set(query_terms(words))]
        return "\n".join(lines) or "No skill, executor or tool matches."

    def _recommendation(self, message: Message, sender: Sender) -> str:
        placed = workspace_of(message, sender.workspace_id) != GLOBAL
        policy = self.policies.of(self._workspace(message, sender)) if placed else Policy()
        decision = self.planner.advise(subject(message), policy, self.env(), self.config())
        if decision.selected:
            return f"{decision.selected.id}: {decision.selected.reason}"
        return " ".join(["No executor can take that.", *(verdict.reason for verdict in decision.rejected)])


def _kept_skill(message: Message) -> str:
    return json.dumps(
        {
            "action": "install_shared_skill",
            "status": "kept for the user's review",
            "skillName": subject(message),
            "skillContent": text_at(message.content, "content", "directive"),
            "sharedBy": message.sender_id,
        }
    )
