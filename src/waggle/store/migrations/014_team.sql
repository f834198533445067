-- The workspaces whose repository is one of the team's.
CREATE TABLE team_workspaces (
    workspace_id TEXT PRIMARY KEY REFERENCES workspaces,
    repository TEXT NOT NULL,
    mark TEXT NOT NULL,  -- the repository's, in Standing
    reading INTEGER NOT NULL DEFAULT 0,  -- counts the times that the log has been begun again
    read_up_to INTEGER NOT NULL DEFAULT 0,  -- in the team's log
    runner TEXT,  -- the widest access with which this machine runs the team's tasks here; NULL if it runs none
    agents_post INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

CREATE TABLE team_notes (
    workspace_id TEXT NOT NULL,
    id TEXT NOT NULL,  -- what the team knows it by
    frame_id TEXT,  -- NULL once it is withdrawn
    author TEXT NOT NULL,
    is_copy INTEGER NOT NULL,
    supersedes TEXT,
    changed INTEGER NOT NULL,  -- since the outbox was last told
    PRIMARY KEY (workspace_id, id)
) WITHOUT ROWID;
CREATE UNIQUE INDEX team_notes_by_frame ON team_notes (frame_id);
CREATE INDEX team_notes_changed ON team_notes (changed) WHERE changed;

CREATE TRIGGER team_note_changed AFTER UPDATE OF kind, sensitivity, personal, superseded_by ON frames
WHEN (old.kind, old.sensitivity, old.personal, old.superseded_by)
    IS NOT (new.kind, new.sensitivity, new.personal, new.superseded_by)
BEGIN
    UPDATE team_notes SET changed = 1 WHERE frame_id = new.id;
END;

CREATE TRIGGER team_note_removed AFTER DELETE ON frames BEGIN
    UPDATE team_notes SET changed = 1 WHERE frame_id = old.id;
END;

-- What has passed the gate and waits for the hub.
CREATE TABLE team_outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,  -- a later version of a thing replaces one that is still here
    workspace_id TEXT,  -- NULL for a change that holds no text, and so goes whatever the policy says
    change TEXT NOT NULL  -- Change
);

-- The team's signals that a workspace has, so that reading the log again repeats none.
CREATE TABLE team_signals (
    workspace_id TEXT NOT NULL,
    id TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, id)
) WITHOUT ROWID;
CREATE INDEX team_signals_by_time ON team_signals (at);

CREATE TABLE team_tasks (
    workspace_id TEXT NOT NULL,
    id TEXT NOT NULL,
    changed_at INTEGER NOT NULL,
    task TEXT NOT NULL,  -- Task
    PRIMARY KEY (workspace_id, id)
);

-- The team's tasks that this machine has taken, until the hub has heard how they ended.
CREATE TABLE team_claims (
    task_id TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    run_id TEXT,
    refusal TEXT,  -- why there is no run
    reported INTEGER NOT NULL DEFAULT 0,  -- whether the result has its receipt
    PRIMARY KEY (task_id, attempt)
) WITHOUT ROWID;

-- Runs that count towards the team's budgets, until their cost is in the outbox.
CREATE TABLE team_charges (run_id TEXT PRIMARY KEY) WITHOUT ROWID;
