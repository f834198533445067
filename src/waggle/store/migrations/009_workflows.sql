-- Proposed workflows and schedules, until they are confirmed.
CREATE TABLE charters (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    expires_at INTEGER NOT NULL,
    charter TEXT NOT NULL  -- Charter
);

CREATE TABLE workflows (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    status TEXT NOT NULL,
    workflow TEXT NOT NULL  -- Workflow
);
CREATE INDEX workflows_by_workspace ON workflows (workspace_id);
CREATE INDEX workflows_unfinished ON workflows (seq) WHERE status = 'running';

CREATE TABLE schedules (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    next_at INTEGER,  -- NULL while it is paused
    schedule TEXT NOT NULL  -- Schedule
);

CREATE TABLE ticks (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    schedule_id TEXT NOT NULL REFERENCES schedules ON DELETE CASCADE,
    status TEXT NOT NULL,
    tick TEXT NOT NULL  -- Tick
);
CREATE INDEX ticks_by_schedule ON ticks (schedule_id);
CREATE UNIQUE INDEX ticks_running ON ticks (schedule_id) WHERE status = 'running';
