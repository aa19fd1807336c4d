"""Work that is given to a pool of threads runs in place. A thread of a program's own can't."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from . import loop


def _submit(
    pool: Any, function: Callable[..., Any], /, *args: Any, **named: Any
) -> Future[Any]:
    if pool._shutdown:
        raise RuntimeError("cannot schedule new futures after shutdown")

    def work() -> Any:
        pool._create_worker_context().initialize()
        return function(*args, **named)

    future: Future[Any] = Future()
    try:
        future.set_result(loop.as_thread(work))
    except BaseException as error:
        future.set_exception(error)
    return future


def _start(thread: threading.Thread) -> None:
    # It may never return, or wait for what its starter does next.
    raise RuntimeError(
        f"Starting a thread ({thread.name}) is not supported in cubby's sandbox."
    )


class _Waiter:
    """The lock that a `Condition` blocks on, and so an `Event`, a `Queue` and a `Future`."""

    _is_held = False

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        if self._is_held and blocking:
            if served := loop.of_worker():
                loop.turn(served, lambda: not self._is_held, timeout)
            elif timeout is not None:
                time.sleep(timeout)
            else:
                raise RuntimeError(
                    "This waits for another thread, and cubby's sandbox has none."
                )
        was_free, self._is_held = not self._is_held, True
        return was_free

    def release(self) -> None:
        self._is_held = False


def install() -> None:
    pool: Any = ThreadPoolExecutor
    thread: Any = threading.Thread
    pool.submit, thread.start = _submit, _start
    vars(threading)["_allocate_lock"] = _Waiter
