"""What a workflow fixes about one of its steps, beyond the request. It never comes from the wire."""

from collections.abc import Sequence
from dataclasses import dataclass

from waggle.dispatch.request import Request
from waggle.egress.gate import Audience, refusal
from waggle.memory.frames import Frame
from waggle.routing.gates import Candidate

METERED = ("api_key", "gateway", "cloud_provider", "none")
"""The ways of paying that need no person to confirm each run."""


@dataclass(frozen=True)
class Setting:
    frame_ids: Sequence[str] | None = None
    """Once the step is confirmed: the only memories that it may be sent."""
    site_id: str | None = None
    """The worktree that it shares with other steps."""
    upstream: Sequence[Frame] = ()
    """What earlier steps pass on to it, each under the name of its step as `title`."""
    scheduled: bool = False

    @property
    def confirmed(self) -> bool:
        return self.frame_ids is not None


def objection(candidate: Candidate, request: Request, setting: Setting, audience: Audience) -> str | None:
    """Why `candidate` cannot be held to the request's limits, or may not take a task in this setting."""
    profile, readiness = candidate.profile, candidate.readiness
    if profile.tools is None and (request.tools is not None or request.max_turns):
        return f"{profile.name} cannot be held to `tools` or `maxTurns`; remove them, or use a persona."
    if profile.tools is not None and (lacking := [tool for tool in request.tools or () if tool not in profile.tools]):
        return f"{profile.name} has no tool {lacking[0]!r}; choose from {', '.join(profile.tools or ['none'])}."
    if not readiness.healthy:
        return None  # Nothing is known of its route, and the gates say why.
    if setting.scheduled and readiness.auth_class not in METERED:
        return (
            f"A schedule needs an API key or a local model, and in your login shell {profile.name} would use"
            f" {readiness.billing_route or 'an unknown login'}; export a key in your shell's profile."
        )
    if setting.upstream and profile.questions_only:
        return f"{profile.name} cannot read what earlier steps pass on."
    for frame in setting.upstream:
        if reason := refusal(frame, audience):
            return f"What step {frame.title} passes on may not go to {audience.destination}. {reason}"
    return None
