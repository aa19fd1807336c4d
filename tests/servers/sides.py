"""Installs and starts the two sides of a case: the original, and what `cubby add` makes of it."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
import tomllib
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

import originals
from database import Database
from mock_api import new_mock
from stdio_client import Client

# The original sends a long result whole, and that is what is compared.
CONFIG = 'limits.inline_result_size = "32MiB"\n'
FILES = {"hello.txt": "Grüße, 世界\nline two\n", "notes/plan.md": "# Plan\n"}


@dataclass
class Added:
    """How `cubby add` went."""

    seconds: float
    error: str | None


class Sides:
    """All is kept in `folder`, so that installing and running can be in different namespaces."""

    def __init__(self, binary, folder):
        self.folder = Path(folder).absolute()
        self.home = self.folder / "home"
        self.cubby = [binary, "--home", self.home]
        self._database = Database(self.folder / "database-port")

    def install_original(self, case):
        originals.install(case, self._original(case))

    def clear_home(self):
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir(parents=True)
        (self.home / "cubby.toml").write_text(CONFIG)

    def add(self, case):
        flags = [f"--net={entry}" for entry in case.net]
        flags += [f"--env={k}={v}" for k, v in self._settings(case).items()]
        for variable, key in case.keys.items():
            secret = f"{case.name}-{variable}".lower().replace("_", "-")
            store = [*self.cubby, "secret", "set", secret]
            subprocess.run(store, input=key.encode(), check=True, capture_output=True)
            flags.append(f"--secret={variable}={secret}")
        add = [*self.cubby, "add", case.source, "--yes", "--as", case.name, *flags]
        add += ["--", *self._args(case)]
        with self._fresh_data(case), away_from_services(case) as env:
            started = time.monotonic()
            done = subprocess.run(add, env=env, capture_output=True, text=True)
            seconds = time.monotonic() - started
        added = Added(
            seconds, done.stderr or "It was killed." if done.returncode else None
        )
        self._record(case).write_text(json.dumps(asdict(added)))
        return added

    def added(self, case):
        return Added(**json.loads(self._record(case).read_text()))

    def config(self, case):
        """Its table in cubby.toml."""
        config = tomllib.loads((self.home / "cubby.toml").read_text())
        return config["plugins"].get(case.name, {})

    def original_program(self, case):
        """Its command, and its variables."""
        command = [*originals.command(case, self._original(case))]
        command += [*case.recipe.get("args", []), *self._args(case)]
        return command, case.recipe.get("env", {}) | self._settings(case) | case.keys

    def converted_program(self, case):
        return [*self.cubby, "serve", "--only", case.name], {}

    @contextmanager
    def start(self, program, case, mock, **options):
        """`program` is one of the two methods above. Each side starts with the same data."""
        mock.prepare(case)
        command, env = program(case)
        app = mock.listening(case.local_port) if case.local_port else nullcontext()
        with app, self._fresh_data(case), tempfile.TemporaryDirectory() as user:
            env = {"HOME": user} | env | mock.authority.variables
            with Client(command, env, cwd=user, **options) as client:
                yield client

    def fill(self, case, text):
        text = text.replace("${folder}", str(self.files(case)))
        return text.replace("${database}", self._database.url)

    def files(self, case):
        return self.folder / "files" / case.name

    def _original(self, case):
        return self.folder / "originals" / case.name

    def _record(self, case):
        return self.home / f"{case.name}.added.json"

    def _args(self, case):
        return [self.fill(case, argument) for argument in case.args]

    def _settings(self, case):
        return {name: self.fill(case, value) for name, value in case.settings.items()}

    @contextmanager
    def _fresh_data(self, case):
        shutil.rmtree(self.files(case), ignore_errors=True)
        for name, text in FILES.items():
            file = self.files(case) / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        with ExitStack() as running:
            if "${database}" in case.args:
                password = (case.settings | case.keys)["PGPASSWORD"]
                running.enter_context(self._database.running(password))
            yield


@contextmanager
def away_from_services(case):
    """The variables for `cubby add`, which starts the server once to list its tools.

    cubby gets the mock as its proxy. The installers get their own variables back, from scripts
    that stand before them on PATH.
    """
    with (
        new_mock() as mock,
        mock.listening(0) as proxy,
        tempfile.TemporaryDirectory() as scripts,
    ):
        mock.prepare(case)
        changed = dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY"], proxy.origin)
        changed |= {"NO_PROXY": "localhost"}
        changed |= {name.lower(): value for name, value in changed.items()}
        changed |= mock.authority.variables | {
            "PATH": f"{scripts}:{os.environ['PATH']}"
        }
        restore = ["env", *(f"--unset={name}" for name in changed)]
        restore += [f"{k}={v}" for k, v in os.environ.items() if k in changed]
        for program in ["node", "npm", "python3"]:
            script = Path(scripts, program)
            script.write_text(f'#!/bin/sh\nexec {shlex.join(restore)} {program} "$@"\n')
            script.chmod(0o755)
        yield os.environ | changed
