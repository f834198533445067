CREATE TABLE signals (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    workspace_id TEXT NOT NULL,  -- whatever its sender called it, so not a reference
    sensitivity TEXT NOT NULL,
    acknowledged INTEGER NOT NULL DEFAULT 0,
    subtype TEXT,  -- NULL for activity
    body TEXT NOT NULL  -- Message or Activity
);

CREATE TABLE claims (reference_id TEXT PRIMARY KEY, sender_id TEXT NOT NULL, at INTEGER NOT NULL) WITHOUT ROWID;

-- Routed shares that wait for a tool's next prompt.
CREATE TABLE shares (
    workspace_id TEXT NOT NULL,
    recipient TEXT NOT NULL,
    at INTEGER NOT NULL,
    sensitivity TEXT NOT NULL,
    message TEXT NOT NULL  -- Message
);
CREATE INDEX shares_by_recipient ON shares (workspace_id, recipient);

CREATE TABLE skills (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    name TEXT NOT NULL,
    status TEXT NOT NULL,
    skill TEXT NOT NULL,  -- Skill
    UNIQUE (workspace_id, name, status)
);

CREATE TABLE hook_events (key TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE sessions (
    key TEXT PRIMARY KEY,
    at INTEGER NOT NULL,
    session TEXT NOT NULL  -- Session
) WITHOUT ROWID;

CREATE INDEX frames_standing ON frames (workspace_id, kind)
    WHERE kind IN ('constraint', 'decision', 'blocker', 'state', 'preference');
CREATE INDEX receipts_sensitive ON receipts (workspace_id, destination, at) WHERE sensitivity != 'normal';
