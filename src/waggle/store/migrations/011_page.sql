-- The page's chart counts a month of receipts without reading their text.
CREATE INDEX receipts_by_time ON receipts (workspace_id, at, destination);

CREATE INDEX runs_by_worktree ON runs (json_extract(run, '$.worktreeId'));
