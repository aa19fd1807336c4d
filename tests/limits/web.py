"""`cubby serve --http` under the cap, and requests to it that stop half-way."""

import socket
from contextlib import contextmanager

from confined import CAP_SECONDS, assert_answers
from serving import Server


@contextmanager
def listening(home):
    """A server, which has to answer a normal call at the end."""
    with Server(home, "--no-auth") as server:
        server.http.timeout = CAP_SECONDS
        yield server
        assert_answers(server.client())


def connect(server, cap=CAP_SECONDS):
    return socket.create_connection(("127.0.0.1", server.port), timeout=cap)


def begin_post(server, declared, sent, cap=CAP_SECONDS):
    """A connection that has sent so much of the body that it declared."""
    connection = connect(server, cap)
    head = [
        "POST /mcp HTTP/1.1",
        "Host: localhost",
        "Content-Type: application/json",
        f"Content-Length: {declared}",
        "Connection: close",
    ]
    connection.sendall("\r\n".join([*head, "", " " * sent]).encode())
    return connection


def response(connection):
    with connection, connection.makefile(newline="") as text:
        return text.read()
