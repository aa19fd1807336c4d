"""Small npm packages, a registry on loopback that serves them, and the converter that installs them."""

import base64
import hashlib
import io
import json
import os
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

CONVERTER = Path(__file__).parents[2] / "sdk/typescript/bin/convert.js"

# Defines `serve(tools)`, for an ES module or a CommonJS one. Each tool's value is sent as JSON.
SERVE = """
function serve(tools) {
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "sample", version: "1" },
    }),
    "tools/list": () => ({
      tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })),
    }),
    "tools/call": async ({ name }) => ({
      content: [{ type: "text", text: JSON.stringify(await tools[name]()) }],
    }),
  };
  let rest = "";
  process.stdin.setEncoding("utf8").on("data", (text) => {
    const lines = (rest + text).split("\\n");
    rest = lines.pop();
    lines.map((line) => JSON.parse(line)).forEach(async ({ id, method, params }) => {
      if (id === undefined) return;
      const reply = methods[method]
        ? { result: await methods[method](params) }
        : { error: { code: -32601, message: "Method not found" } };
      process.stdout.write(JSON.stringify({ jsonrpc: "2.0", id, ...reply }) + "\\n");
    });
  });
}
"""


def server(code, files=None, **manifest):
    """The files of a package whose executable is `code`, an ES module that can call `serve`."""
    manifest = {"type": "module", "bin": "main.js"} | manifest
    return library({"main.js": code + SERVE} | (files or {}), **manifest)


def library(files, **manifest):
    return files | {"package.json": {"name": "sample", "version": "1.0.0"} | manifest}


def text_of(content):
    return content if isinstance(content, str) else json.dumps(content)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text_of(content))
    return folder


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in files.items():
            data = text_of(content).encode()
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


class Registry:
    """Serves what is published to it, until the end of its `with` block. `asked` has each path."""

    def __init__(self):
        self.asked, self.documents, self._versions = [], {}, {}
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                registry.asked.append(self.path)
                body = registry.documents.get(unquote(self.path))
                self.send_response(404 if body is None else 200)
                self.end_headers()
                self.wfile.write(body or b"{}")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(
            target=self._server.serve_forever, args=[0.01], daemon=True
        ).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def publish(self, files):
        """Makes this the latest version of its package, and returns the hash of its archive."""
        manifest, packed = files["package.json"], archive(files)
        name, version = manifest["name"], manifest["version"]
        path = f"/{name}/-/{name}-{version}.tgz"
        integrity = (
            "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode()
        )
        versions = self._versions.setdefault(name, {})
        versions[version] = manifest | {
            "dist": {"tarball": self.url + path, "integrity": integrity}
        }
        index = {"name": name, "versions": versions, "dist-tags": {"latest": version}}
        self.documents |= {path: packed, f"/{name}": json.dumps(index).encode()}
        return integrity


class Conversion:
    """One job, in a new folder, with a home and an npm cache of its own."""

    def __init__(self, work, registry, **job):
        self.work, self.out = work / "work", work / "sample.wasm"
        self.work.mkdir(parents=True)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(work),
            "npm_config_registry": registry.url,
        }
        source = {} if "folder" in job else {"package": "sample"}
        self._job = source | job | {"work": self.work, "out": self.out}

    def step(self, name):
        """The converter's last line."""
        file = self.work.parent / "job.json"
        file.write_text(json.dumps(self._job, default=str))
        command = ["node", CONVERTER, name, file]
        run = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert run.stdout, run.stderr
        last = json.loads(run.stdout.splitlines()[-1])
        assert run.returncode == ("refused" in last), run.stderr
        return last

    def install(self):
        last = self.step("install")
        assert "installed" in last, last
        return last["installed"]

    def build(self):
        self.install()
        last = self.step("build")
        assert "built" in last, last
        return last["built"]

    def refusal(self):
        last = self.step("install")
        last = last if "refused" in last else self.step("build")
        assert "refused" in last, last
        assert not self.out.exists()
        return last["refused"]
