"""The connections of `http.client`, and so of `urllib`, and those of urllib3, and so of requests."""

import io
from typing import Any

from ..missing import Unsupported
from ..wasi import block
from ..wasi_http import Request, authority
from .wire import Wire


class _Socket:
    def __init__(self, wire: Wire, timeout: float | None) -> None:
        self._wire = wire
        self._connect_timeout = self._timeout = timeout

    def settimeout(self, timeout: float | None) -> None:
        self._timeout = timeout

    def sendall(self, data: bytes) -> None:
        self._wire.written += data

    def makefile(self, mode: str) -> io.BufferedReader:
        if not (request := self._wire.request(self._connect_timeout, self._timeout)):
            raise Unsupported("Reading a response before its request is whole")
        return io.BufferedReader(_Response(self._wire, request))

    def close(self) -> None:
        """The response outlives its socket, and closes the wire."""


class _Response(io.RawIOBase):
    def __init__(self, wire: Wire, request: Request) -> None:
        self._wire, self._unread = wire, memoryview(b"")
        self._request: Request | None = request

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if request := self._request:
            self._request = None
            self._unread = memoryview(block(self._wire.head(request)))
        unread = self._unread or memoryview(block(self._wire.read()))
        size = min(len(buffer), len(unread))
        buffer[:size], self._unread = unread[:size], unread[size:]
        return size

    def close(self) -> None:
        self._wire.close()
        super().close()


def patch(module: Any) -> None:
    def connect(connection: Any) -> None:
        if connection._tunnel_host:
            raise Unsupported("A proxy")
        if getattr(connection, "cert_file", None):
            raise Unsupported("A client certificate")
        scheme = "https" if isinstance(connection, module.HTTPSConnection) else "http"
        wire = Wire(scheme, authority(scheme, connection.host, connection.port))
        is_set = isinstance(connection.timeout, int | float)
        connection.sock = _Socket(wire, connection.timeout if is_set else None)
        # The host checks every certificate. urllib3 warns unless it is told so.
        connection.is_verified = True

    module.HTTPConnection.connect = module.HTTPSConnection.connect = connect


def patch_urllib(module: Any) -> None:
    """A request fails here only once its response is awaited, where urllib wraps no error."""
    do_open = module.AbstractHTTPHandler.do_open

    def wrapping(*args: Any, **named: Any) -> Any:
        try:
            return do_open(*args, **named)
        except ConnectionError as error:
            raise module.URLError(error) from None

    module.AbstractHTTPHandler.do_open = wrapping


def patch_requests(utils: Any) -> None:
    """It would look for `~/.netrc` at each request, and the host would report the refusal."""
    utils.NETRC_FILES = ()
