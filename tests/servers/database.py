"""The database that `${database}` stands for."""

from contextlib import contextmanager

from services import postgres

ORDERS = """
    CREATE TABLE orders (id int4, item text, price numeric, paid bool, tags jsonb, code bytea);
    INSERT INTO orders VALUES (1, 'café', 2.50, true, '["hot"]', 'ab'), (2, NULL, 0, false, '{}', '');
"""


class Database:
    """Its port is kept in a file, since the grant from `cubby add` names it."""

    def __init__(self, port_file):
        if not port_file.exists():
            port_file.parent.mkdir(parents=True, exist_ok=True)
            port_file.write_text(str(postgres.free_port()))
        self.port = int(port_file.read_text())
        self.url = f"postgres://shop@localhost:{self.port}/shop"

    @contextmanager
    def running(self, password):
        with postgres.running(self.port) as server:
            server.sql(f"""
                CREATE ROLE shop LOGIN PASSWORD '{password}';
                CREATE DATABASE shop OWNER shop;
            """)
            server.sql(ORDERS, self.url.replace("@", f":{password}@"))
            yield
