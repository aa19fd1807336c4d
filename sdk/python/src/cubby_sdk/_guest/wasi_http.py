"""One request and its response, over `wasi:http`. Every HTTP client in a guest ends up here."""

import re
import weakref
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.client import responses
from typing import Any

from . import effects, wasi
from .wasi import Err, Steps, http

# The host makes and keeps the connections.
_OF_CONNECTION = {"connection", "host", "keep-alive", "transfer-encoding"}


@dataclass(frozen=True)
class Request:
    method: str
    scheme: str
    authority: str
    target: str
    headers: Iterable[tuple[str, bytes]]
    body: bytes
    connect_timeout: float | None = None
    read_timeout: float | None = None


def authority(scheme: str, host: str, port: int | None) -> str:
    """As a client would write it in `Host`."""
    name = f"[{host}]" if ":" in host and not host.startswith("[") else host
    is_usual = port in (None, {"http": 80, "https": 443}.get(scheme))
    return name if is_usual else f"{name}:{port}"


class Exchange:
    """Call `send`, `receive` and `read` in turn. They raise `ConnectionError` or `TimeoutError`."""

    status: int
    headers: list[tuple[str, bytes]]

    def __init__(self, request: Request) -> None:
        effects.refuse_network()
        self._request = request
        self._handles = ExitStack()
        # The collector would drop the handles in any order, and the host traps on a wrong one.
        self.close = weakref.finalize(self, self._handles.close)

    @property
    def reason(self) -> str:
        """WASI leaves out the server's own phrase."""
        return responses.get(self.status, "")

    def send(self) -> Steps[None]:
        outgoing = _head(self._request)
        body = outgoing.body()
        try:
            pending = wasi.outgoing_handler.handle(outgoing, _options(self._request))
        except Err as error:
            raise self._failure(error.value) from None
        self._pending = self._handles.enter_context(pending)
        try:
            with body.write() as stream:
                yield from wasi.write(stream, self._request.body)
        except Err:
            # A refusal or an early answer stops the upload, and says more than the broken pipe does.
            pass
        with suppress(Err):
            http.OutgoingBody.finish(body, None)

    def receive(self) -> Steps[None]:
        yield from wasi.ready(self._pending)
        result = self._pending.get().value
        if isinstance(result, Err):
            raise self._failure(result.value)
        incoming = self._handles.enter_context(result.value)
        self.status = incoming.status()
        with incoming.headers() as fields:
            self.headers = fields.entries()
        body = self._handles.enter_context(incoming.consume())
        self._stream = self._handles.enter_context(body.stream())

    def read(self) -> Steps[bytes]:
        """The next part of the body, or nothing at its end."""
        try:
            return (yield from wasi.read(self._stream))
        except Err as error:
            cause = error.value.value
        other = http.ErrorCode_InternalError
        raise self._failure(
            http.http_error_code(cause) or other(cause.to_debug_string())
        )

    def _failure(self, code: Any) -> OSError:
        name = type(code).__name__.partition("_")[2]
        if isinstance(code, http.ErrorCode_InternalError) and code.value:
            why = code.value
        else:
            why = " ".join(re.findall("[A-Z][a-z]+", name)).lower()
        host = re.sub(r":\d+$", "", self._request.authority)
        kind = TimeoutError if name.endswith("Timeout") else ConnectionError
        return kind(f"The request to {host} failed: {why}")


def _head(request: Request) -> Any:
    left_out = {"content-length", *_OF_CONNECTION}
    headers = [it for it in request.headers if it[0].lower() not in left_out]
    # Without a length the body goes in chunks, which some servers refuse.
    if request.body or request.method in ("POST", "PUT", "PATCH"):
        headers.append(("content-length", b"%d" % len(request.body)))
    fields = http.Fields()
    for name, value in headers:
        try:
            fields.append(name, value)
        except Err:
            raise ConnectionError(f"The header {name!r} can't be sent.") from None
    outgoing = http.OutgoingRequest(fields)
    scheme = {"http": http.Scheme_Http, "https": http.Scheme_Https}.get(request.scheme)
    try:
        outgoing.set_method(http.Method_Other(request.method))
        outgoing.set_scheme(scheme() if scheme else http.Scheme_Other(request.scheme))
        outgoing.set_authority(request.authority)
        outgoing.set_path_with_query(request.target)
    except Err:
        url = f"{request.scheme}://{request.authority}{request.target}"
        raise ConnectionError(f"{request.method} {url} can't be sent.") from None
    return outgoing


def _options(request: Request) -> Any:
    options = http.RequestOptions()
    if request.connect_timeout is not None:
        options.set_connect_timeout(round(request.connect_timeout * 1e9))
    if request.read_timeout is not None:
        options.set_first_byte_timeout(round(request.read_timeout * 1e9))
        options.set_between_bytes_timeout(round(request.read_timeout * 1e9))
    return options
