"""Keeps a store and a hub's database made by this version, with what they answered. Run it once for each release:

    PYTHONPATH=tests .venv/bin/python tests/support/isolate.py .venv/bin/python tests/upgrade/keep_version.py

What it has kept is never made again or edited.
"""

import json
import lzma
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

from support.hooked import HookedSession
from support.postgres import Postgres, programs
from support.teams import Crowd, Hub
from support.user import eventually
from waggle import __version__

SCRATCH = Path("/var/tmp/waggle-example")
KEPT = Path(__file__).with_name("versions") / __version__
SKILL = "---\nname: flush-cache\ndescription: Flush the cache\n---\nRun make flush."


def use_everything(ana, ben):
    ana.commit("Round once, on the total", {"README.md": "# Ledger\n\nInvoices are exported every night."})
    old = ana.share("Deploys happen on Tuesdays", "--kind", "decision")
    ana("notes", "pin", ana.json("notes", "correct", old, "Deploys happen on Thursdays")["id"])
    ana.remember("発注書は毎月送る, naïvely 🐝", "--sensitivity", "private")
    ana.remember("I like short answers", "--personal")
    ana("forget", ana.remember("A note that is forgotten"), "--yes")
    for rule in ("Always", "Never"):
        ana.remember(f"{rule} squash merges", "--kind", "constraint")
    (ana.root / "notes.md").write_text("An imported note about retries.")
    ana("import", ana.root / "notes.md", "--yes")
    ana("policy", "deny", "openai")
    ana("link", ana.repository("other"))
    ana("setup", "--verify", "ls", "--yes")
    session = HookedSession(ana)
    session.prompt("Never deploy on Fridays. When do deploys happen?")
    session.answer("On Thursdays.")
    ana.claude.behave("open('new.py', 'w').write('x = 1'); finish('Added new.py.')")
    ana("run", "Add a module for deploys", "--write", "--yes")
    ana("runs", "apply", "--yes")
    ana("runs", "rate", "good")
    ana.claude.behave("hit_limit()")
    ana("run", "Explain the export", "--executor", "claude-code", "--yes", expect=1)
    ana("executors", "reset", "claude-code")
    ana.claude.behave("finish('It is fine.')")
    (ana.root / "flow.yaml").write_text("name: flow\nsteps:\n- {name: one, executor: claude-code, task: Review it}")
    ana("workflow", "run", ana.root / "flow.yaml", "--yes")
    ana("schedule", "add", "0 3 1 1 *", "Review the year", "--executor", "claude-code", "--tz", "UTC", "--yes")
    ana("schedule", "pause", ana.json("schedule", "list")["schedules"][0]["id"])
    ana("auto", "add", "--category", "review", "--executor", "claude-code", "--cap", "5", "--yes")
    content = {"name": "flush-cache", "content": SKILL, "workspaceId": ana.workspace_id}
    ana.post("/api/waggle-dance/signal", 201, type="broadcast", subtype="skill_share", content=content)
    ana.set_policy('[[rules]]\nroles = ["member"]\npersonal = false')
    ana("team", "budget", "set", "--usd", "100")
    ben.share("The staging host is rebuilt nightly")
    ben("team", "runner", "on", "--yes")
    ana("team", "queue", "add", "Explain the staging host", "--wait")
    for member in (ben, ana):
        member("team", "sync")
    eventually(lambda: len(ana.team_notes()) == 2)


def questions(ana):
    here = f"/api/workspaces/{ana.workspace_id}"
    runs = [f"/api/runs/{each['id']}" for each in ana.api.get("/api/runs").json()["runs"]]
    return [
        *(f"{here}/{noun}" for noun in ("notes", "policy", "skills", "links", "team/notes", "team/tasks")),
        *(f"/api/{noun}" for noun in ("workspaces", "review", "receipts", "receipts/verify", "workflows", "schedules")),
        *(
            "/api/stats",
            "/api/auto",
            "/api/waggle-dance/signals",
            "/api/waggle/signals?limit=200",
            "/api/memory/export",
        ),
        *(f"{run}{part}" for run in runs for part in ("", "/why", "/events")),
    ]


def keep(name, data):
    (KEPT / f"{name}.xz").write_bytes(lzma.compress(data))


def main():
    with ExitStack() as stack:
        SCRATCH.mkdir()
        stack.callback(shutil.rmtree, SCRATCH)
        stack.callback((postgres := Postgres(SCRATCH)).stop)
        stack.callback((hub := Hub(postgres, SCRATCH)).kill)
        stack.callback((crowd := Crowd(SCRATCH)).stop)
        ana, ben = crowd.team([hub.ready()], "ana", "ben")
        use_everything(ana, ben)
        KEPT.mkdir(parents=True)
        answers = {
            "sidecar": {path: ana.api.get(path).raise_for_status().text for path in questions(ana)},
            "team": ana.json("team")["standing"],
            "audit": ana("team", "audit").stdout,
        }
        keep("answers.json", json.dumps(answers, indent=1).encode())
        ana("backup", SCRATCH / "backup.db")
        keep("waggle.db", (SCRATCH / "backup.db").read_bytes())
        dump = [programs() / "pg_dump", "--exclude-schema=dbos", "--inserts", "--no-owner", postgres.url]
        keep(
            "hub.sql", re.sub(rb"(?m)^\\(un)?restrict .*", b"", subprocess.check_output(dump, env={}))
        )  # for an older psql


if __name__ == "__main__":
    main()
