"""Limits of the HTTP transport."""

import select

import pytest
from confined import CAP_SECONDS, refusal
from serving import HELLO, Client, Server
from web import begin_post, listening, response

JSON = {"Content-Type": "application/json"}
MIB = 1 << 20


@pytest.mark.parametrize("declared", [True, False], ids=["declared", "chunked"])
def test_a_body(declared, new_home):
    def post(size):
        body = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'.ljust(size)
        content = body if declared else iter([body])
        return server.http.post("/mcp", headers=JSON, content=content)

    with listening(new_home()) as server:
        assert post(32 * MIB).status_code == 200
        refused = post(32 * MIB + 1)
        assert refused.status_code == 413
        assert "limits.message_size" in refused.text


def test_bodies_that_arrive_together(new_home):
    with listening(new_home(settings={"limits.message_size": "1KiB"})) as server:
        connections = [begin_post(server, 1024, 1023) for _ in range(17)]
        (refused,), _, _ = select.select(connections, [], [], CAP_SECONDS)
        told = response(refused)
        assert told.startswith("HTTP/1.1 503") and "limits.message_size" in told
        for connection in connections:
            connection.close()


def test_sessions(new_home):
    def post(method, session=None, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = {"Mcp-Session-Id": session} if session else {}
        return server.http.post("/mcp", headers=headers, json=message)

    def initialize():
        return post("initialize", **HELLO).headers["Mcp-Session-Id"]

    with listening(new_home(settings={"http.sessions": 3})) as server:
        oldest, *others = (initialize() for _ in range(4))
        assert [post("ping", session).status_code for session in others] == [200] * 3
        refused = post("ping", oldest)
        assert refused.status_code == 404
        assert "http.sessions" in refused.text


def test_drain_timeout(new_home):
    home = new_home("puppet", settings={"http.drain_timeout": "200ms"})
    with Server(home, "--no-auth") as server:
        call = server.client().request(
            "tools/call",
            name="puppet_look",
            arguments={"hang": True},
            _meta={"progressToken": 1},
        )
        # The head comes with the first progress, so the call runs by then.
        with server.http.stream("POST", timeout=CAP_SECONDS, **call) as stream:
            server.process.terminate()
            stream.read()
        assert server.process.wait(CAP_SECONDS) == 0
        assert "http.drain_timeout" in refusal(Client.parse(stream))
