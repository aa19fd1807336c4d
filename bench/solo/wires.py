"""Clients that keep writing and parsing JSON apart from the exchange, and so off the clock."""

import json
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from growth import Trial
from lab import Lab
from serving import HELLO, Home, Server

Check = Callable[[Any], object]


class Wire(ABC):
    """A server on a home, and one caller of it."""

    @abstractmethod
    def __init__(self, lab: Lab, home: Home) -> None: ...

    @abstractmethod
    def sender(self, method: str, params: dict[str, Any]) -> Callable[[], Any]:
        """What sends this request, and waits for its reply's last byte."""

    @abstractmethod
    def parse(self, reply: Any) -> Any: ...

    def result(self, method: str, /, **params: Any) -> Any:
        return self._result(self.sender(method, params)())

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return value_of(self.result("tools/call", name=tool, arguments=arguments))

    def trial(self, method: str, check: Check, /, **params: Any) -> Trial:
        send = self.sender(method, params)
        return Trial(send, lambda reply: check(self._result(reply)))

    def tool(self, tool: str, check: Check, /, **arguments: Any) -> Trial:
        """`check` gets the structured result, or else the text."""
        return self.trial(
            "tools/call", lambda it: check(value_of(it)), name=tool, arguments=arguments
        )

    def _result(self, reply: Any) -> Any:
        message = self.parse(reply)
        if "result" not in message:
            raise SystemExit(f"A request failed: {message!r:.1000}")
        return message["result"]


def value_of(result: Any) -> Any:
    if result.get("isError"):
        raise SystemExit(f"A tool failed: {result['content']!r:.1000}")
    return result.get("structuredContent", result["content"][0]["text"])


class Stdio(Wire):
    def __init__(self, lab: Lab, home: Home) -> None:
        pipe = subprocess.PIPE
        command = [*home.command, "serve"]
        process = subprocess.Popen(command, bufsize=1 << 16, stdin=pipe, stdout=pipe)
        lab.cleanup.enter_context(process)
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout
        self.result("initialize", **HELLO)
        self._input.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def sender(self, method: str, params: dict[str, Any]) -> Callable[[], bytes]:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        request = f"{json.dumps(message)}\n".encode()

        def send() -> bytes:
            self._input.write(request)
            self._input.flush()
            return self.wait_for(b'"id":1,')

        return send

    def parse(self, reply: bytes) -> Any:
        return json.loads(reply)

    def wait_for(self, mark: bytes) -> bytes:
        """The next message that has `mark` near its start."""
        for line in self._output:
            if mark in line[:80]:
                return line
        raise SystemExit("The server has quit.")


class Http(Wire):
    def __init__(self, lab: Lab, home: Home) -> None:
        token = home.token("bench")
        self.server = Server(home)
        # Its own `with` would print its log into the table.
        lab.cleanup.callback(self.server.stop)
        self._client = self.server.client(token)

    def sender(self, method: str, params: dict[str, Any]) -> Callable[[], Any]:
        http = self.server.http
        request = http.build_request("POST", **self._client.request(method, **params))
        return lambda: http.send(request)

    def parse(self, reply: Any) -> Any:
        return self._client.parse(reply)
