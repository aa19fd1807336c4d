"""anyio's worker threads, in which the `mcp` SDK reads stdin and FastMCP runs plain functions."""

import asyncio
import sys
from collections.abc import Callable
from contextvars import copy_context
from typing import Any


def patch(backend: Any) -> None:
    local = backend.threadlocals

    async def run_sync(
        cls: Any, func: Callable[..., Any], args: tuple[Any, ...], *_: Any, **__: Any
    ) -> Any:
        loop: Any = asyncio.get_running_loop()
        context = copy_context()
        if sniffio := sys.modules.get("sniffio"):
            context.run(sniffio.current_async_library_cvar.set, None)

        def work() -> Any:
            # Workers nest when one of them waits for the loop, and they share one thread's locals.
            outer = dict(vars(local))
            try:
                with backend.claim_worker_thread(cls, loop):
                    local.current_cancel_scope = None
                    return context.run(func, *args)
            finally:
                vars(local).update(outer)

        return await loop.in_worker(work, func)

    backend.AsyncIOBackend.run_sync_in_worker_thread = classmethod(run_sync)
