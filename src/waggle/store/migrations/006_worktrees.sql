CREATE TABLE setups (
    workspace_id TEXT PRIMARY KEY,
    setup TEXT NOT NULL
);

CREATE TABLE worktrees (
    id TEXT PRIMARY KEY,
    made_for TEXT NOT NULL,  -- the workspace; a purge empties every table with a `workspace_id`, and work must outlive it
    worktree TEXT NOT NULL
);
