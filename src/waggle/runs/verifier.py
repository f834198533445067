"""Runs the user's check on a run's work. It runs the agent's code, so it is confined and gets no keys."""

from threading import Event as Flag

from waggle.executor import Job
from waggle.runs.lifecycle import Evidence
from waggle.scan.secrets import Redactor


def verify(command: str, job: Job, redactor: Redactor, stop: Flag) -> Evidence:
    raise NotImplementedError
