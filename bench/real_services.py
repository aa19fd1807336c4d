"""Starts one of the tests' services for the driver: `real_services.py NAME CUBBY HOME`.

It prints what the driver needs as a JSON list, and stops the service when its input ends.
"""

import functools
import json
import sys

import postgres
from accounts import Registration
from openid import Provider
from python_plugins import install_analysis
from search_console import SearchConsole, nth_day
from serving import Home

ORDERS = """
    CREATE TABLE orders (id int8 PRIMARY KEY, item text, price numeric, at timestamp, paid bool);
    INSERT INTO orders
    SELECT n, 'item ' || n, n + 0.25, '2026-01-05 10:00', n % 2 = 0 FROM generate_series(1, 25000) n;
    ANALYZE orders;
"""


def serve(*facts: object) -> None:
    print(json.dumps(list(map(str, facts))), flush=True)
    sys.stdin.read()


def database(_: Home) -> None:
    with postgres.running() as server:
        orders = server.new_database()
        orders.sql(ORDERS)
        serve(orders.url, server.ca_file, f"tcp://localhost:{server.port}")


def analysis(home: Home) -> None:
    install_analysis(home)
    serve()


def insights(home: Home) -> None:
    """Connects the account of the token `first`, and leaves the result cache off."""
    # The stand-in asks the provider once for each token, so that it adds little.
    with (
        Provider() as provider,
        SearchConsole(functools.cache(provider.user_of)) as api,
    ):
        api.quotas = dict.fromkeys(api.quotas, 10**9)
        registration = Registration(provider)
        home.write_config(registration.config(api, "cache = false"))
        registration.connect(home, "first", "--caller", "token:first")
        serve(registration.config(api), nth_day(1), nth_day(31))


SERVICES = {"postgres": database, "analysis": analysis, "insights": insights}
SERVICES[sys.argv[1]](Home(*sys.argv[2:]))
