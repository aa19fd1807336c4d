"""Real libraries in a converted server, whose tools run the code that a test gives them."""

import gzip
import json
import time
from http.server import BaseHTTPRequestHandler

import pytest
from npm_packages import write
from pypi_packages import Conversion, serving
from stdio_client import Client

PROJECT = """
[project]
name = "lab"
version = "1.2"
dependencies = ["aiohttp==3.14.5", "httpx==0.29.0", "mcp==2.4.1", "requests==2.34.2"]
scripts.lab = "lab:main"
"""
LAB = """
import ast, asyncio, importlib.metadata, importlib.resources, json, os, random, socket, sqlite3, ssl
import subprocess, sys, threading, time, urllib.request, zoneinfo
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp, anyio, httpx, httpx2, requests
from mcp.server.mcpserver import Context, MCPServer

IN_BUILD = os.path.exists("/0/report.json")
ARGUMENTS, SETTING = sys.argv[1:], os.getenv("SETTING")
HAS_FILE = os.path.exists("FILES/marker")
GENERATOR = random.Random()

class Clock:
    now = time.time

server = MCPServer("lab")

@server.tool()
async def run(code: str, url: str, ctx: Context) -> str:
    names = globals() | {"url": url, "ctx": ctx}
    *statements, last = code.strip().splitlines()
    source = "\\n".join([*statements, f"result = {last}"])
    try:
        if waiting := eval(compile(source, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
            await waiting
    except Exception as error:
        return json.dumps(f"{type(error).__name__}: {error}")
    return json.dumps(names["result"])

async def by_aiohttp(method, url, **options):
    async with aiohttp.ClientSession() as session, session.request(method, url, **options) as reply:
        return await reply.json()

def main():
    server.run()
"""


