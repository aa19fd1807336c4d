"""A real PostgreSQL server on loopback, with SCRAM passwords and TLS from a CA of its own."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

# The server refuses to run as root.
AS_OWNER = {"user": "postgres", "group": "postgres", "extra_groups": []}
AS_OWNER = AS_OWNER if os.geteuid() == 0 else {}


def program(name):
    """Debian keeps the server's programs off PATH."""
    debian = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    newest = max(debian, key=lambda path: float(path.parts[-3]), default=None)
    found = newest or shutil.which(name)
    assert found, f"There is no `{name}`. Install PostgreSQL."
    return str(found)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Database:
    """It belongs to a role of the same name, which is no superuser."""

    server: "Postgres"
    name: str
    password: str

    @property
    def url(self):
        """The server takes it with or without TLS."""
        return f"postgres://{self.name}:{self.password}@localhost:{self.server.port}/{self.name}"

    def sql(self, statements):
        return self.server.sql(statements, self.url)


class Postgres:
    """Its certificate is for `localhost` alone, and signed by `ca_file`."""

    def __init__(self, folder, port=None):
        self.folder, self.port = folder, port or free_port()
        self.ca_file, self.log_file = folder / "ca.pem", folder / "log"
        password = secrets.token_hex(12)
        self.superuser_url = (
            f"postgres://postgres:{password}@localhost:{self.port}/postgres"
        )
        if AS_OWNER:
            shutil.chown(folder, "postgres")
        (folder / "password").write_text(password)
        self._run(
            *(program("initdb"), "data", "--username=postgres", "--pwfile=password"),
            *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"),
        )
        self._certify("ca", "-subj", "/CN=Test CA")
        self._certify(
            *("server", "-subj", "/CN=localhost", "-CA", "ca.pem", "-CAkey", "ca.key"),
            *("-addext", "subjectAltName=DNS:localhost"),
            *("-addext", "basicConstraints=CA:FALSE"),
        )
        with (folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"""
                listen_addresses = '127.0.0.1'
                port = {self.port}
                unix_socket_directories = ''
                ssl = on
                ssl_cert_file = '../server.pem'
                ssl_key_file = '../server.key'
            """)

    def start(self):
        """Returns once the server takes connections."""
        self._control("start", "--log", self.log_file)

    def stop(self):
        """As in a crash: connections break, and the next start recovers from the log."""
        self._control("stop", "--mode=immediate")

    def is_running(self):
        return (self.folder / "data/postmaster.pid").exists()

    def new_database(self):
        database = Database(self, f"test_{secrets.token_hex(4)}", secrets.token_hex(12))
        self.sql(f"""
            CREATE ROLE {database.name} LOGIN PASSWORD '{database.password}';
            CREATE DATABASE {database.name} OWNER {database.name};
        """)
        return database

    def sql(self, statements, url=None):
        """The rows as lines, with `|` between columns. With no `url`, as the superuser."""
        psql = [
            program("psql"),
            "--no-psqlrc",
            "--quiet",
            "--no-align",
            "--tuples-only",
        ]
        psql += ["--set=ON_ERROR_STOP=1", url or self.superuser_url]
        return self._run(*psql, input=statements).strip()

    def _certify(self, name, *options):
        self._run(
            *("openssl", "req", "-x509", "-days", "2", "-nodes"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-out", f"{name}.pem", "-keyout", f"{name}.key", *options),
        )

    def _control(self, *arguments):
        self._run(program("pg_ctl"), "--pgdata=data", "--wait", *arguments)

    def _run(self, *command, input=""):
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "LC_ALL": "C",
        }
        done = subprocess.run(
            command,
            input=input,
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=environment,
            **AS_OWNER,
        )
        assert done.returncode == 0, f"{command[0]} failed: {done.stdout}{done.stderr}"
        return done.stdout


@contextmanager
def running(port=None):
    # Not under pytest's own folder, which the server's user may not enter.
    with tempfile.TemporaryDirectory(prefix="cubby-postgres-") as folder:
        server = Postgres(Path(folder), port)
        server.start()
        try:
            yield server
        finally:
            if server.is_running():
                server.stop()


@pytest.fixture(scope="module")
def postgres():
    """A running server. A test that stops it must start it again."""
    with running() as server:
        # The system keeps what a killed server wrote, and no test pulls the plug.
        server.sql("ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf();")
        yield server
