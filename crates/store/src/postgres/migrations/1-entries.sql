-- A row for each space that has entries. Whoever changes them first locks that row.
CREATE TABLE cubby.spaces (
    -- A hash of the owner and the scope, which can be too long for an index.
    id bytea PRIMARY KEY,
    owner text NOT NULL,
    scope bytea NOT NULL,
    -- The sum of its entries' sizes.
    size bigint NOT NULL
);

CREATE INDEX spaces_by_owner ON cubby.spaces (owner);

CREATE TABLE cubby.entries (
    space bytea NOT NULL REFERENCES cubby.spaces ON DELETE CASCADE,
    -- Not text, which can't hold a zero byte and is not in byte order.
    key bytea NOT NULL,
    version bigint NOT NULL,
    expires timestamptz,
    value bytea NOT NULL,
    -- What counts against the quota: the key, the value, and the upkeep of a row.
    size bigint NOT NULL GENERATED ALWAYS AS (length(key) + length(value) + 64) STORED,
    PRIMARY KEY (space, key)
);

CREATE INDEX entries_by_expiry ON cubby.entries (expires) WHERE expires IS NOT NULL;

CREATE VIEW cubby.live AS SELECT * FROM cubby.entries WHERE expires IS NULL OR expires > now();

CREATE SEQUENCE cubby.versions;

-- The entries from `low` to just before `high`, until there are `most` or they fill `room`.
CREATE FUNCTION cubby.scan(the_space bytea, low bytea, high bytea, most bigint, room bigint)
RETURNS TABLE (key bytea, value bytea, version bigint) LANGUAGE plpgsql STABLE AS $$
BEGIN
    FOR key, value, version IN
        SELECT e.key, e.value, e.version FROM cubby.live e
        WHERE e.space = the_space AND e.key >= low AND e.key < high ORDER BY e.key LIMIT most
    LOOP
        RETURN NEXT;
        room := room - length(key) - length(value);
        EXIT WHEN room <= 0;
    END LOOP;
END $$;

-- Deletes up to `most` expired entries, and gives their spaces. It passes over a space that
-- another has locked, so it never waits, and two commits can't wait for each other.
CREATE FUNCTION cubby.sweep(most bigint) RETURNS bytea[] LANGUAGE plpgsql AS $$
DECLARE
    due record;
    swept bytea[] := '{}';
BEGIN
    FOR due IN
        SELECT space, key FROM cubby.entries WHERE expires <= now() ORDER BY expires LIMIT most
    LOOP
        PERFORM FROM cubby.spaces WHERE id = due.space FOR UPDATE SKIP LOCKED;
        CONTINUE WHEN NOT FOUND;
        WITH gone AS (
            DELETE FROM cubby.entries
            WHERE space = due.space AND key = due.key AND expires <= now() RETURNING size
        )
        UPDATE cubby.spaces s SET size = s.size - gone.size FROM gone WHERE id = due.space;
        swept := swept || due.space;
    END LOOP;
    RETURN swept;
END $$;

-- A null value deletes its key. Gives the bytes by which the space has grown.
CREATE FUNCTION cubby.write(the_space bytea, keys bytea[], contents bytea[], expiry timestamptz)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    next_version bigint := nextval('cubby.versions');
    growth bigint := 0;
    bytes bigint;
    w record;
BEGIN
    FOR w IN SELECT * FROM unnest(keys, contents) AS given (key, value) LOOP
        SELECT size INTO bytes FROM cubby.entries WHERE space = the_space AND key = w.key;
        growth := growth - coalesce(bytes, 0);
        IF w.value IS NULL THEN
            DELETE FROM cubby.entries WHERE space = the_space AND key = w.key;
        ELSE
            INSERT INTO cubby.entries VALUES (the_space, w.key, next_version, expiry, w.value)
            ON CONFLICT (space, key) DO UPDATE
            SET version = next_version, expires = expiry, value = w.value
            RETURNING size INTO bytes;
            growth := growth + bytes;
        END IF;
    END LOOP;
    RETURN growth;
END $$;

-- A whole commit in one statement, so that no replica can die with a space locked.
CREATE FUNCTION cubby.commit(
    the_space bytea, the_owner text, the_scope bytea, checked bytea[], versions bigint[],
    keys bytea[], contents bytea[], expiry timestamptz, quota bigint
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    outcome text := 'done';
    touched bytea[];
    growth bigint;
    total bigint;
BEGIN
    -- This locks the row, whether or not it was there.
    INSERT INTO cubby.spaces VALUES (the_space, the_owner, the_scope, 0)
    ON CONFLICT (id) DO UPDATE SET size = 0 WHERE false;
    touched := cubby.sweep(64 + cardinality(keys)) || the_space;
    IF EXISTS (
        SELECT FROM unnest(checked, versions) AS c (key, version) WHERE c.version IS DISTINCT FROM
            (SELECT e.version FROM cubby.live e WHERE e.space = the_space AND e.key = c.key)
    ) THEN
        outcome := 'conflict';
    ELSE
        BEGIN
            growth := cubby.write(the_space, keys, contents, expiry);
            UPDATE cubby.spaces SET size = size + growth WHERE id = the_space AND growth <> 0
            RETURNING size INTO total;
            -- A space that is over a lowered quota can still shrink.
            IF growth > 0 AND total > quota THEN
                RAISE check_violation;
            END IF;
        EXCEPTION WHEN check_violation THEN
            outcome := 'over-quota';
        END;
    END IF;
    DELETE FROM cubby.spaces WHERE id = ANY (touched) AND size = 0;
    RETURN outcome;
END $$;
