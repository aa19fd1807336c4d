"""The connection pools under httpx, and under httpx2, which has a copy of its own."""

import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from ..loop import wait
from ..wasi import Steps, block
from ..wasi_http import Exchange, Request, authority


def patch(httpcore: Any) -> None:
    @contextmanager
    def translated(broken: type[Exception]) -> Iterator[None]:
        try:
            yield
        except TimeoutError as error:
            raise httpcore.ReadTimeout(str(error)) from None
        except ConnectionError as error:
            raise broken(str(error)) from None

    class Body:
        def __init__(self, exchange: Exchange) -> None:
            self._exchange = exchange
            self.close = exchange.close

        def __iter__(self) -> Iterator[bytes]:
            with translated(httpcore.ReadError):
                while chunk := block(self._exchange.read()):
                    yield chunk

        async def __aiter__(self) -> AsyncIterator[bytes]:
            with translated(httpcore.ReadError):
                while chunk := await wait(self._exchange.read()):
                    yield chunk

        async def aclose(self) -> None:
            self.close()

    def respond(pool: Any, request: Any, body: bytes) -> Steps[Any]:
        if pool._uds or type(pool).__name__.endswith("Proxy"):
            raise httpcore.ProxyError(
                "A proxy or a Unix socket is not supported in cubby's sandbox."
            )
        if request.url.scheme not in (b"http", b"https"):
            raise httpcore.UnsupportedProtocol(
                "A request's URL has to begin with https:// or http://"
            )
        exchange = Exchange(_request(request, body))
        with translated(httpcore.ConnectError):
            yield from exchange.send()
            yield from exchange.receive()
        return httpcore.Response(
            exchange.status,
            headers=exchange.headers,
            content=Body(exchange),
            extensions={"reason_phrase": exchange.reason.encode()},
        )

    def handle(pool: Any, request: Any) -> Any:
        return block(respond(pool, request, b"".join(request.stream)))

    async def handle_async(pool: Any, request: Any) -> Any:
        body = b"".join([part async for part in request.stream])
        return await wait(respond(pool, request, body))

    httpcore.ConnectionPool.handle_request = handle
    httpcore.AsyncConnectionPool.handle_async_request = handle_async
    # Its own looks for the system's certificates, and the host would report each refusal.
    httpcore.default_ssl_context = lambda **_: ssl.create_default_context()


def _request(request: Any, body: bytes) -> Request:
    url, timeouts = request.url, request.extensions.get("timeout", {})
    return Request(
        request.method.decode(),
        url.scheme.decode(),
        authority(url.scheme.decode(), url.host.decode(), url.port),
        url.target.decode(),
        [(name.decode(), value) for name, value in request.headers],
        body,
        timeouts.get("connect"),
        timeouts.get("read"),
    )
