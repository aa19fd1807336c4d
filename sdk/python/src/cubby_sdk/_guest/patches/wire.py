"""Plays the far end of a connection, for clients that write HTTP/1.1 to a socket themselves."""

import http.client
import io
from collections.abc import Iterator

from ..wasi import Steps
from ..wasi_http import Exchange, Request


class Wire:
    """Carries one request. Its response says `Connection: close`, so no client sends a second."""

    def __init__(self, scheme: str, authority: str) -> None:
        self._scheme, self._authority = scheme, authority
        self.written = bytearray()
        self._exchange: Exchange | None = None

    def request(
        self, connect_timeout: float | None = None, read_timeout: float | None = None
    ) -> Request | None:
        """What has been written, once it is whole."""
        if b"\r\n\r\n" not in self.written:
            return None
        stream = io.BytesIO(self.written)
        method, target, _ = stream.readline().decode("latin-1").split(" ")
        headers = http.client.parse_headers(stream)
        try:
            if headers.get("transfer-encoding", "").lower() == "chunked":
                body = b"".join(_chunks(stream))
            else:
                body = _exactly(stream, int(headers.get("content-length", 0)))
        except EOFError:
            return None
        if "://" in target.partition("?")[0] and not target.startswith("/"):
            raise ConnectionError("A proxy is not supported in cubby's sandbox.")
        fields = [(name, value.encode("latin-1")) for name, value in headers.items()]
        where = (self._scheme, self._authority, target)
        return Request(method, *where, fields, body, connect_timeout, read_timeout)

    def head(self, request: Request) -> Steps[bytes]:
        """Sends the request, and gives the response up to its body."""
        self._exchange = exchange = Exchange(request)
        yield from exchange.send()
        yield from exchange.receive()
        lines = [f"HTTP/1.1 {exchange.status} {exchange.reason}".encode()]
        for name, value in exchange.headers:
            # The host has joined the chunks, so the end of the stream ends the body.
            if name.lower() not in ("connection", "transfer-encoding"):
                lines.append(b"%s: %s" % (name.encode(), value))
        return b"\r\n".join([*lines, b"connection: close", b"", b""])

    def read(self) -> Steps[bytes]:
        assert self._exchange
        return self._exchange.read()

    def close(self) -> None:
        if self._exchange:
            self._exchange.close()


def _exactly(stream: io.BytesIO, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise EOFError
    return data


def _chunks(stream: io.BytesIO) -> Iterator[bytes]:
    while True:
        if not (line := stream.readline()).endswith(b"\n"):
            raise EOFError
        size = int(line.partition(b";")[0], 16)
        yield _exactly(stream, size + 2)[:-2]
        if not size:
            return
