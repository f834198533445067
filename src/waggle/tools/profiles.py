"""Profiles that several tools share."""

from waggle.executor import Profile


def coding_agent(executor_id: str, name: str) -> Profile:
    """The same for every vendor: only a person's preferences and verified outcomes should set them apart."""
    return Profile(
        id=executor_id,
        name=name,
        fit={
            "coding": 0.9,
            "review": 0.9,
            "ops": 0.85,
            "analysis": 0.75,
            "planning": 0.75,
            "general": 0.6,
            "research": 0.55,
            "writing": 0.55,
        },
        access=frozenset({"read-only", "workspace-write"}),
        startup_s=1.0,
        resumes=True,
    )