class Api(BaseHTTPRequestHandler):
    """Describes the request in its reply."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, headers = 200, {}
        if self.path == "/moved":
            status, headers = 302, {"location": "/there"}
        elif self.path == "/slow":
            time.sleep(1)
        seen = [self.command, self.path, self.headers["x-note"], len(body)]
        reply = json.dumps(seen).encode()
        if "gzip" in self.headers.get("accept-encoding", ""):
            reply, headers["content-encoding"] = gzip.compress(reply), "gzip"
        self.send_response(status)
        for header in (headers | {"content-type": "application/json"}).items():
            self.send_header(*header)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for chunk in (reply[:5], reply[5:], b""):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    do_POST = do_GET


class Lab:
    def __init__(self, binary, root, url):
        self.url, self.files = url, root / "files"
        self.socket = url.replace("http", "tcp")
        self.files.mkdir()
        sources = {
            "lab/__init__.py": LAB.replace("FILES", str(self.files)),
            "lab/words/a.txt": "one",
            "lab/late.py": "A = 1",
        }
        folder = write(root / "lab", sources | {"pyproject.toml": PROJECT})
        env = {"SETTING": "a"}
        job = Conversion(root, folder=folder, args=["--one"], env=env)
        assert job.build()["snapshot"] == "whole", job.progress
        self.home = job.home(binary, "lab")

    def connect(self, args=("--one",), setting="a"):
        self.home.write_config(
            f"[plugins.lab]\nprefix = ''\nargs = {list(args)}\n"
            f"net = ['{self.url}', '{self.socket}']\nwrite = ['{self.files}']\n"
            f"env = {{ SETTING = '{setting}' }}"
        )
        return Client([*self.home.command, "serve"])

    def run(self, client, code):
        """The value of the last line, or the text of an exception."""
        return json.loads(client.text("run", code=code, url=self.url))

    def once(self, code, **settings):
        with self.connect(**settings) as client:
            return self.run(client, code)


@pytest.fixture(scope="module")
def lab(binary, tmp_path_factory):
    with serving(Api) as url:
        yield Lab(binary, tmp_path_factory.mktemp("lab"), url)


@pytest.mark.parametrize(
    "post",
    [
        "httpx.post(url + '/a?b', headers=note, content=body).json()",
        "(await httpx2.AsyncClient().post(url + '/a?b', headers=note, content=body)).json()",
        "requests.post(url + '/a?b', headers=note, data=body).json()",
        "requests.post(url + '/a?b', headers=note, data=iter([body[:9], body[9:]])).json()",
        "json.load(urllib.request.urlopen(urllib.request.Request(url + '/a?b', body, note)))",
        "await by_aiohttp('POST', url + '/a?b', headers=note, data=body)",
    ],
)
def test_each_client_posts(lab, post):
    code = f"note, body = {{'x-note': 'hi'}}, bytes(300_000)\n{post}"
    assert lab.once(code) == ["POST", "/a?b", "hi", 300_000]


@pytest.mark.parametrize(
    ("get", "late", "refused"),
    [
        (
            "httpx.get(URL, follow_redirects=True, timeout=T).json()",
            "ReadTimeout",
            "ConnectError",
        ),
        ("requests.get(URL, timeout=T).json()", "ReadTimeout", "ConnectionError"),
        (
            "json.load(urllib.request.urlopen(URL, timeout=T))",
            "TimeoutError",
            "URLError",
        ),
        ("await by_aiohttp('GET', URL, timeout=T)", "TimeoutError", "ClientOSError"),
    ],
)
def test_each_client_follows_and_fails_in_its_own_terms(lab, get, late, refused):
    with lab.connect() as client, serving(Api) as other:

        def fetch(url, timeout=60):
            return lab.run(client, f"URL, T = {url!r}, {timeout}\n{get}")

        assert fetch(f"{lab.url}/slow", 0.05).startswith(late)
        assert fetch(other).startswith(refused)
        assert fetch(other.replace("http", "https")).startswith(refused)
        assert fetch(f"{lab.url}/moved") == ["GET", "/there", None, 0]


def test_a_call_is_answered_while_another_waits(lab):
    waits = "server.event = asyncio.Event()\nawait server.event.wait()"
    with lab.connect() as client:
        call = client.begin(
            "tools/call", name="run", arguments={"code": waits, "url": ""}
        )
        while lab.run(client, "server.event.set()") is not None:
            assert not client.is_answered(call)
        assert client.finish(call)["result"]["content"][0]["text"] == "true"


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("await asyncio.to_thread(asyncio.run, asyncio.sleep(0.01, 1))", 1),
        (
            "ThreadPoolExecutor().submit(asyncio.run, asyncio.sleep(0.01, 1)).result()",
            1,
        ),
        (
            "await anyio.to_thread.run_sync(anyio.from_thread.run, asyncio.sleep, 0.01, 1)",
            1,
        ),
        ("threading.Event().wait(0.01)", False),
        (
            "import gc, operator\n"
            "caller = operator.methodcaller('copy', cycle := [])\n"
            "cycle.append((caller, operator.methodcaller('copy', caller)))\n"
            "del caller, cycle\n"
            "gc.collect() > 0",
            True,
        ),
        ("Clock().now() > 0", True),
        ("zoneinfo.ZoneInfo('Asia/Tokyo').key in zoneinfo.available_timezones()", True),
        ("importlib.metadata.version('lab')", "1.2"),
        ("importlib.import_module('lab.late').A", 1),
        ("importlib.import_module('tomllib').loads('a = 1')", {"a": 1}),
        ("[it.read_text() for it in Path(__file__).parent.rglob('*.txt')]", ["one"]),
        ("importlib.resources.files('lab').joinpath('words/a.txt').read_text()", "one"),
    ],
)
def test_it_works(lab, code, value):
    assert lab.once(code) == value


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("threading.Thread(target=print).start()", "Starting a thread"),
        ("threading.Event().wait()", "waits for another thread"),
        ("subprocess.run(['ls'])", "does not support processes"),
        ("await asyncio.create_subprocess_exec('ls')", "A child process is not"),
        ("await asyncio.start_server(print)", "A socket or a pipe under asyncio"),
        ("ssl.create_default_context().load_cert_chain('a')", "A client certificate"),
        ("httpx.get(url, proxy=url)", "A proxy"),
        ("requests.get(url, proxies={'http': url})", "A proxy"),
        ("import fcntl\nfcntl.flock(0, 0)", "fcntl.flock is not supported"),
        (
            "from cryptography.fernet import Fernet\nFernet(b'').encrypt(b'')",
            "fernet.Fernet is not",
        ),
        ("Path(__file__).write_text('')", "Read-only file system"),
    ],
)
def test_what_is_missing_names_itself(lab, code, words):
    assert words in lab.once(code)


def test_a_blocking_socket_connects(lab):
    code = (
        "peer = socket.create_connection(('127.0.0.1', int(url.rpartition(':')[2])))\n"
        "peer.sendall(b'GET / HTTP/1.0\\r\\n\\r\\n')\n"
        "peer.makefile().readline()"
    )
    assert lab.once(code) == "HTTP/1.1 200 OK\n"


def test_sqlite_keeps_a_database(lab):
    opened = f"db = sqlite3.connect('{lab.files}/a.db', autocommit=True)\n"
    lab.once(opened + "db.execute('CREATE TABLE t AS SELECT 7').rowcount")
    assert lab.once(opened + "db.execute('SELECT * FROM t').fetchall()") == [[7]]


def test_the_snapshot_is_used_only_while_it_is_true(lab):
    code = "[IN_BUILD, ARGUMENTS, SETTING, HAS_FILE]"
    assert lab.once(code) == [True, ["--one"], "a", False]
    assert lab.once(code, args=["--two"]) == [False, ["--two"], "a", False]
    assert lab.once(code, setting="b") == [False, ["--one"], "b", False]
    (marker := lab.files / "marker").touch()
    assert lab.once(code) == [False, ["--one"], "a", True]
    marker.unlink()


def test_each_start_has_its_own_random_numbers(lab):
    code = "[random.random(), GENERATOR.random(), os.urandom(8).hex()]"
    assert not set(lab.once(code)) & set(lab.once(code))
