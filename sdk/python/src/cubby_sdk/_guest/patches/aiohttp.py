"""aiohttp's connector, whose connections are asyncio transports."""

import asyncio
from typing import Any

from ..loop import wait
from ..missing import Unsupported
from ..wasi_http import Request, authority
from .wire import Wire


class _Transport(asyncio.Transport):
    def __init__(self, wire: Wire, protocol: asyncio.Protocol) -> None:
        super().__init__()
        self._wire, self._protocol = wire, protocol
        self._task: asyncio.Task[None] | None = None
        self._is_closing = False
        self._may_read = asyncio.Event()
        self._may_read.set()

    def write(self, data: Any) -> None:
        self._wire.written += data
        if not self._task and (request := self._wire.request()):
            self._task = asyncio.create_task(self._respond(request))
            self._task.add_done_callback(self._end)

    async def _respond(self, request: Request) -> None:
        data = await wait(self._wire.head(request))
        while data:
            self._protocol.data_received(data)
            await self._may_read.wait()
            data = await wait(self._wire.read())

    def _end(self, task: asyncio.Task[None] | None = None) -> None:
        self._is_closing = True
        self._wire.close()
        error: Any = task.exception() if task and not task.cancelled() else None
        self._protocol.connection_lost(error)

    def pause_reading(self) -> None:
        self._may_read.clear()

    def resume_reading(self) -> None:
        self._may_read.set()

    def is_closing(self) -> bool:
        return self._is_closing

    def close(self) -> None:
        if self._task:
            self._task.cancel()
        elif not self._is_closing:
            asyncio.get_running_loop().call_soon(self._end)
        self._is_closing = True

    abort = close


def patch(module: Any) -> None:
    async def connect(connector: Any, request: Any, *_: Any, **__: Any) -> Any:
        if request.proxy:
            raise Unsupported("A proxy")
        url, protocol = request.url, connector._factory()
        wire = Wire(url.scheme, authority(url.scheme, url.raw_host, url.port))
        protocol.connection_made(_Transport(wire, protocol))
        return protocol

    module.TCPConnector._create_connection = connect
