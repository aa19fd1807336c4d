"""asyncio's event loop on `wasi:io/poll`. Its own needs a pair of sockets to wake itself."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from contextvars import Context
from typing import Any, NoReturn, TypeVar

from . import wasi
from .missing import Unsupported

T = TypeVar("T")

# How long a busy loop goes without asking the host for events, which costs more than a turn does.
_BUSY_SECONDS = 0.002

# For a function that would only wait, gives steps that wait in its place. Standard input sets this.
readiness: Callable[[object], wasi.Steps[None] | None] = lambda _: None  # noqa: E731
# The loops that are running a function in place of a worker thread, innermost last.
_serving: list["Loop"] = []


class Loop(asyncio.BaseEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self._selector = self
        self._waiters: dict[Any, asyncio.Future[None]] = {}
        self._jobs: deque[Callable[[], None]] = deque()
        self._polled = 0.0

    def select(self, timeout: float | None) -> list[Any]:
        """Waits, and gives the pollables that are ready."""
        timeout = 0 if self._jobs else timeout
        pollables = list(self._waiters)
        if timeout == 0 and (not pollables or self.time() < self._polled):
            return []
        if timeout is not None:
            pollables.append(
                wasi.monotonic_clock.subscribe_duration(int(timeout * 1e9))
            )
        if not pollables:
            raise RuntimeError("Every task waits for something that can never happen.")
        ready = [pollables[index] for index in wasi.poll.poll(pollables)]
        self._polled = time.monotonic() + _BUSY_SECONDS
        return ready

    def _process_events(self, ready: list[Any]) -> None:
        for pollable in ready:
            if (waiter := self._waiters.pop(pollable, None)) and not waiter.done():
                waiter.set_result(None)
        # Here no callback is under way, so a job that blocks can turn the loop itself.
        while self._jobs:
            _serving.append(self)
            try:
                as_thread(self._jobs.popleft())
            finally:
                _serving.pop()

    def _write_to_self(self) -> None:
        """No other thread could need to wake this one."""

    async def until_ready(self, pollable: Any) -> None:
        self._waiters[pollable] = waiter = self.create_future()
        try:
            await waiter
        finally:
            self._waiters.pop(pollable, None)

    def run_in_executor(  # type: ignore[override]
        self, executor: Executor | None, func: Callable[..., Any], *args: Any
    ) -> Any:
        """There are no threads, so the function runs between two turns of the loop."""
        if executor is not None:
            return self.in_worker(lambda: executor.submit(func, *args).result(), func)
        return self.in_worker(lambda: func(*args), func)

    def in_worker(self, call: Callable[[], T], func: object) -> asyncio.Future[T]:
        """`call` wraps `func`, which is what the program asked to run."""
        future: asyncio.Future[T] = self.create_future()

        def job() -> None:
            if future.done():
                return
            try:
                result = call()
            except BaseException as error:
                if not future.done():
                    future.set_exception(error)
            else:
                if not future.done():
                    future.set_result(result)

        if steps := readiness(func):
            waiting = self.create_task(wait(steps))
            waiting.add_done_callback(lambda _: self._jobs.append(job))
            future.add_done_callback(lambda _: waiting.cancel())
        else:
            self._jobs.append(job)
        return future

    def add_signal_handler(self, *_: Any) -> None:  # type: ignore[override]
        """A guest is never sent a signal."""

    def remove_signal_handler(self, sig: int) -> bool:
        return False

    def _no_sockets(self, *_: Any, **__: Any) -> NoReturn:
        raise Unsupported("A socket or a pipe under asyncio")

    def _no_processes(self, *_: Any, **__: Any) -> NoReturn:
        raise Unsupported("A child process")

    add_reader = add_writer = _no_sockets  # type: ignore[assignment]
    connect_read_pipe = connect_write_pipe = sock_connect = _no_sockets
    create_connection = create_server = create_datagram_endpoint = _no_sockets
    subprocess_exec = subprocess_shell = _no_processes


async def wait(steps: wasi.Steps[T]) -> T:
    loop: Any = asyncio.get_running_loop()
    with closing(steps):
        try:
            while True:
                await loop.until_ready(next(steps))
        except StopIteration as end:
            result: T = end.value
            return result


def as_thread(call: Callable[[], T]) -> T:
    """Calls it as a new thread would: with no loop, task or context variables."""
    loop = asyncio._get_running_loop()
    task = loop and asyncio.current_task(loop)
    if loop and task:
        asyncio._leave_task(loop, task)
    asyncio._set_running_loop(None)
    try:
        return Context().run(call)
    finally:
        asyncio._set_running_loop(loop)
        if loop and task:
            asyncio._enter_task(loop, task)


def of_worker() -> Loop | None:
    """The loop that would be running meanwhile, if the caller stands for its worker thread."""
    return _serving[-1] if _serving and not asyncio._get_running_loop() else None


def turn(loop: Any, is_done: Callable[[], object], timeout: float | None) -> None:
    """Runs the loop for a worker that waits."""
    expired: list[bool] = []
    timer = None if timeout is None else loop.call_later(timeout, expired.append, True)
    asyncio._set_running_loop(loop)
    try:
        while not (is_done() or expired):
            if loop._stopping:
                raise RuntimeError(
                    "The event loop stopped while a worker waited for it."
                )
            loop._run_once()
    finally:
        asyncio._set_running_loop(None)
        if timer:
            timer.cancel()


def install() -> None:
    for module in (asyncio, asyncio.events):
        vars(module)["new_event_loop"] = Loop
