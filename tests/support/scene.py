"""A workspace in the middle of a working day, with something on every screen of the page."""

import json

from support.user import eventually
from support.vendors import ANTHROPIC_KEY

NOTES = {
    "Invoices are numbered per country, and a number is never reused.": "constraint",
    "The invoice export rounds once, on the total, with Decimal.": "decision",
    "The nightly invoice export is a cent short for some German invoices.": "state",
    "Payment webhooks are retried for three days, so handlers must be idempotent.": "fact",
    "Always squash merges": "preference",
    "Never squash merges": "preference",
}
BEFORE = '''"""Exports invoices for the ledger."""


def total(invoice):
    return sum(round(line.price * line.quantity, 2) for line in invoice.lines)
'''
AFTER = '''"""Exports invoices for the ledger."""

from decimal import ROUND_HALF_UP, Decimal


def total(invoice):
    # Rounding each line loses a cent on long invoices.
    exact = sum(Decimal(line.price) * line.quantity for line in invoice.lines)
    return exact.quantize(Decimal("0.01"), ROUND_HALF_UP)
'''
ANSWER = """The export rounded **each line**, so long invoices drifted by a cent. `total()` now rounds once:

```python
return exact.quantize(Decimal("0.01"), ROUND_HALF_UP)
```

| Invoice | Before | After |
|:--|--:|--:|
| DE-2041 | 118.99 | 119.00 |
"""
BEHAVIOUR = f"""
task = message.rpartition("# Task")[2]
if "Fix" in task:
    say("I'll start with how the total is worked out.")
    for name, given in (("Grep", dict(pattern="round")), ("Read", dict(file_path="export.py"))):
        emit(type="assistant", message=dict(model="stand-in", content=[dict(type="tool_use", name=name, input=given)]))
        emit(type="user", message=dict(content=[dict(type="tool_result", content={BEFORE!r})]))
    open("export.py", "w").write({AFTER!r})
    finish({ANSWER!r})
elif "Upgrade" in task:
    ask("https://docs.stripe.com/upgrades")
    finish(answer())
elif "Audit" in task:
    await_file("never")
else:
    finish("They are retried for three days, with a growing pause.")
"""
STEPS = {"survey": [], "security": ["survey"], "tests": ["survey"], "report": ["security", "tests"]}


def signal(user, kind, subtype, **content):
    body = {"type": kind, "subtype": subtype, "content": {"workspaceId": user.workspace_id, **content}}
    user.post("/api/waggle-dance/signal", 201, **body)


def start(user, task, **fields):
    proposal = user.propose(task, preferredExecutorId="claude-code", **fields)
    return user.confirm(proposal, allowWrite=True)["run"]


def set_scene(user, claude):
    """Returns each screen's name and query."""
    user.env["ANTHROPIC_API_KEY"] = ANTHROPIC_KEY  # A schedule never runs on a subscription.
    user.commit("Export invoices", {"export.py": BEFORE})
    claude.behave(BEHAVIOUR)
    frames = [{"content": text, "kind": kind} for text, kind in NOTES.items()]
    note = user.post("/api/memory/frames", 201, workspaceId=user.workspace_id, frames=frames)["frames"][1]
    user.wait_for(start(user, "How long are payment webhooks retried?"))
    fix = user.wait_for(start(user, "Fix the rounding in the invoice export", access="workspace-write"))
    start(user, "Upgrade the payments client", access="workspace-write")
    eventually(lambda: user.api.get("/api/approvals").json()["approvals"])

    tasks = {"security": "Audit the webhook signatures"}
    steps = [
        {"name": name, "executor": "claude-code", "task": tasks.get(name, f"Release check: {name}"), "dependsOn": after}
        for name, after in STEPS.items()
    ]
    work = {"workspaceId": user.workspace_id, "source": json.dumps({"name": "release-check", "steps": steps})}
    user.post(f"/api/workflow-proposals/{user.post('/api/workflow-proposals', **work)['id']}/confirm", 202)
    schedule = user.post("/api/schedule-proposals", **work, cron="0 9 * * 1-5")
    user.post(f"/api/schedule-proposals/{schedule['id']}/confirm", 201)

    signal(user, "broadcast", "skill_share", name="replay-a-webhook", content="Find the event, then post it again.")
    signal(user, "broadcast", "discovery", topic="The VAT table has no entry for Norway", tool="codex")
    signal(user, "broadcast", "discovery", topic="Staging's certificate expires today", priority="critical")
    proposal = user.propose("Add a test for German invoice numbers", preferredExecutorId="claude-code")
    receipt = user.api.get("/api/receipts").json()["receipts"][0]
    return [
        ("home", {}),
        ("ask", {"proposal": proposal["routeDecisionId"]}),
        ("run", {"id": fix["id"]}),
        ("run", {"id": fix["id"], "tab": "changes"}),
        ("room", {}),
        ("activity", {"signal": user.feed("waggle-dance:alert")[-1]["id"]}),
        ("tools", {"tool": "claude-code", "what": "hooks", "action": "install"}),
        ("memory", {"frame": note["id"]}),
        ("memory", {"tab": "conflicts"}),
        ("memory", {"tab": "skills"}),
        ("privacy", {"receipt": receipt["id"]}),
    ]
