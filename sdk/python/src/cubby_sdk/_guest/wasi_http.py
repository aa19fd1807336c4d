"""One request and its response, over `wasi:http`."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from ..http import Request, RequestError, Response
from .bindings import Err, http, outgoing_handler, streams

# The most that WASI takes in one blocking write.
_WRITE_SIZE = 4096
_READ_SIZE = 1 << 20


def send(request: Request) -> Callable[[], Response]:
    outgoing = _head(request)
    body = outgoing.body()
    try:
        pending = outgoing_handler.handle(outgoing, _options(request.timeout))
    except Err as error:
        raise _failure(request, error.value) from None
    try:
        with body.write() as stream:
            for start in range(0, len(request.content), _WRITE_SIZE):
                stream.blocking_write_and_flush(
                    request.content[start : start + _WRITE_SIZE]
                )
        http.OutgoingBody.finish(body, None)
    except Err:
        # A refusal or an early answer stops the upload, and says more than the broken pipe does.
        pass
    return lambda: _receive(request, pending)


def _head(request: Request) -> Any:
    headers = dict(request.headers)
    # Without a length the body goes in chunks, which some servers refuse.
    if request.content or request.method not in ("GET", "HEAD"):
        headers["content-length"] = str(len(request.content))
    fields = http.Fields()
    for name, value in headers.items():
        try:
            fields.append(name, value.encode())
        except Err:
            raise RequestError(f"The header {name!r} can't be sent.") from None
    url = urlsplit(request.url)
    outgoing = http.OutgoingRequest(fields)
    try:
        outgoing.set_method(http.Method_Other(request.method))
        outgoing.set_scheme(
            http.Scheme_Https() if url.scheme == "https" else http.Scheme_Http()
        )
        outgoing.set_authority(url.netloc)
        outgoing.set_path_with_query(
            (url.path or "/") + (url.query and f"?{url.query}")
        )
    except Err:
        raise RequestError(f"{request.method} {request.url} can't be sent.") from None
    return outgoing


def _options(timeout: float | None) -> Any:
    if timeout is None:
        return None
    options, nanoseconds = http.RequestOptions(), round(timeout * 1e9)
    options.set_connect_timeout(nanoseconds)
    options.set_first_byte_timeout(nanoseconds)
    options.set_between_bytes_timeout(nanoseconds)
    return options


def _receive(request: Request, pending: Any) -> Response:
    # A handle has to be dropped before the one that it came from.
    with pending:
        with pending.subscribe() as ready:
            ready.block()
        result = pending.get().value
    if isinstance(result, Err):
        raise _failure(request, result.value)
    with result.value as incoming:
        with incoming.headers() as fields:
            headers = [
                (name, value.decode(errors="replace"))
                for name, value in fields.entries()
            ]
        with incoming.consume() as body, body.stream() as stream:
            return Response(
                incoming.status(), headers=headers, content=_read(request, stream)
            )


def _read(request: Request, stream: Any) -> bytes:
    chunks = []
    try:
        while True:
            chunks.append(stream.blocking_read(_READ_SIZE))
    except Err as end:
        if isinstance(end.value, streams.StreamError_Closed):
            return b"".join(chunks)
        cause = end.value.value
        code = http.http_error_code(cause) or http.ErrorCode_InternalError(
            cause.to_debug_string()
        )
        raise _failure(request, code) from None


def _failure(request: Request, code: Any) -> RequestError:
    if isinstance(code, http.ErrorCode_InternalError) and code.value:
        why = code.value
    else:
        why = " ".join(
            re.findall("[A-Z][a-z]+", type(code).__name__.partition("_")[2])
        ).lower()
    return RequestError(
        f"The request to {urlsplit(request.url).hostname} failed: {why}"
    )
