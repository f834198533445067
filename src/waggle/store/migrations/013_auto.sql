CREATE TABLE auto_rules (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    expires_at INTEGER,  -- NULL once it is confirmed
    rule TEXT NOT NULL  -- Rule
);

-- One row for each run that counts towards a cap. It outlives its rule, as its run may.
CREATE TABLE auto_uses (
    run_id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    rule_id TEXT NOT NULL,
    day TEXT NOT NULL,  -- in the rule's zone
    at INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    task_hash TEXT NOT NULL,
    streams INTEGER NOT NULL  -- whether its executor says when it has begun
);
CREATE INDEX auto_uses_by_day ON auto_uses (rule_id, day);
CREATE INDEX auto_uses_by_time ON auto_uses (at);

-- Why no rule took a task that no person was there to confirm.
CREATE TABLE auto_waits (
    proposal_id TEXT PRIMARY KEY REFERENCES proposals (id) ON DELETE CASCADE,
    reason TEXT NOT NULL
);
