"""Each tool of the `postgres` plugin and of the `analysis` example, over HTTP with a token."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import postgres
from python_plugins import install_analysis
from serving import Client, Home, Server
from timing import Table, main

ROWS = 25_000
ORDERS = f"""
    CREATE TABLE orders (id int8 PRIMARY KEY, item text, price numeric, at timestamp, paid bool);
    INSERT INTO orders
    SELECT n, 'item ' || n, n + 0.25, '2026-01-05 10:00', n % 2 = 0 FROM generate_series(1, {ROWS}) n;
    ANALYZE orders;
"""
FIRST = "SELECT * FROM orders WHERE id <= $1 ORDER BY id"


def orders(count: int) -> list[list[Any]]:
    return [
        [n, f"item {n}", f"{n}.25", "2026-01-05T10:00:00", n % 2 == 0]
        for n in range(1, count + 1)
    ]


def equal_to(expected: Any, key: str) -> Callable[[Any], bool]:
    return lambda result: bool(result[key] == expected)


def time_postgres(table: Table, client: Client, database: postgres.Database) -> None:
    def query(label: str, plugin: str, count: int) -> None:
        arguments = {"sql": FIRST, "params": [count], "max_rows": count}
        table.tool(
            label, client, f"{plugin}_query", arguments, equal_to(orders(count), "rows")
        )

    def psql(label: str, count: int) -> None:
        sql = FIRST.replace("$1", str(count))
        table.time(
            label,
            lambda: database.sql(sql),
            lambda text: len(text.splitlines()) == count,
        )

    query("`query`, 1 row", "postgres", 1)
    query("`query`, 1 row, without TLS", "plain", 1)
    query("`query`, 1,000 rows", "postgres", 1000)
    query("`query`, 25,000 rows", "postgres", ROWS)
    psql("for scale: a run of `psql`, 1 row", 1)
    psql("for scale: a run of `psql`, 25,000 rows", ROWS)
    listed = equal_to([{"name": "public.orders", "kind": "table"}], "tables")
    table.tool("`list_tables`", client, "postgres_list_tables", {}, listed)
    keyed = equal_to(["PRIMARY KEY (id)"], "constraints")
    table.tool(
        "`describe_table`",
        client,
        "postgres_describe_table",
        {"table": "orders"},
        keyed,
    )


def time_analysis(table: Table, client: Client, folder: Path) -> None:
    for count in (100, ROWS):
        file = folder / f"{count}.csv"
        with file.open("w", newline="") as text:
            csv.writer(text).writerows(
                [["id", "item", "price", "at", "paid"], *orders(count)]
            )
        arguments = {"code": "sum(row['id'] for row in data)", "dataset": str(file)}
        summed = equal_to(count * (count + 1) // 2, "value")
        table.tool(
            f"`run_analysis`, {count:,} rows",
            client,
            "analysis_run_analysis",
            arguments,
            summed,
        )
    table.tool(
        "`save_result`",
        client,
        "analysis_save_result",
        {"name": "total", "value": 1},
        lambda text: bool(text == "Saved as analysis://results/total."),
    )


def measure(table: Table, home: Home) -> None:
    install_analysis(home)
    home.cubby("add", "--yes", "postgres")
    home.cubby("add", "--yes", "postgres", "--as", "plain")
    (datasets := home.folder / "datasets").mkdir()
    with postgres.running() as service:
        database = service.new_database()
        database.sql(ORDERS)
        home.write_config(f"""
            [plugins.postgres]
            net = ["tcp://localhost:{service.port}"]
            tcp_ca = '{service.ca_file}'
            env.DATABASE_URL = "{database.url}"
            [plugins.plain]
            net = ["tcp://localhost:{service.port}"]
            env.DATABASE_URL = "{database.url}?sslmode=disable"
            [plugins.analysis]
            read = ['{datasets}']
        """)
        token = home.token("bench")
        with Server(home) as server:
            client = server.client(token)
            table.floor(client)
            time_postgres(table, client, database)
            time_analysis(table, client, datasets)


main("PostgreSQL and analysis", measure)
