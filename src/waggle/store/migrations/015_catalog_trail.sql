-- A search mostly comes a few changes after the last one, and need read only those frames again. So each change adds
-- " VERSION:OFFSET" to its page's trail: the low half of the version that it ended, in hex, and its frame's place in
-- the page. The trail holds the last fifty or so.
ALTER TABLE catalog_pages ADD COLUMN trail BLOB NOT NULL DEFAULT x'';

DROP TRIGGER catalog_page_changed;

CREATE TRIGGER catalog_page_changed INSTEAD OF INSERT ON catalog_changes BEGIN
    INSERT INTO catalog_pages (workspace_id, page, notes_version)
    VALUES (new.workspace_id, new.seq >> 10, iif(new.kind != 'excerpt' AND new.origin != 'repository', random(), NULL))
    ON CONFLICT DO UPDATE SET
        version = random(),
        notes_version = coalesce(excluded.notes_version, notes_version),
        trail = substr(CAST(trail || printf(' %x:%d', version & 0xffffffff, new.seq & 1023) AS BLOB), -700);
    DELETE FROM catalog_copies WHERE workspace_id = new.workspace_id AND page = new.seq >> 10;
END;

-- New frames come after all that a search knows, so `Shelf.put` notes one of each sort in a page, not every one.
DROP TRIGGER catalog_frame_added;
