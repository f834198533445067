"""Writes history as the tools do, and reads back what Waggle holds."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta

LONG_AGO = datetime(2026, 3, 1, 9, tzinfo=UTC)


def as_lines(rows):
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def project_folder(user, cwd):
    return user.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


class ClaudeTranscript:
    def __init__(self, user, cwd=None, session_id=None, at=LONG_AGO, model="claude-opus-5"):
        self.cwd, self.id, self.at, self.model = cwd or user.project, session_id or str(uuid.uuid4()), at, model
        self.path = write(project_folder(user, self.cwd) / f"{self.id}.jsonl", "")

    def line(self, role, content):
        self.at += timedelta(seconds=1)
        message = {"role": role, "content": content} | ({"model": self.model} if role == "assistant" else {})
        where = {"cwd": str(self.cwd), "sessionId": self.id}
        return as_lines([{"type": role, "message": message, "timestamp": self.at.isoformat(), **where}])

    def append(self, text):
        with self.path.open("ab") as file:
            file.write(text if isinstance(text, bytes) else text.encode())
        return self

    def talk(self, *texts):
        """The user speaks first, and then they take turns."""
        return self.append("".join(self.line(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)))


def codex_rollout(cwd, prompt, provider="openai"):
    item = {"type": "UserMessage", "content": [{"type": "text", "text": prompt}]}
    payloads = {
        "session_meta": {"id": str(uuid.uuid4()), "cwd": str(cwd), "model_provider": provider},
        "event_msg": {"type": "item_completed", "item": item},
    }
    return as_lines({"timestamp": LONG_AGO.isoformat(), "type": kind, "payload": payloads[kind]} for kind in payloads)


def frames(user, *options, **more):
    return [json.loads(line) for line in user("export", *options, **more).stdout.splitlines()]


def contents(user, **more):
    return [frame["content"] for frame in frames(user, **more)]


def by_project(user):
    found = {}
    for frame in frames(user, "--all"):
        found.setdefault(frame["workspace"]["root"], []).append(frame["content"])
    return {root: sorted(texts) for root, texts in found.items()}


def imports(user, *path):
    """How many frames an import adds, and what it skips."""
    report = user.json("import", *path, "--yes")
    assert report["problems"] == []
    assert report["skipped"] == sum(report["skippedBecause"].values())
    return report["imported"], report["skippedBecause"]
