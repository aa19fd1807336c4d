"""Times each tool of `search-insights`, with a connected account, against the stand-in for Google."""

import functools
import json
from collections.abc import Callable
from typing import Any

import httpx2
from accounts import Registration
from openid import Provider
from search_console import BLOG, LARGE, SHOP, SearchConsole, period
from serving import Client, Home, Server
from timing import Table, main

MONTH = period(1, 31)
WEEK = period(8, 14)
Case = tuple[str, str, dict[str, Any], Callable[[Any], bool]]


def performance(rows: int) -> Case:
    grouped = {"dimensions": ["query", "page"], "row_limit": rows}
    expected = [f"query {number:05}" for number in range(rows)]
    return (
        f", {rows:,} rows",
        "query_performance",
        {"property": LARGE, **MONTH, **grouped},
        lambda page: [row["keys"][0] for row in page["rows"]] == expected,
    )


READS: list[Case] = [
    ("", "list_properties", {}, lambda it: len(it["properties"]) == 4),
    performance(100),
    performance(2500),
    performance(25_000),
    (
        ", 3 rows",
        "compare_periods",
        {"property": SHOP, **WEEK, "dimensions": ["query"]},
        lambda it: [row["clicks_change"] for row in it["rows"]] == [35, -21, 0],
    ),
    (
        ", 25,000 rows in each",
        "compare_periods",
        {"property": LARGE, **MONTH, "dimensions": ["query"]},
        lambda it: (it["compared"], it["rows"][0]["clicks_change"]) == (25_000, 30_000),
    ),
    (
        "",
        "inspect_url",
        {"property": SHOP, "url": f"{SHOP}boots"},
        lambda it: it["index"]["verdict"] == "PASS",
    ),
    (
        "",
        "list_sitemaps",
        {"property": SHOP},
        lambda it: it["sitemaps"][0]["warnings"] == 2,
    ),
]

JOURNAL: list[Case] = [
    ("", "plan_action", {"text": "Retitle"}, lambda it: it["status"] == "planned"),
    ("", "add_note", {"text": "Seasonal"}, lambda it: it["status"] == "note"),
    ("", "update_entry", {"id": 1, "status": "done"}, lambda it: it["revision"] > 100),
    (", 100 entries", "list_entries", {}, lambda it: len(it["entries"]) == 100),
    (
        ", 100 revisions",
        "entry_history",
        {"id": 1},
        lambda it: len(it["entries"]) == 100,
    ),
]


def time_stand_in(table: Table, api: SearchConsole) -> None:
    headers = {"Authorization": f"Bearer {api.requests[-1][1]}"}
    asked = {
        "startDate": MONTH["start_date"],
        "endDate": MONTH["end_date"],
        "dimensions": ["query", "page"],
    }
    path = f"/webmasters/v3/sites/{LARGE}/searchAnalytics/query"
    with httpx2.Client(base_url=api.origin, headers=headers) as http:
        table.time(
            "the client and the stand-in alone, 25,000 rows",
            lambda: http.post(path, json=asked | {"rowLimit": 25_000}),
            lambda reply: len(json.loads(reply.content)["rows"]) == 25_000,
        )


def time_journal(table: Table, client: Client) -> None:
    for _ in range(100):
        client.value("add_note", property=BLOG, text="Earlier")
        client.value("update_entry", property=BLOG, id=1, text="Changed")
    for size, tool, arguments, check in JOURNAL:
        table.tool(
            f"`{tool}`{size}", client, tool, {"property": BLOG, **arguments}, check
        )


def measure(table: Table, home: Home) -> None:
    # The stand-in asks the provider once for each token, so that it adds little.
    with (
        Provider() as provider,
        SearchConsole(functools.cache(provider.user_of)) as api,
    ):
        api.quotas = dict.fromkeys(api.quotas, 10**9)
        registration = Registration(provider)
        home.cubby("add", "search-insights", "--yes")
        home.write_config(registration.config(api, "cache = false"))
        registration.connect(home, "first", "--caller", "token:first")
        token = home.token("first")
        with Server(home) as server:
            client = server.client(token)
            table.floor(client)
            for size, tool, arguments, check in READS:
                table.tool(f"`{tool}`{size}", client, tool, arguments, check)
            time_stand_in(table, api)
            time_journal(table, client)
            home.write_config(registration.config(api))
            for size, tool, arguments, check in [performance(100), performance(25_000)]:
                table.tool(f"`{tool}`{size}, cached", client, tool, arguments, check)


main("search-insights over HTTP", measure)
