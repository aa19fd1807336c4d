"""A home, `cubby serve --http` on it, and a client of that server."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

# It only ends a hang, so it allows for a loaded machine.
DEADLINE_SECONDS = 120
LATEST = "2026-07-28"
# The parameters of `initialize`, in the last revision that has it.
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def eventually(what, look):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.02)
    return found


class Home:
    def __init__(self, binary, folder):
        self.binary, self.folder = binary, Path(folder)
        self.command = [binary, "--home", self.folder]

    def cubby(self, *arguments, stdin=""):
        command = [*self.command, *arguments]
        run = subprocess.run(command, input=stdin, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def twin(self, folder):
        """A home with this one's plugins and compiled code, and no data or grants."""
        for part in ["plugins", "cache"]:
            shutil.copytree(self.folder / part, folder / part, copy_function=os.link)
        return type(self)(self.binary, folder)

    def write_config(self, text):
        """Replaces cubby.toml in one step, as a server may be reading it."""
        draft = self.folder / "draft.toml"
        draft.write_text(text)
        draft.replace(self.folder / "cubby.toml")

    def token(self, name):
        return self.cubby("token", "create", name).strip()


class Server:
    """Listens at `origin`, with MCP at `url`, until the end of its `with` block."""

    def __init__(self, home, *flags, port=0, env=None):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*home.command, "serve", "--http", str(port), *flags],
            stdin=subprocess.DEVNULL,
            stderr=self._log,
            env=os.environ | (env or {}),
        )
        try:
            self.origin = eventually("the server's address", self._origin)
        except BaseException:
            self.process.kill()
            raise
        self.url = f"{self.origin}/mcp"
        self.port = httpx2.URL(self.origin).port
        self.http = httpx2.Client(base_url=self.origin, timeout=DEADLINE_SECONDS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        print(self.log(), file=sys.stderr)
        self._log.close()

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.wait(DEADLINE_SECONDS)

    def log(self):
        return Path(self._log.name).read_text()

    def client(self, token=None, **capabilities):
        return Client(self.http, token, capabilities)

    def _origin(self):
        assert self.process.poll() is None, self.log()
        found = re.search(r"Listening on (https?://\S+)/mcp", self.log())
        return found and found[1]


class Calls:
    """Tool calls, for a client that has `result`."""

    def call(self, tool, /, **arguments):
        return self.result("tools/call", name=tool, arguments=arguments)

    def text(self, tool, /, **arguments):
        return self._succeed(tool, arguments)["content"][0]["text"]

    def value(self, tool, /, **arguments):
        return self._succeed(tool, arguments)["structuredContent"]

    def failure(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert result.get("isError"), result
        return "\n".join(block["text"] for block in result["content"])

    def tools(self):
        return [tool["name"] for tool in self.result("tools/list")["tools"]]

    def _succeed(self, tool, arguments):
        result = self.call(tool, **arguments)
        assert not result.get("isError"), result
        return result


class Client(Calls):
    """One caller, who speaks the latest revision."""

    def __init__(self, http, token, capabilities):
        self._http, self._capabilities = http, capabilities
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def request(self, method, /, **params):
        """The arguments for `post` or `stream` of an `httpx2.Client`."""
        params["_meta"] = params.get("_meta", {}) | {
            "io.modelcontextprotocol/protocolVersion": LATEST,
            "io.modelcontextprotocol/clientCapabilities": self._capabilities,
        }
        headers = self.headers | {"MCP-Protocol-Version": LATEST, "Mcp-Method": method}
        for key in params.keys() & {"name", "uri", "taskId"}:
            headers["Mcp-Name"] = params[key]
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return {"url": "/mcp", "headers": headers, "json": message}

    def post(self, method, /, **params):
        """The HTTP response."""
        return self._http.post(**self.request(method, **params))

    def reply(self, method, /, **params):
        return self.parse(self.post(method, **params))

    @staticmethod
    def parse(response):
        """The JSON-RPC response, which is the last event if there is a stream."""
        if response.headers["content-type"] != "text/event-stream":
            return response.json()
        return json.loads(re.findall(r"^data: (.*)", response.text, re.MULTILINE)[-1])

    def result(self, method, /, **params):
        reply = self.reply(method, **params)
        assert "result" in reply, reply
        return reply["result"]
