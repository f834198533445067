-- A session now holds text, so a handoff and a purge must be able to find it.
ALTER TABLE sessions ADD COLUMN workspace_id TEXT;
ALTER TABLE sessions ADD COLUMN session_id TEXT;
