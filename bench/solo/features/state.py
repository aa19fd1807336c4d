"""State on SQLite, through `memory` and `courier`."""

from dataclasses import replace
from itertools import count
from typing import Any

from growth import Case, Trial
from lab import Lab, names
from wires import Http, Stdio

from features import WHOLE_RESULTS, text


def entities(size: int, observation: str = "seen") -> list[dict[str, Any]]:
    return [
        {"name": name, "entityType": "note", "observations": [observation]}
        for name in names(size)
    ]


def memory(lab: Lab, stored: list[dict[str, Any]]) -> Stdio:
    client = Stdio(lab, lab.home("memory", WHOLE_RESULTS))
    client.call("memory_create_entities", entities=stored)
    return client


def read_last(lab: Lab, stored: list[dict[str, Any]]) -> Trial:
    return memory(lab, stored).tool(
        "memory_open_nodes",
        lambda it: it["entities"] == stored[-1:],
        names=[stored[-1]["name"]],
    )


def read_all(lab: Lab, size: int) -> Trial:
    stored = entities(size)
    return memory(lab, stored).tool(
        "memory_read_graph", lambda it: it["entities"] == stored
    )


def write(client: Stdio, new: list[dict[str, Any]]) -> Trial:
    trial = client.tool(
        "memory_create_entities", lambda it: it["entities"] == new, entities=new
    )
    gone = [entity["name"] for entity in new]
    return replace(
        trial, prepare=lambda: client.call("memory_delete_entities", entityNames=gone)
    )


def write_as_one_of(lab: Lab, callers: int) -> Trial:
    home = lab.home("courier")
    client, counts = Http(lab, home), count(1)
    for name in names(callers - 1):
        client.server.client(home.token(name)).value("courier_count")
    return client.tool("courier_count", lambda it: it["result"] == next(counts))


CASES = [
    Case(
        "state: read one",
        lambda lab, size: read_last(lab, entities(size)),
        1000,
        "entities stored",
    ),
    Case(
        "state: write one",
        lambda lab, size: write(memory(lab, entities(size)), entities(1)),
        1000,
        "entities stored",
    ),
    Case("state: read all", read_all, 100, "entities"),
    Case(
        "state: write many",
        lambda lab, size: write(memory(lab, []), entities(size)),
        100,
        "entities",
    ),
    Case(
        "state: read a large value",
        lambda lab, size: read_last(lab, entities(1, text(size))),
        10,
        "kB",
    ),
    Case(
        "state: write a large value",
        lambda lab, size: write(memory(lab, []), entities(1, text(size))),
        10,
        "kB",
    ),
    Case("state: a transaction, over HTTP", write_as_one_of, 10, "callers"),
]
