"""Reads and writes of `state` through HTTP, on SQLite and on PostgreSQL, with `memory`."""

from itertools import count

import postgres
from serving import Client, Home, Server
from timing import Table, main


def measure_store(table: Table, store: str, client: Client) -> None:
    names = map(str, count())

    def create() -> dict[str, list[object]]:
        entity = {"name": next(names), "entityType": "note", "observations": ["seen"]}
        created: dict[str, list[object]] = client.value(
            "create_entities", entities=[entity]
        )
        return created

    def has_one(result: dict[str, list[object]]) -> bool:
        return len(result["entities"]) == 1

    table.time(f"{store}: `create_entities`", create, has_one)
    table.tool(
        f"{store}: `open_nodes`", client, "open_nodes", {"names": ["0"]}, has_one
    )


def measure(table: Table, home: Home) -> None:
    home.cubby("add", "memory", "--yes")
    with postgres.running() as server:
        url = f"{server.new_database().url}?sslrootcert={server.ca_file}"
        for store, setting in [("SQLite", ""), ("PostgreSQL", f'store.url = "{url}"')]:
            home.write_config(f'{setting}\nplugins.memory.prefix = ""')
            token = home.token("bench")
            with Server(home) as cubby:
                client = cubby.client(token)
                table.floor(client)
                measure_store(table, store, client)


main("State on each store", measure)
