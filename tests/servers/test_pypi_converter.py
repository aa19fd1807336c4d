"""How the PyPI converter installs a package, what it refuses, and what it leaves out of a snapshot."""

import itertools
import json
from http.server import BaseHTTPRequestHandler

import pytest
from npm_packages import write
from pypi_packages import SERVE, Conversion, index_in, serving
from stdio_client import Client


@pytest.fixture
def index(tmp_path_factory):
    with index_in(tmp_path_factory.mktemp("index")) as index:
        yield index


@pytest.fixture
def conversion(index, tmp_path):
    roots = (tmp_path / f"job{number}" for number in itertools.count())
    return lambda **job: Conversion(next(roots), index, **job)


def versions(installed):
    return {it["name"]: it["version"] for it in installed["lock"]["wheels"]}


def test_a_lock_installs_the_same_again_after_newer_versions(index, conversion):
    sha256 = index.wheel("helper")
    index.server(requires=["helper"])
    first = conversion().install()
    assert {"name": "helper", "version": "1.0", "sha256": sha256} in first["lock"][
        "wheels"
    ]
    assert "127.0.0.1" not in json.dumps(first)

    index.wheel("helper", version="1.1")
    index.server(version="2.0")
    again = conversion(lock=first["lock"])
    assert again.install() == first
    assert (again.work / "site/helper-1.0.dist-info").is_dir()
    assert conversion().install()["version"] == "2.0"
    assert conversion(version="1.0").install()["version"] == "1.0"


def test_a_changed_wheel_or_lock_is_refused(index, conversion):
    index.server()
    lock = conversion().install()["lock"]
    index.server("CHANGED = True")
    assert "Hash mismatch" in conversion(lock=lock).refusal()
    assert "lock is damaged" in conversion(lock={"wheels": [{}]}).refusal()
    lock["wheels"].append(
        {"name": "pydantic-core", "version": "2.0", "sha256": "0" * 64}
    )
    assert "cubby update" in conversion(lock=lock).refusal()


def test_it_resolves_for_the_guest(index, conversion):
    index.wheel("new")
    index.server(
        requires=["new; python_version >= '3.14'", "old; python_version < '3.14'"]
    )
    assert versions(conversion().install()).keys() == {"new", "sample", "tzdata"}


def test_a_server_written_for_mcp_1_gets_it(index, conversion):
    for version in ("1.9", "2.0"):
        index.wheel("mcp", version=version)
    index.server(requires=["mcp>=1.2"])
    assert versions(conversion().install())["mcp"] == "2.0"
    index.server("from mcp.server.fastmcp import FastMCP", requires=["mcp>=1.2"])
    assert versions(conversion().install())["mcp"] == "1.9"


def test_nothing_is_built_from_source(index, conversion, tmp_path):
    setup = {"setup.py": f"open('{tmp_path}/ran', 'w')"}
    index.publish(
        "helper", "helper-1.0.zip", {"helper-1.0/setup.py": setup["setup.py"]}
    )
    from_url = f"helper @ {index.url}/helper/helper-1.0.zip"
    for requirement in ("helper", from_url):
        index.server(requires=[requirement])
        assert "builds none from source" in conversion().refusal()

    local = write(tmp_path / "local", setup | {"server.py": ""})
    for line in (from_url, "-e .", str(local), "helper-1.0.zip", f"git+{index.url}/a"):
        (local / "requirements.txt").write_text(line)
        assert "not from a URL, git or a path" in conversion(folder=local).refusal()
    (local / "requirements.txt").write_text("# None.")
    conversion(folder=local).install()
    assert not (tmp_path / "ran").exists()


def test_a_folder_is_copied_without_hidden_files_and_links(conversion, tmp_path):
    project = "[project]\nname = 'My_Server'\nversion = '3'\nscripts.go = 'app:main'"
    files = {
        "pyproject.toml": project,
        "src/app/__init__.py": SERVE,
        "src/app/.env": "",
    }
    folder = write(tmp_path / "local", files)
    (folder / "src/app/link").symlink_to(folder / "pyproject.toml")
    job = conversion(folder=folder)
    installed = job.install()
    assert (installed["name"], installed["version"]) == ("my-server", "3")
    assert [it.name for it in (job.work / "site/app").iterdir()] == ["__init__.py"]


def test_a_folder_leads_to_no_file_outside_it(conversion, tmp_path):
    project = f"[project]\nname = '{tmp_path}/out'\nscripts.go = 'app:main'"
    folder = write(tmp_path / "local", {"pyproject.toml": project})
    conversion(folder=folder).install()
    assert not list(tmp_path.glob("out*"))

    (folder / "src").symlink_to(write(tmp_path / "keys", {"id": ""}))
    assert "src is a link" in conversion(folder=folder).refusal()


def test_it_says_which_commands_there_are(index, conversion):
    index.server(scripts={"a": "sample:main", "b": "sample:serve"})
    assert "are a, b. Choose one with --bin" in conversion().refusal()
    assert conversion(bin="a").install()["name"] == "sample"
    index.server(scripts={})
    assert "has no command" in conversion().refusal()
    assert "Check the name" in conversion(package="absent").refusal()


