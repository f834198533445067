"""Kills the sidecar at a chosen moment of a writing run, and checks that everything is true afterwards."""

import contextlib
import threading
import time
from pathlib import Path

import httpx
import psutil

from support.user import eventually

# It notes each edit only after making it, and leaves a child in a session of its own that ignores SIGTERM.
BEHAVIOUR = """
run_id = os.environ["WAGGLE_RUN_ID"]
subprocess.Popen(["sh", "-c", "trap '' TERM; sleep 600"], start_new_session=True)
for number in range(4):
    with open(f"edit-{number}.txt", "w") as edit:
        edit.write("edited")
    note(f"edits-{run_id}", [os.getcwd(), number + 1])
    say(f"Edit {number} is done.")
    time.sleep(0.1)
finish()
"""


def processes_of(user):
    """Every process that has this user's home and belongs to a run."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            env = process.environ()
            if env.get("HOME") == str(user.home) and "WAGGLE_RUN_ID" in env:
                found.append(process)
    return found


def crash_a_run(user, claude, delay_s):
    """The status that the run is left with, or None if the crash came before it was recorded."""
    proposal = user.propose("fix the exporter", access="workspace-write", verify="sleep 0.2")
    api, path = user.api, f"/api/route-proposals/{proposal['routeDecisionId']}/confirm"
    acknowledged = []

    def confirm():
        with contextlib.suppress(httpx.HTTPError, RuntimeError):
            acknowledged.append(api.post(path, json={"allowWrite": True}).status_code)

    confirming = threading.Thread(target=confirm)
    confirming.start()
    time.sleep(delay_s)
    user.kill_sidecar()
    confirming.join()

    eventually(lambda: not processes_of(user))
    runs = [
        run for run in user.api.get("/api/runs").json()["runs"] if run["routeDecisionId"] == proposal["routeDecisionId"]
    ]
    assert len(runs) == 1 if acknowledged else len(runs) <= 1
    if not runs:
        return None
    (run,) = runs
    assert run["status"] in ("completed", "interrupted")
    assert user.api.post(path, json={"allowWrite": True}).status_code == 409
    assert sum(start["env"]["WAGGLE_RUN_ID"] == run["id"] for start in claude.starts) <= 1
    folder, edits = claude.noted(f"edits-{run['id']}") or (None, 0)
    assert run["status"] == "interrupted" or (edits, run["verification"]) == (4, "passed")
    for number in range(edits):
        assert Path(folder, f"edit-{number}.txt").read_text() == "edited"
        assert f"edit-{number}.txt" in user("runs", "diff", run["id"], "--stat").stdout
    assert user.git("status", "--porcelain") == ""
    return run["status"]
