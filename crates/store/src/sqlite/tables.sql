CREATE TABLE entries (
    owner TEXT NOT NULL,
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    version INTEGER NOT NULL,
    -- Milliseconds since 1970.
    expires INTEGER,
    -- What counts against the quota: the key, the value, and the upkeep of a row.
    size INTEGER NOT NULL,
    value BLOB NOT NULL,
    UNIQUE (owner, scope, key)
) STRICT;

CREATE INDEX entries_by_expiry ON entries (expires) WHERE expires IS NOT NULL;

-- The sum of `size` for each space that has entries.
CREATE TABLE usage (
    owner TEXT NOT NULL,
    scope TEXT NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (owner, scope)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
    INSERT INTO usage VALUES (new.owner, new.scope, new.size)
    ON CONFLICT DO UPDATE SET size = size + new.size;
END;

CREATE TRIGGER entry_changed AFTER UPDATE ON entries WHEN new.size != old.size BEGIN
    UPDATE usage SET size = size + new.size - old.size WHERE owner = old.owner AND scope = old.scope;
END;

CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    UPDATE usage SET size = size - old.size WHERE owner = old.owner AND scope = old.scope;
    DELETE FROM usage WHERE owner = old.owner AND scope = old.scope AND size = 0;
END;

-- The last version given out. It outlives every entry, so no version repeats.
CREATE TABLE clock (version INTEGER NOT NULL) STRICT;
INSERT INTO clock VALUES (0);
