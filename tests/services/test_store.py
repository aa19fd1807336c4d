"""The store on PostgreSQL: its tests, its URL and its schema."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from postgres import postgres as postgres

BY_VARIABLE = '[store]\nurl = "${env:DATABASE_URL}"\n'


@pytest.fixture
def home(new_home):
    return new_home("puppet", config=BY_VARIABLE)


def run(home, url, *arguments):
    environment = os.environ | {"DATABASE_URL": url}
    command = [*home.command, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_tests_of_the_store_pass_on_postgresql_too(postgres):
    # With `--package`, cargo would pick other features and build the dependencies again.
    command = ["cargo", "test", "--locked", "--lib", "--", "--include-ignored"]
    command += [
        f"tests::{module}::" for module in ("buckets", "entries", "locks", "postgres")
    ]
    environment = os.environ | {"CUBBY_TEST_POSTGRES": postgres.superuser_url}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    passed = str(sum(map(int, re.findall(r"(\d+) passed", done.stdout))))
    databases = "SELECT count(*) FROM pg_database WHERE datname LIKE 'store_%'"
    assert postgres.sql(databases) == passed != "0"


def test_every_command_uses_the_database(postgres, home):
    database = postgres.new_database()
    url = database.url.replace(database.password, "${secret:store}")
    home.write_config(f'[store]\nurl = "{url}"\n[plugins.puppet]\napprove = ["act"]')
    assert "cubby secret set store" in run(home, "", "token", "list").stderr
    home.cubby("secret", "set", "store", stdin=database.password)

    home.token("first")
    call = ["call", "puppet_act", '{"count": "lock"}']
    waiting = run(home, "", *call)
    id = re.search(r"approvals grant (\w+)", waiting.stdout + waiting.stderr)[1]
    home.cubby("approvals", "grant", id)
    home.cubby(*call)
    owners = "SELECT DISTINCT owner FROM cubby.spaces ORDER BY 1"
    assert database.sql(owners).split() == ["cubby/tokens", "puppet"]
    home.cubby("remove", "puppet", "--yes")
    assert database.sql(owners).split() == ["cubby/tokens"]
    assert not list(home.folder.glob("data/*.sqlite"))


def test_tls_checks_the_certificate_and_no_error_shows_the_password(postgres, home):
    database = postgres.new_database()
    trusted = f"?sslmode=verify-full&sslrootcert={postgres.ca_file}"
    assert run(home, database.url + trusted, "token", "list").returncode == 0
    by_address = database.url.replace("localhost", "127.0.0.1")
    for url, cause in [
        (database.url + "?sslmode=require", "UnknownIssuer"),
        (by_address + trusted, "not valid for name"),
        (database.url + "?sslrootcert=none.pem", "sslrootcert can't be read"),
        (database.url.replace("@", "x@"), "password authentication failed"),
        (database.url.replace("postgres", "mysql"), "must start with postgres://"),
    ]:
        refused = run(home, url, "token", "list")
        assert refused.returncode == 1
        assert cause in refused.stderr
        assert database.password not in refused.stderr


def test_processes_migrate_together_and_refuse_a_newer_schema(postgres, home):
    database = postgres.new_database()

    def create_tokens(*names):
        def create(name):
            return run(home, database.url, "token", "create", name)

        with ThreadPoolExecutor(len(names)) as threads:
            for done in threads.map(create, names):
                assert done.returncode == 0, done.stderr

    create_tokens("a", "b", "c", "d")
    newest = database.sql("SELECT version FROM cubby.format")
    database.sql("""
        DROP FUNCTION cubby.charge; DROP TABLE cubby.buckets;
        UPDATE cubby.format SET version = 1;
    """)
    create_tokens("e", "f", "g", "h")
    assert database.sql("SELECT version FROM cubby.format") == newest
    listed = run(home, database.url, "token", "list").stdout
    assert [line[0] for line in listed.splitlines()[1:]] == list("abcdefgh")

    database.sql("UPDATE cubby.format SET version = 99")
    refused = run(home, database.url, "serve", "--http", "0")
    assert f"has format 99, and this cubby knows up to {newest}" in refused.stderr
    assert database.sql("SELECT version FROM cubby.format") == "99"
