CREATE TABLE sub_agents (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    workspace_id TEXT NOT NULL,
    agent TEXT NOT NULL  -- SubAgent
);
CREATE INDEX sub_agents_by_run ON sub_agents (run_id);
CREATE INDEX sub_agents_by_workspace ON sub_agents (workspace_id);

CREATE TABLE sub_agent_changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id TEXT NOT NULL REFERENCES sub_agents (id) ON DELETE CASCADE,
    status TEXT NOT NULL
);
CREATE INDEX sub_agent_changes_by_agent ON sub_agent_changes (agent_id);

-- Forgetting reaches a sub-agent whose result became the frame, or that quotes it. A short frame could be anyone's words.
CREATE TRIGGER sub_agents_forget AFTER INSERT ON forgotten BEGIN
    UPDATE sub_agents SET agent = json_set(agent, '$.task', '[Forgotten.]', '$.response', '[Forgotten.]')
    WHERE workspace_id = new.workspace_id AND (
        json_extract(agent, '$.noteId') = new.frame_id
        OR instr(
            json_extract(agent, '$.task') || json_extract(agent, '$.response'),
            (SELECT substr(content, 1, 120) FROM frames WHERE id = new.frame_id AND length(content) >= 12)
        )
    );
END;
