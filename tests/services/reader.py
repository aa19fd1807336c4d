"""The `postgres` plugin, served and pointed at a database of its own."""

import json

import pytest
from serving import Server

SHOP = """
    CREATE TYPE mood AS ENUM ('glad', 'so so');
    CREATE DOMAIN quantity AS int CHECK (VALUE > 0);
    CREATE TABLE items (id serial PRIMARY KEY, name varchar(20) NOT NULL, price numeric(8, 2));
    COMMENT ON TABLE items IS 'For sale.';
    COMMENT ON COLUMN items.price IS 'In euros.';
    INSERT INTO items (name, price) VALUES ('cup', 4.5), ('jug', NULL);
    CREATE SCHEMA "Back Office";
    CREATE VIEW "Back Office"."a/b?" AS SELECT name AS "Item Name" FROM items;
    CREATE FUNCTION add_item() RETURNS int LANGUAGE sql
        AS $$ INSERT INTO items (name) VALUES ('new') RETURNING id $$;
    CREATE PROCEDURE add_for_good(INOUT done int) LANGUAGE plpgsql AS $$ BEGIN
        COMMIT; SET TRANSACTION READ WRITE; PERFORM add_item(); COMMIT;
    END $$;
"""


class Reader:
    def __init__(self, home, client, database):
        self.home, self.client, self.database = home, client, database

    def configure(self, url=None, *, tcp_ca=True, port=None, **env):
        """`tcp_ca` is a file, True for the server's own authority, or None."""
        server = self.database.server
        tcp_ca = server.ca_file if tcp_ca is True else tcp_ca
        hosts = ["localhost", "127.0.0.1"]
        settings = {
            "prefix": "",
            "net": [f"tcp://{host}:{port or server.port}" for host in hosts],
            "env.DATABASE_URL": url or self.database.url,
            **{f"env.{name}": value for name, value in env.items()},
            **({"tcp_ca": str(tcp_ca)} if tcp_ca else {}),
        }
        lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
        self.home.write_config("\n".join(["[plugins.postgres]", *lines]))

    def query(self, sql, *params, **options):
        return self.client.value("query", sql=sql, params=params, **options)

    def one(self, sql, *params):
        [[value]] = self.query(sql, *params)["rows"]
        return value

    def failure(self, sql="SELECT 1", *params):
        return self.client.failure("query", sql=sql, params=params)


@pytest.fixture(scope="module")
def served_reader(new_home, postgres):
    database = postgres.new_database()
    database.sql(SHOP)
    home = new_home("postgres")
    token = home.token("first")
    with Server(home) as server:
        yield Reader(home, server.client(token), database)


@pytest.fixture
def reader(served_reader):
    served_reader.configure()
    return served_reader
