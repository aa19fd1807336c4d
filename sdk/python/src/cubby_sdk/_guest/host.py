"""cubby as the SDK's host."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

from .._errors import Error
from .._host import READ_ONLY, Level, Listing
from ..context import Folder
from ..http import Request, RequestError, Response
from ..state import Entry
from . import wasi_http
from .bindings import Err, context, state
from .wasi import block


class Cubby:
    request_id = staticmethod(context.request_id)
    subject = staticmethod(context.subject)
    client_capabilities = staticmethod(context.client_capabilities)
    meta = staticmethod(context.meta)
    in_task = staticmethod(context.in_task)
    answer = staticmethod(context.answer)
    resumed = staticmethod(context.resumed)
    progress = staticmethod(context.progress)
    resource_updated = staticmethod(context.resource_updated)

    def folders(self) -> list[Folder]:
        return [Folder(folder.path, folder.writable) for folder in context.folders()]

    def log(self, level: Level, message: str) -> None:
        context.log(context.Level[level.upper()], message)

    def list_changed(self, which: Listing) -> None:
        context.list_changed(context.Listing[which.upper()])

    def get(self, key: str) -> Entry | None:
        entry = _stored(state.get, key)
        return None if entry is None else Entry(entry.key, entry.value, entry.version)

    def scan(self, prefix: str, after: str | None, limit: int) -> list[Entry]:
        page = _stored(state.scan, prefix, after, limit)
        return [Entry(entry.key, entry.value, entry.version) for entry in page]

    def commit(
        self, checks: Mapping[str, int | None], writes: Mapping[str, bytes | None]
    ) -> bool:
        try:
            _stored(
                state.commit,
                [state.Check(*check) for check in checks.items()],
                [state.Write(*write) for write in writes.items()],
            )
        except _Conflict:
            return False
        return True

    def lock(self, name: str) -> None:
        _stored(state.lock, name)

    def run(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run(coroutine)

    def send(self, request: Request) -> Callable[[], Response]:
        url = urlsplit(request.url)
        target = (url.path or "/") + (url.query and f"?{url.query}")
        headers = [(name, value.encode()) for name, value in request.headers.items()]
        exchange = wasi_http.Exchange(
            wasi_http.Request(
                *(request.method, url.scheme, url.netloc, target),
                *(headers, request.content, request.timeout, request.timeout),
            )
        )
        with _as_request_error():
            block(exchange.send())
        return lambda: _receive(exchange)


def _receive(exchange: wasi_http.Exchange) -> Response:
    with _as_request_error(), closing(exchange):
        block(exchange.receive())
        content = b"".join(iter(lambda: block(exchange.read()), b""))
    headers = [(name, it.decode(errors="replace")) for name, it in exchange.headers]
    return Response(exchange.status, headers=headers, content=content)


@contextmanager
def _as_request_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RequestError(str(error)) from None


class _Conflict(Error):
    pass


def _stored(operation: Callable[..., Any], *arguments: object) -> Any:
    try:
        return operation(*arguments)
    except Err as refusal:
        why = refusal.value
    match why:
        case state.Error_Conflict():
            raise _Conflict("Another call changed the plugin's state. Try again.")
        case state.Error_OverQuota():
            raise Error(
                "The plugin's state is full. Delete some of it, or have the user raise its limit."
            )
        case state.Error_ReadOnly():
            raise Error(READ_ONLY)
    raise Error(f"The plugin's state is unavailable: {why.value}")
