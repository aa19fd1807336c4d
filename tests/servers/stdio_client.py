"""A client of an MCP server on stdio, which answers the server's questions."""

import itertools
import json
import os
import queue
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from serving import DEADLINE_SECONDS, HELLO, Calls


class Client(Calls):
    """Runs `command` until the end of its `with` block, with no variables but `env` and PATH.

    `answers` maps a method that the server may call to a function from parameters to a result.
    All that the server sends unasked is kept in `heard`.
    """

    def __init__(self, command, env=None, cwd=None, capabilities=None, answers=None):
        self.heard = []
        self.deadline_seconds = DEADLINE_SECONDS
        self._answers = {"ping": lambda _: {}} | (answers or {})
        self._capabilities = capabilities or {}
        self._ids, self._replies = itertools.count(1), {}
        self._lines = queue.Queue()
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=cwd,
            env={"PATH": os.environ["PATH"]} | (env or {}),
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        try:
            # Some servers pass their client's name on, and a converted one's client is cubby.
            client = HELLO["clientInfo"] | {"name": "cubby"}
            hello = HELLO | {"capabilities": self._capabilities, "clientInfo": client}
            self.greeting = self.result("initialize", **hello)
            self.notify("notifications/initialized")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        self._log.close()

    def log(self):
        return Path(self._log.name).read_text(errors="replace")

    def notify(self, method, /, **params):
        self._send({"method": method, "params": params})

    def begin(self, method, /, **params):
        """Sends a request, and returns the id that `finish` takes."""
        request = next(self._ids)
        self._send({"id": request, "method": method, "params": params})
        return request

    def finish(self, request):
        """The whole response, which may be an error."""
        while request not in self._replies:
            self._receive()
        return self._replies.pop(request)

    def is_answered(self, request):
        return request in self._replies

    def reply(self, method, /, **params):
        return self.finish(self.begin(method, **params))

    def result(self, method, /, **params):
        reply = self.reply(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def listed(self, method, key):
        """The items on all pages of a list."""
        page = self.result(method)
        items = page[key]
        while cursor := page.get("nextCursor"):
            page = self.result(method, cursor=cursor)
            items += page[key]
        return items

    def params_of(self, method):
        """Of each message with this method that has been heard so far."""
        return [m.get("params", {}) for m in self.heard if m["method"] == method]

    def wait_for(self, method, count=1):
        while len(self.params_of(method)) < count:
            self._receive()
        return self.params_of(method)

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                # Some originals print their banners here.
                if line.startswith(b"{"):
                    self._lines.put(line)
        self._lines.put(None)

    def _send(self, message):
        # The next read says why the server has gone.
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode())
            self.process.stdin.write(b"\n")
            self.process.stdin.flush()

    def _receive(self):
        try:
            line = self._lines.get(timeout=self.deadline_seconds)
        except queue.Empty:
            raise AssertionError(f"The server is silent.\n{self.log()}") from None
        assert line, f"The server has ended.\n{self.log()}"
        message = json.loads(line)
        if "method" not in message:
            self._replies[message.get("id")] = message
            return
        self.heard.append(message)
        if "id" in message:
            self._send({"id": message["id"]} | self._answer(message))

    def _answer(self, request):
        if answer := self._answers.get(request["method"]):
            return {"result": answer(request.get("params", {}))}
        return {"error": {"code": -32601, "message": "Method not found"}}
