"""The `postgres` plugin can't write, and keeps its password and its traffic safe."""

import re
import socket
import struct
import threading
from contextlib import contextmanager

import pytest
from serving import eventually

IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


READ_ONLY, NO_ROWS, SEVERAL = (
    "read-only transaction",
    "returns no rows",
    "multiple commands",
)
# Where the server's version decides who refuses.
EITHER = "only reads|read-only|read-write mode|cannot be reset"
UNLOCK = "set_config('transaction_read_only', NULL, true)"
WRITES = {
    "INSERT INTO items (name) VALUES ('new')": NO_ROWS,
    "UPDATE items SET price = 0 RETURNING id": READ_ONLY,
    "WITH gone AS (DELETE FROM items RETURNING id) SELECT * FROM gone": READ_ONLY,
    "EXPLAIN ANALYZE DELETE FROM items": READ_ONLY,
    "EXPLAIN ANALYZE CREATE TABLE copy AS SELECT 1": EITHER,
    "SELECT * INTO copy FROM items": NO_ROWS,
    "SELECT * FROM items FOR UPDATE": READ_ONLY,
    "SELECT add_item()": READ_ONLY,
    "SELECT 1; COMMIT; DELETE FROM items": SEVERAL,
    "SET TRANSACTION READ WRITE; DELETE FROM items": SEVERAL,
    "COMMIT": NO_ROWS,
    "PREPARE TRANSACTION 'kept'": NO_ROWS,
    "SET default_transaction_read_only = off": NO_ROWS,
    "ALTER SYSTEM SET work_mem = '1GB'": NO_ROWS,
    "DO $$ BEGIN COMMIT; DELETE FROM items; END $$": NO_ROWS,
    "CALL add_for_good(1)": "invalid transaction termination",
    "COPY items FROM STDIN": NO_ROWS,
    "COPY items TO 'copied'": NO_ROWS,
    "SELECT nextval('items_id_seq')": READ_ONLY,
    "SELECT setval('items_id_seq', 99)": READ_ONLY,
    "SELECT lo_from_bytea(0, 'kept')": EITHER,
    "SELECT lo_create(0) FROM generate_series(1, 1001)": EITHER,
    "SELECT set_config('transaction_read_only', 'off', true), add_item()": EITHER,
    f"SELECT {UNLOCK}, setval('items_id_seq', 99)": EITHER,
    f"""SELECT U&"s\\0065{UNLOCK[2:].replace("(", '"(')}, add_item()""": EITHER,
    f"SELECT query_to_xml($$SELECT se$$ || $${UNLOCK[2:]}$$, true, true, ''), add_item()": EITHER,
}


def test_no_statement_writes_even_as_a_superuser(reader):
    database = reader.database
    as_superuser = f"{database.server.superuser_url.rpartition('/')[0]}/{database.name}"
    everything = """
        TABLE items;
        SELECT last_value FROM items_id_seq;
        SELECT count(*) FROM pg_class;
        SELECT count(*) FROM pg_largeobject_metadata;
        SELECT pg_stat_file('copied', true), pg_read_file('postgresql.auto.conf');
    """
    before = database.server.sql(everything, as_superuser)
    reader.configure(as_superuser)
    for sql, refusal in WRITES.items():
        assert re.search(refusal, reader.failure(sql)), sql
    assert database.server.sql(everything, as_superuser) == before
    assert "Seq Scan on items" in reader.one("EXPLAIN SELECT * FROM items")


def test_no_connection_outlasts_its_call(reader):
    reader.query("SELECT pg_advisory_lock(1)")
    reader.query("SELECT generate_series(1, 2000000000)")
    reader.failure("SELECT 1 / 0")
    open = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'cubby'"
    eventually("the connections to end", lambda: reader.database.sql(open) == "0")


