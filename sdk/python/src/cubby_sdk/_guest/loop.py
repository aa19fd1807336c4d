"""An event loop for a component: asyncio's own needs a pair of sockets to wake itself."""

import asyncio
import time
from collections.abc import Callable
from typing import Any


class _Sleeper:
    def select(self, timeout: float | None) -> list[Any]:
        if timeout is None:
            raise RuntimeError("Every task waits for something that can never happen.")
        if timeout > 0:
            time.sleep(timeout)
        return []


class Loop(asyncio.BaseEventLoop):
    _selector = _Sleeper()

    def _process_events(self, events: list[Any]) -> None:
        """Timers are the only events."""

    def _write_to_self(self) -> None:
        """No other thread could need to wake this one."""

    def run_in_executor(  # type: ignore[override]
        self, executor: object, func: Callable[..., Any], *args: Any
    ) -> Any:
        """There are no threads, so `asyncio.to_thread` runs its function in place."""

        async def run() -> Any:
            return func(*args)

        return self.create_task(run())


def install() -> None:
    for module in (asyncio, asyncio.events):
        vars(module)["new_event_loop"] = Loop
