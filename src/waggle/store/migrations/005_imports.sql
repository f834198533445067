-- How far each file has been imported.
CREATE TABLE bookmarks (
    path BLOB NOT NULL,
    workspace_id TEXT NOT NULL,  -- where the user put a document or an export; '' for a file that says where it belongs
    bookmark TEXT NOT NULL,  -- Bookmark
    PRIMARY KEY (path, workspace_id)
);

-- The workspaces whose part of a file was left out because their capture was off.
CREATE TABLE left_out (path BLOB NOT NULL, workspace TEXT NOT NULL, PRIMARY KEY (path, workspace)) WITHOUT ROWID;

-- Imported prompts that the lifting rules have yet to read.
CREATE TABLE unlifted (
    seq INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    said_at INTEGER NOT NULL,
    exchange TEXT NOT NULL  -- the external ids of the prompt and the answer before it
);
CREATE INDEX unlifted_in_order ON unlifted (said_at);

-- With a session's keys side by side, a batch of its turns touches a few pages however large the index grows.
DROP INDEX frames_by_external_id;
CREATE INDEX frames_by_key ON frames (session_id, external_id) WHERE external_id IS NOT NULL;

CREATE INDEX forgotten_by_external_id ON forgotten (external_id);
CREATE INDEX forgotten_by_content ON forgotten (workspace_id, content_hash);
CREATE INDEX runs_by_session ON runs (json_extract(run, '$.sessionId'));
