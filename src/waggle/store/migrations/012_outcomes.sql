CREATE TABLE decisions (
    id TEXT PRIMARY KEY REFERENCES proposals ON DELETE CASCADE,
    workspace_id TEXT NOT NULL,
    inputs TEXT NOT NULL,  -- Inputs
    decision TEXT NOT NULL  -- Decision
);

-- One row for each run that has ended, written from the run whenever that changes.
CREATE TABLE outcomes (
    run_id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL,
    executor_id TEXT NOT NULL,
    category TEXT NOT NULL,
    ended_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    overridden INTEGER NOT NULL,
    correction TEXT,
    good INTEGER,  -- NULL without a label
    latency_ms INTEGER,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL
);
CREATE INDEX outcomes_labelled ON outcomes (executor_id, category, ended_at, good, workspace_id) WHERE good IS NOT NULL;

CREATE INDEX runs_by_status ON runs (status);

-- What follows tells earlier runs what can still be known about them.

-- Their time in the queue was not kept apart.
UPDATE runs SET run = json_set(run, '$.startedAt', json_extract(run, '$.createdAt'))
WHERE status = 'completed' OR EXISTS (SELECT 1 FROM run_events WHERE run_id = runs.id);

UPDATE runs SET run = json_set(
    run, '$.recommendedId', advice.executor_id,
    '$.overridden', json(iif(advice.executor_id = json_extract(run, '$.executorId'), 'false', 'true'))
) FROM (
    SELECT id, json_extract(plan, '$.decision.selected.id') AS executor_id FROM proposals
    WHERE json_extract(plan, '$.task.askedFor') IS NULL
) AS advice WHERE advice.id = json_extract(run, '$.routeDecisionId') AND advice.executor_id IS NOT NULL;

UPDATE runs SET run = json_set(run, '$.correction', CASE
    WHEN json_extract(sequel, '$.executorId') != json_extract(run, '$.executorId') THEN 'handoff'
    WHEN json_extract(sequel, '$.task') != json_extract(run, '$.task') THEN 'follow_up'
    ELSE 'retry'
END) FROM (
    SELECT json_extract(run, '$.continues') AS earlier, run AS sequel, max(seq) FROM runs GROUP BY 1
) WHERE earlier = runs.id AND status IN ('completed', 'cancelled');

UPDATE runs SET run = json_set(run, '$.fate', fate) FROM (
    SELECT max(seq) AS last_writer, json_extract(worktree, '$.state') AS fate
    FROM runs JOIN worktrees ON worktrees.id = json_extract(run, '$.worktreeId')
    WHERE json_extract(run, '$.access') != 'read-only' AND json_extract(run, '$.startedAt') IS NOT NULL
    GROUP BY worktrees.id
) WHERE seq = last_writer AND fate IN ('applied', 'discarded');

INSERT INTO outcomes SELECT
    id, workspace_id, json_extract(run, '$.executorId'), json_extract(run, '$.category'),
    1000 * round((julianday(ended_at) - julianday('1970-01-01')) * 86400000), status,
    coalesce(json_extract(run, '$.overridden'), 0), json_extract(run, '$.correction'),
    CASE
        WHEN rating IS NOT NULL AND started_at IS NOT NULL
            AND coalesce(json_extract(run, '$.failure.kind'), status) IN ('completed', 'cancelled', 'timeout')
            THEN rating = 'good'
        WHEN status != 'completed' THEN NULL
        WHEN fate IS NOT NULL THEN fate = 'applied'
        WHEN exit_code NOT IN (126, 127) THEN exit_code = 0
    END,
    round((julianday(ended_at) - julianday(started_at)) * 86400000),
    json_extract(run, '$.usage.inputTokens'), json_extract(run, '$.usage.outputTokens')
FROM (
    SELECT *, json_extract(run, '$.startedAt') AS started_at, json_extract(run, '$.endedAt') AS ended_at,
        json_extract(run, '$.rating') AS rating, json_extract(run, '$.fate') AS fate,
        json_extract(run, '$.evidence[#-1].exitCode') AS exit_code
    FROM runs
) WHERE ended_at IS NOT NULL;
