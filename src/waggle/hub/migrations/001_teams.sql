-- Every row belongs to one team, and every key starts with it. A column that holds JSON names its Python model.

CREATE TABLE teams (
    id text PRIMARY KEY,
    name text NOT NULL UNIQUE,
    policy jsonb NOT NULL DEFAULT '{}',  -- TeamPolicy
    reserve_usd numeric NOT NULL DEFAULT 1,
    restored_at timestamptz
);

CREATE TABLE members (
    team_id text REFERENCES teams ON DELETE CASCADE,
    name text,
    role text NOT NULL,
    PRIMARY KEY (team_id, name)
);

CREATE TABLE invitations (
    team_id text NOT NULL,
    member text NOT NULL,
    code_hash text NOT NULL UNIQUE,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (team_id, member),
    FOREIGN KEY (team_id, member) REFERENCES members ON DELETE CASCADE
);

CREATE TABLE machines (
    team_id text NOT NULL,
    id text NOT NULL,
    member text NOT NULL,
    name text NOT NULL,
    token_hash text NOT NULL UNIQUE,
    connected_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (team_id, id),
    FOREIGN KEY (team_id, member) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX ON machines (team_id, member);

CREATE TABLE repositories (
    team_id text REFERENCES teams ON DELETE CASCADE,
    name text,
    mark uuid NOT NULL DEFAULT gen_random_uuid(),
    PRIMARY KEY (team_id, name)
);

-- The log that sidecars follow. It holds only the latest version of each thing, so a withdrawn text is gone.
CREATE TABLE entries (
    team_id text REFERENCES teams ON DELETE CASCADE,
    id text,
    seq bigint NOT NULL,
    type text NOT NULL,
    repository text NOT NULL,
    author text NOT NULL,
    machine_id text,
    readers text[],  -- NULL for every member
    item text NOT NULL,  -- Entry.item
    PRIMARY KEY (team_id, id),
    UNIQUE (team_id, seq)
);
CREATE INDEX ON entries (team_id, repository, seq);
CREATE INDEX entries_passing ON entries (seq) WHERE type IN ('signal', 'task');

-- The lock lasts until the commit, so entries become visible in the order of `seq` and a follower skips none.
-- `seq` keeps up with the clock, so that after a restore from backup it is still past what any sidecar has seen.
CREATE FUNCTION next_seq(team text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(1, hashtext(team));
    PERFORM pg_notify('entries', team);
    RETURN greatest(
        (SELECT max(seq) + 1 FROM entries WHERE team_id = team), (extract(epoch FROM clock_timestamp()) * 1e6)::bigint
    );
END $$;

CREATE TABLE tasks (
    team_id text NOT NULL,
    id text NOT NULL,
    repository text NOT NULL,
    author text NOT NULL,
    prompt text NOT NULL,
    executor_id text,
    access text NOT NULL,
    status text NOT NULL DEFAULT 'queued',
    attempt integer NOT NULL DEFAULT 0,
    machine_id text,
    runner text,
    result text,
    created_at timestamptz NOT NULL DEFAULT now(),
    deadline_at timestamptz,  -- by when it must be claimed, or its runner heard from; NULL once it has ended
    PRIMARY KEY (team_id, id),
    FOREIGN KEY (team_id, repository) REFERENCES repositories ON DELETE CASCADE
);
CREATE INDEX tasks_open ON tasks (team_id, created_at) WHERE status IN ('queued', 'claimed');

CREATE FUNCTION task_item(task tasks) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT (to_jsonb(task) - ARRAY['team_id', 'machine_id', 'deadline_at'] || '{"type": "task"}')::text
$$;

-- In the transaction that changes a task: the team is told, and DBOS is given its deadline to keep.
CREATE FUNCTION task_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF new.deadline_at IS NOT NULL THEN
        PERFORM dbos.enqueue_workflow(
            'deadline', 'deadlines', ARRAY[to_json(new.team_id), to_json(new.id), to_json(new.deadline_at)],
            delay_until_epoch_ms => (extract(epoch FROM new.deadline_at) * 1000)::bigint
        );
    END IF;
    IF new.status IS DISTINCT FROM old.status OR new.result IS DISTINCT FROM old.result THEN
        INSERT INTO entries
        VALUES (
            new.team_id, 'task ' || new.id, next_seq(new.team_id), 'task', new.repository, new.author, NULL, NULL,
            task_item(new)
        )
        ON CONFLICT (team_id, id) DO UPDATE SET seq = excluded.seq, item = excluded.item;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER task_changed AFTER INSERT OR UPDATE ON tasks FOR EACH ROW EXECUTE FUNCTION task_changed();

-- In these two, `member` is '' for the whole team. In `budgets`, '*' is each member who has none of their own.
CREATE TABLE budgets (
    team_id text REFERENCES teams ON DELETE CASCADE,
    member text,
    usd numeric,
    runs integer,
    PRIMARY KEY (team_id, member)
);

CREATE TABLE spending (
    team_id text REFERENCES teams ON DELETE CASCADE,
    month date,
    member text,
    usd numeric NOT NULL,
    runs integer NOT NULL,
    PRIMARY KEY (team_id, month, member)
);

CREATE TABLE charges (
    team_id text REFERENCES teams ON DELETE CASCADE,
    machine_id text,
    run_id text,
    member text NOT NULL,
    month date NOT NULL,
    usd numeric NOT NULL,
    runs integer NOT NULL,
    settled boolean NOT NULL,
    PRIMARY KEY (team_id, machine_id, run_id)
);

CREATE TABLE audit (
    team_id text REFERENCES teams ON DELETE CASCADE,
    number bigint,
    key text,  -- tells a receipt that is handed in twice
    record text NOT NULL,
    link text NOT NULL,
    PRIMARY KEY (team_id, number),
    UNIQUE (team_id, key)
);

CREATE FUNCTION add_to_audit(team text, new_key text, new_record text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    last audit;
BEGIN
    PERFORM pg_advisory_xact_lock(2, hashtext(team));
    SELECT * INTO last FROM audit WHERE team_id = team ORDER BY number DESC LIMIT 1;
    INSERT INTO audit
    VALUES (
        team, coalesce(last.number, 0) + 1, new_key, new_record,
        encode(sha256(convert_to(coalesce(last.link, '') || new_record, 'UTF8')), 'hex')
    )
    ON CONFLICT (team_id, key) DO NOTHING;
END $$;
