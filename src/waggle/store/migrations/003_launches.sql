CREATE TABLE launches (
    pid INTEGER PRIMARY KEY,
    birthmark TEXT NOT NULL,  -- tells the process from a later one with the same pid
    tool_id TEXT NOT NULL,
    workspace_id TEXT,  -- may name a workspace that is not opened until the tool's first hook fires
    started_at INTEGER NOT NULL
);
