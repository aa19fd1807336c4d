-- When `paid_at` was worked out, in nanoseconds since 1970.
ALTER TABLE cubby.buckets ADD COLUMN charged_at bigint NOT NULL DEFAULT 0;

-- Charges all buckets or none, and gives the nanoseconds until each has room.
CREATE OR REPLACE FUNCTION cubby.charge(names bytea[], prices bigint[], max_debts bigint[])
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    moment bigint;
    debts bigint[] := '{}';
    waits bigint[] := '{}';
    has_room boolean;
BEGIN
    -- This locks the rows, in an order that is the same for everyone.
    INSERT INTO cubby.buckets SELECT unnest(names), 0 ORDER BY 1
    ON CONFLICT (name) DO UPDATE SET paid_at = 0 WHERE false;
    moment := extract(epoch FROM clock_timestamp()) * 1e9;
    FOR i IN 1 .. cardinality(names) LOOP
        -- A clock that was set back neither adds to a debt nor pays it off.
        debts[i] := (
            SELECT least(greatest(paid_at - greatest(moment, charged_at), 0), max_debts[i])
            FROM cubby.buckets WHERE name = names[i]
        );
        waits[i] := greatest(debts[i] + prices[i] - max_debts[i], 0);
    END LOOP;
    has_room := 0 = ALL (waits);
    FOR i IN 1 .. cardinality(names) LOOP
        UPDATE cubby.buckets
        SET paid_at = moment + debts[i] + CASE WHEN has_room THEN prices[i] ELSE 0 END, charged_at = moment
        WHERE name = names[i] AND (has_room OR paid_at > moment + debts[i]);
    END LOOP;
    IF random() * 256 < 1 THEN
        DELETE FROM cubby.buckets WHERE name IN
            (SELECT name FROM cubby.buckets WHERE paid_at <= moment FOR UPDATE SKIP LOCKED);
    END IF;
    RETURN waits;
END $$;
