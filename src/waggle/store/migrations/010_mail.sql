-- Two rows for each link, one from each side.
CREATE TABLE links (
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    other_id TEXT NOT NULL REFERENCES workspaces,
    PRIMARY KEY (workspace_id, other_id)
) WITHOUT ROWID;

CREATE TABLE mail (
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL,  -- the sender's, whose words these are
    recipient_id TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    letter TEXT NOT NULL  -- Letter
);
