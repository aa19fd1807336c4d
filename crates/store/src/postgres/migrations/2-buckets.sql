-- The buckets of rate limits. Unlogged, so that a charge never waits for the disk.
CREATE UNLOGGED TABLE cubby.buckets (
    name bytea PRIMARY KEY,
    -- When the debt is paid off, in nanoseconds since 1970.
    paid_at bigint NOT NULL
);

-- Charges all buckets or none, and gives the nanoseconds until each has room.
CREATE FUNCTION cubby.charge(names bytea[], prices bigint[], max_debts bigint[])
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    moment bigint;
    waits bigint[] := '{}';
BEGIN
    -- This locks the rows, in an order that is the same for everyone.
    INSERT INTO cubby.buckets SELECT unnest(names), 0 ORDER BY 1
    ON CONFLICT (name) DO UPDATE SET paid_at = 0 WHERE false;
    moment := extract(epoch FROM clock_timestamp()) * 1e9;
    FOR i IN 1 .. cardinality(names) LOOP
        waits[i] := (
            SELECT greatest(greatest(paid_at - moment, 0) + prices[i] - max_debts[i], 0)
            FROM cubby.buckets WHERE name = names[i]
        );
    END LOOP;
    IF 0 = ALL (waits) THEN
        FOR i IN 1 .. cardinality(names) LOOP
            UPDATE cubby.buckets SET paid_at = greatest(paid_at, moment) + prices[i]
            WHERE name = names[i];
        END LOOP;
    END IF;
    IF random() * 256 < 1 THEN
        DELETE FROM cubby.buckets WHERE name IN
            (SELECT name FROM cubby.buckets WHERE paid_at <= moment FOR UPDATE SKIP LOCKED);
    END IF;
    RETURN waits;
END $$;
