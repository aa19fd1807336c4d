"""Small wheels, an index on loopback that serves them, and the converter that installs them."""

import functools
import hashlib
import json
import os
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from python_plugins import CACHE, ROOT
from serving import Home

# A server with no SDK. Its one tool, `run`, gives the value of an expression.
SERVE = """
import asyncio, json, sys

async def serve():
    while line := await asyncio.to_thread(lambda: sys.stdin.readline()):
        request = json.loads(line)
        reply = {"error": {"code": -32601, "message": "Method not found"}}
        if request["method"] == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
            reply = {"result": about | {"protocolVersion": "2025-06-18"}}
        elif request["method"] == "tools/list":
            reply = {"result": {"tools": [{"name": "run", "inputSchema": {"type": "object"}}]}}
        elif request["method"] == "tools/call":
            value = json.dumps(eval(request["params"]["arguments"]["code"]))
            reply = {"result": {"content": [{"type": "text", "text": value}]}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply))

def main():
    asyncio.run(serve())
"""


@contextmanager
def serving(handler):
    """Gives the origin of an HTTP server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Index:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url

    def wheel(self, name, files=None, version="1.0", requires=(), scripts=None):
        """Publishes one, and gives its hash."""
        info = f"{name}-{version}.dist-info"
        fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        fields += ["Summary: A sample.", *(f"Requires-Dist: {it}" for it in requires)]
        entries = (f"{script} = {target}" for script, target in (scripts or {}).items())
        files = (files or {}) | {
            f"{info}/METADATA": "\n".join(fields),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
            f"{info}/entry_points.txt": "\n".join(["[console_scripts]", *entries]),
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in files)
        return self.publish(name, f"{name}-{version}-py3-none-any.whl", files)

    def server(self, code="", files=None, **details):
        details.setdefault("scripts", {"sample": "sample:main"})
        files = {"sample/__init__.py": code + SERVE} | (files or {})
        return self.wheel("sample", files, **details)

    def publish(self, name, file, files):
        (folder := self.folder / name).mkdir(exist_ok=True)
        with zipfile.ZipFile(folder / file, "w") as archive:
            for path, text in files.items():
                archive.writestr(path, text)
        hashes = {
            it.name: hashlib.sha256(it.read_bytes()).hexdigest()
            for it in folder.glob(f"{name}-*")
        }
        links = (f'<a href="{it}#sha256={hashes[it]}">{it}</a>' for it in hashes)
        (folder / "index.html").write_text("\n".join(links))
        return hashes[file]


@contextmanager
def index_in(folder):
    with serving(functools.partial(SimpleHTTPRequestHandler, directory=folder)) as url:
        index = Index(folder, url)
        index.wheel("tzdata")
        yield index


class Conversion:
    """A job for the package `sample`, or for a `folder`. With no index, it uses the real one."""

    def __init__(self, root, index=None, variables=None, **job):
        self.work, self.out = root / "work", root / "server.wasm"
        self.work.mkdir(parents=True)
        self.progress = []
        self._file = root / "job.json"
        job = ({} if "folder" in job else {"package": "sample"}) | job
        job |= {"work": self.work, "out": self.out}
        self._file.write_text(json.dumps(job, default=str))
        self._variables = CACHE | os.environ | (variables or {})
        self._index = (
            {"UV_DEFAULT_INDEX": index.url, "UV_NO_CACHE": "1"} if index else {}
        )

    def install(self):
        return self._succeed("install", "installed")

    def build(self):
        self.install()
        return self._succeed("build", "built")

    def home(self, binary, name):
        """One with the built server, which is compiled now, where no call's timeout counts."""
        home = Home(binary, self.out.with_name("cubby"))
        (home.folder / "plugins").mkdir(parents=True)
        (home.folder / f"plugins/{name}.wasm").hardlink_to(self.out)
        home.cubby("list")
        return home

    def refusal(self):
        outcome = self._step("install")
        outcome = outcome if "refused" in outcome else self._step("build")
        assert "refused" in outcome and not self.out.exists(), outcome
        return outcome["refused"]

    def _succeed(self, step, key):
        outcome = self._step(step)
        assert key in outcome, outcome["refused"]
        return outcome[key]

    def _step(self, step):
        run = subprocess.run(
            [sys.executable, ROOT / "sdk/python/convert.py", step, self._file],
            env=self._variables | (self._index if step == "install" else {}),
            capture_output=True,
            text=True,
        )
        assert not run.stderr, run.stderr
        *earlier, outcome = map(json.loads, run.stdout.splitlines())
        self.progress += [it["progress"] for it in earlier]
        assert run.returncode == ("refused" in outcome)
        return outcome