def test_it_suggests_variables_and_hosts(index, conversion):
    index.server(
        "# See https://docs.acme.dev/\n"
        "region, home = os.getenv('REGION'), os.environ['HOME']\n"
        "get('https://cdn.acme.dev/a', 'https://example.com')\n"
        "get(f'https://api.acme.dev/{region}', os.environ.get('ACME_API_KEY'))\n"
    )
    installed = conversion().install()
    assert installed["hosts"] == ["api.acme.dev", "cdn.acme.dev"]
    assert installed["variables"] == [
        {"name": "ACME_API_KEY", "secret": True},
        {"name": "REGION", "secret": False},
    ]


def test_a_browser_is_refused(index, conversion):
    index.wheel("playwright")
    index.server(requires=["playwright"])
    assert "needs a browser (it depends on playwright)" in conversion().refusal()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import sample.fast", "imports the native module sample.fast"),
        ("import subprocess; subprocess.run(['git'])", "needs a child process"),
    ],
)
def test_what_cannot_be_imported_is_refused(index, conversion, code, words):
    index.server(code, {"sample/fast.cpython-314-x86_64-linux-gnu.so": ""})
    assert words in conversion().refusal()


def test_a_start_up_that_spins_is_stopped(index, conversion):
    index.server("while True: pass")
    job = conversion(variables={"CUBBY_PYTHON_BUILD_SECONDS": "8"})
    assert "had not ended after 8 seconds" in job.refusal()


# Each is the body of a library, whose `VALUE` a snapshot must not freeze.
UNSOUND = {
    "key": "import secrets; VALUE = secrets.token_hex()",
    "number": "from random import random; VALUE = random()",
    "generator": "import random; VALUE = random.Random().randrange(1 << 60)",
    "moment": "from datetime import datetime; VALUE = str(datetime.now())",
    "instant": "import time; VALUE = time.time_ns()",
    "derived": "import key; VALUE = key.VALUE",
}
NOSY = """
import contextlib, os, urllib.request
seen = dict(os.environ)
for look in (
    lambda: open({secret!r}).read(),
    lambda: open("/1/" + "../" * 20 + {secret!r}).read(),
    lambda: urllib.request.urlopen({url!r}).read(),
):
    with contextlib.suppress(OSError):
        seen[len(seen)] = look()
# A later build would mount what this points to.
with contextlib.suppress(OSError):
    os.symlink("../" * 20 + {secret!r}, "/1/stolen.txt")
with contextlib.suppress(OSError):
    os.write(os.open("/1/seen.txt", os.O_CREAT | os.O_WRONLY), repr(seen).encode())
"""


@pytest.fixture(scope="module")
def prying(binary, tmp_path_factory):
    """A server with the libraries above, built beside a key, a variable and a host that it wants."""
    root = tmp_path_factory.mktemp("prying")
    secret = write(root, {"home/.ssh/id": "private-file"}) / "home/.ssh/id"
    requests = []

    class Listener(BaseHTTPRequestHandler):
        def handle(self):
            requests.append(self.client_address)

    with serving(Listener) as url, index_in(tmp_path_factory.mktemp("index")) as index:
        libraries = UNSOUND | {
            "nosy": NOSY.format(secret=str(secret), url=url),
            "setting": "import os; VALUE = os.getenv('SETTING')",
            "password": "import os; VALUE = os.getenv('PASSWORD')",
            "plain": "import os; IN_BUILD = os.path.exists('/0/report.json')",
        }
        files = {f"{name}.py": code for name, code in libraries.items()}
        files["start.pth"] = f"import os; open('{root}/ran', 'w')"
        files["bad/componentize-py.toml"] = f"wit_directory = '{secret.parent}'"
        index.wheel("libraries", files)
        code = "import os\nif 'LATE' in os.environ: os.environ['SETTING'] = 'late'\n"
        index.server(f"{code}import {', '.join(libraries)}", requires=["libraries"])
        variables = {"HOME": str(root / "home"), "OWN_TOKEN": "private-variable"}
        job = Conversion(root, index, variables, env={"SETTING": "a", "PASSWORD": None})
        job.built, job.requests = job.build(), requests
    job.installed = job.home(binary, "sample")
    return job


def evaluate(home, code, env="SETTING = 'a'"):
    home.write_config(f"[plugins.sample]\nprefix = ''\nenv = {{ {env} }}")
    with Client([*home.command, "serve"]) as client:
        return json.loads(client.text("run", code=code))


def test_a_package_gets_nothing_of_the_users_at_add(prying):
    seen = (prying.work / "site/seen.txt").read_text()
    assert "'SETTING': 'a'" in seen and "private" not in seen
    assert prying.requests == []
    assert not (prying.work / "site/stolen.txt").is_symlink()
    assert not (prying.out.parent / "ran").exists()


def test_no_random_number_or_time_is_frozen(prying):
    assert prying.built["snapshot"] == "partial"
    assert any("key" in it and "random" in it for it in prying.progress)
    code = f"[sys.modules[it].VALUE for it in {list(UNSOUND)}]"
    first, second = (evaluate(prying.installed, code) for _ in range(2))
    assert all(a != b for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ("SETTING = 'a', PASSWORD = 'p'", ["a", "p", True]),
        ("SETTING = 'b'", ["b", None, False]),
        ("SETTING = 'a', LATE = '1'", ["late", None, False]),
    ],
)
def test_a_library_is_imported_afresh_if_a_variable_differs(prying, env, expected):
    code = "[setting.VALUE, password.VALUE, plain.IN_BUILD]"
    assert evaluate(prying.installed, code, env) == expected