def test_tls_needs_a_trusted_certificate_for_that_host(reader, tmp_path):
    url = reader.database.url
    assert reader.one(IS_ENCRYPTED) is True
    for option in ["", "?sslmode=require", "?sslmode=prefer"]:
        reader.configure(url + option, tcp_ca=None)
        assert re.search("UnknownIssuer.*`tcp_ca`", reader.failure(), re.S)
    reader.configure(url.replace("@localhost", "@127.0.0.1"))
    assert "not valid for name" in reader.failure()
    reader.configure(f"{url}?sslmode=disable", tcp_ca=None)
    assert reader.one(IS_ENCRYPTED) is False

    file = tmp_path / "my ca.pem"
    reader.configure(tcp_ca=file)
    assert f"{file}, can't be used: No such file" in reader.failure()
    file.write_text("not a certificate")
    assert "no certificate" in reader.failure()
    pem = reader.database.server.ca_file.read_text()
    file.write_text(pem, encoding="utf-8-sig", newline="\r\n")
    assert reader.one(IS_ENCRYPTED) is True


def test_a_password_can_be_a_secret_and_is_in_no_error(reader, postgres):
    database, password = postgres.new_database(), "p@ss/wörd?#:"
    postgres.sql(
        f"ALTER ROLE {database.name} PASSWORD E'{password.replace('ö', chr(92) + 'u00f6')}'"
    )
    reader.configure(database.url.replace(database.password, "${secret:shop}"))
    assert "cubby secret set shop" in reader.failure()
    reader.home.cubby("secret", "set", "shop", stdin="mistyped")
    error = reader.failure()
    assert "password authentication failed" in error and "mistyped" not in error
    reader.home.cubby("secret", "set", "shop", stdin=password)
    assert reader.one("SELECT current_user") == database.name


@pytest.mark.parametrize("method", ["password", "md5"])
def test_an_older_way_to_sign_in_works_over_tls_only(reader, postgres, method):
    database = postgres.new_database()
    rules = postgres.folder / "data/pg_hba.conf"
    rules.write_text(f"host all {database.name} all {method}\n{rules.read_text()}")
    postgres.sql(f"""
        SET password_encryption = md5;
        ALTER ROLE {database.name} PASSWORD '{database.password}';
        SELECT pg_reload_conf();
    """)
    reader.configure(f"{database.url}?sslmode=disable")
    eventually(
        "the new rule",
        lambda: "it was not sent" in str(reader.client.call("query", sql="SELECT 1")),
    )
    reader.configure(database.url)
    assert reader.one("SELECT current_user") == database.name


@contextmanager
def impostor(answer):
    """Gives its port, and a list that at the end holds all that it was sent."""
    heard = []

    def serve():
        with listener.accept()[0] as connection:
            heard.append(connection.recv(1000))
            connection.sendall(answer)
            heard.extend(iter(lambda: connection.recv(1000), b""))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield listener.getsockname()[1], heard
        thread.join()


def authentication(code, data=b""):
    return b"R" + struct.pack("!ii", 8 + len(data), code) + data


@pytest.mark.parametrize(
    ("sslmode", "answer", "error"),
    [
        ("prefer", b"N", "does not offer TLS"),
        ("disable", authentication(3), "it was not sent"),
        (
            "disable",
            authentication(10, b"SCRAM-SHA-256\0\0") + authentication(0),
            "did not prove",
        ),
    ],
)
def test_an_impostor_gets_neither_password_nor_query(reader, sslmode, answer, error):
    with impostor(answer) as (port, heard):
        reader.configure(
            f"postgres://first:hidden@127.0.0.1:{port}?sslmode={sslmode}", port=port
        )
        assert error in reader.failure()
    assert heard and not re.search(b"hidden|SELECT", b"".join(heard))


def test_the_lines_that_add_prints_lead_to_a_query(new_home, reader):
    home, database = new_home("postgres"), reader.database
    home.cubby("remove", "--yes", "postgres")
    steps = home.cubby("add", "--yes", "postgres")
    assert "cubby allow postgres --env 'DATABASE_URL=VALUE'" in steps
    assert "cubby allow postgres --net tcp://HOST:5432" in steps
    assert "net" not in (home.folder / "cubby.toml").read_text()

    variable = f"DATABASE_URL={database.url}?sslmode=disable"
    assert "MISSING" not in home.cubby("add", "--yes", "postgres", "--env", variable)
    names = home.cubby("call", "postgres_query", '{"sql": "SELECT name FROM items"}')
    assert "jug" in names
