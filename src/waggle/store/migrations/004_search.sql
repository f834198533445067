-- The catalog of a workspace (memory/catalog.py) in pages of 1,024 values of `seq`. A page gets a new version whenever
-- one of its frames changes, so that search reads only that page again.
CREATE TABLE catalog_pages (
    workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    page INTEGER NOT NULL,
    version INTEGER NOT NULL DEFAULT (random()),
    notes_version INTEGER,  -- NULL if the page has never had a note
    PRIMARY KEY (workspace_id, page)
) WITHOUT ROWID;

-- Pages that have settled, ready for the next start.
CREATE TABLE catalog_copies (
    workspace_id TEXT NOT NULL,
    page INTEGER NOT NULL,
    entries BLOB NOT NULL,
    PRIMARY KEY (workspace_id, page),
    FOREIGN KEY (workspace_id, page) REFERENCES catalog_pages ON DELETE CASCADE
);

CREATE INDEX frames_notes ON frames (workspace_id) WHERE kind != 'excerpt' AND origin != 'repository';

DROP INDEX vectors_pending;
CREATE INDEX vectors_pending ON vectors (seq, urgency) WHERE vector IS NULL;

CREATE VIEW catalog_changes (workspace_id, seq, kind, origin) AS SELECT NULL, NULL, NULL, NULL WHERE false;

CREATE TRIGGER catalog_page_changed INSTEAD OF INSERT ON catalog_changes BEGIN
    INSERT INTO catalog_pages (workspace_id, page, notes_version)
    VALUES (new.workspace_id, new.seq >> 10, iif(new.kind != 'excerpt' AND new.origin != 'repository', random(), NULL))
    ON CONFLICT DO UPDATE SET version = random(), notes_version = coalesce(excluded.notes_version, notes_version);
    DELETE FROM catalog_copies WHERE workspace_id = new.workspace_id AND page = new.seq >> 10;
END;

CREATE TRIGGER catalog_frame_added AFTER INSERT ON frames BEGIN
    INSERT INTO catalog_changes VALUES (new.workspace_id, new.seq, new.kind, new.origin);
END;

CREATE TRIGGER catalog_frame_changed AFTER UPDATE ON frames BEGIN
    INSERT INTO catalog_changes
    VALUES (old.workspace_id, old.seq, old.kind, old.origin), (new.workspace_id, new.seq, new.kind, new.origin);
END;

CREATE TRIGGER catalog_frame_removed AFTER DELETE ON frames BEGIN
    INSERT INTO catalog_changes VALUES (old.workspace_id, old.seq, old.kind, old.origin);
END;

CREATE TRIGGER catalog_frame_embedded AFTER UPDATE ON vectors BEGIN
    INSERT INTO catalog_changes SELECT workspace_id, seq, kind, origin FROM frames WHERE seq = new.seq;
END;

INSERT INTO catalog_changes SELECT workspace_id, seq, kind, origin FROM frames;
