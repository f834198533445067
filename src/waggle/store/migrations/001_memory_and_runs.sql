-- Times are microseconds since 1970, UTC. A column that holds JSON names its Python model.

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    place TEXT UNIQUE,  -- NULL when named by hand, or once another repository has taken the path
    root TEXT NOT NULL,
    checkout TEXT NOT NULL,  -- the worktree that was opened last
    birthmark TEXT,
    head TEXT,
    indexed_head TEXT,
    policy TEXT NOT NULL DEFAULT '{}'  -- Policy
);

CREATE TABLE frames (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    kind TEXT NOT NULL,
    origin TEXT NOT NULL,
    source TEXT NOT NULL,
    sensitivity TEXT NOT NULL,
    personal INTEGER NOT NULL,
    reviewed INTEGER NOT NULL,
    pinned INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    session_id TEXT,
    external_id TEXT,
    superseded_by TEXT,
    destination TEXT,
    title TEXT,
    content TEXT NOT NULL
);
CREATE INDEX frames_by_workspace ON frames (workspace_id);
CREATE INDEX frames_by_external_id ON frames (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX frames_unreviewed ON frames (workspace_id) WHERE NOT reviewed;
CREATE INDEX frames_pinned ON frames (workspace_id) WHERE pinned;

-- A frame is withheld for as long as a live rival seems to contradict it.
CREATE TABLE conflicts (
    frame_id TEXT NOT NULL REFERENCES frames (id) ON DELETE CASCADE,
    rival_id TEXT NOT NULL REFERENCES frames (id) ON DELETE CASCADE,
    PRIMARY KEY (frame_id, rival_id)
) WITHOUT ROWID;
CREATE INDEX conflicts_by_rival ON conflicts (rival_id);

CREATE VIEW whole_frames AS SELECT *, (
    SELECT group_concat(rival_id, ' ') FROM conflicts JOIN frames AS rival ON rival.id = rival_id
    WHERE frame_id = frames.id AND rival.superseded_by IS NULL
) AS rivals FROM frames;

CREATE VIRTUAL TABLE frame_terms USING fts5 (
    text, content = '', columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE frame_postings USING fts5vocab (frame_terms, instance);

CREATE TABLE vectors (
    seq INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    urgency INTEGER NOT NULL,
    vector BLOB  -- signed bytes; NULL until the frame is embedded
);
CREATE INDEX vectors_pending ON vectors (urgency, seq) WHERE vector IS NULL;

CREATE TABLE forgotten (
    frame_id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    external_id TEXT,
    content_hash TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE receipts (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    destination TEXT NOT NULL,
    path TEXT NOT NULL,
    frame_ids TEXT NOT NULL,  -- list of ids
    sensitivity TEXT NOT NULL,
    hash TEXT NOT NULL,
    at INTEGER NOT NULL,
    run_id TEXT,
    link TEXT NOT NULL,  -- the hash of this receipt and of the link before it
    text TEXT  -- NULL once one of the frames is forgotten
);
CREATE INDEX receipts_by_workspace ON receipts (workspace_id);

CREATE TABLE observations (
    executor_id TEXT NOT NULL,
    billing_route TEXT NOT NULL,
    observation TEXT NOT NULL,  -- Observation
    PRIMARY KEY (executor_id, billing_route)
) WITHOUT ROWID;

CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    status TEXT NOT NULL,
    asked_by TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    request TEXT,  -- Request; NULL once used
    plan TEXT  -- Plan; NULL once one of its frames is forgotten
);
CREATE INDEX proposals_unused ON proposals (expires_at) WHERE status != 'confirmed';

CREATE TABLE runs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    status TEXT NOT NULL,
    run TEXT NOT NULL  -- Run
);
CREATE INDEX runs_by_workspace ON runs (workspace_id);

CREATE TABLE run_events (
    run_id TEXT NOT NULL REFERENCES runs (id),
    number INTEGER NOT NULL,
    event TEXT NOT NULL,  -- Event
    PRIMARY KEY (run_id, number)
);
