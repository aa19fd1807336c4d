"""A server's standard streams. They hold no handle until they are used, so they outlast a build."""

# mypy: disable-error-code="import-not-found"

import errno
import functools
import io
import sys
from collections.abc import Callable
from typing import Any

from wit_world.imports import stderr, stdin, stdout

from .. import effects, loop, wasi

_is_live = False


class _Input(io.BufferedIOBase):
    name, mode = "<stdin>", "rb"

    def __init__(self) -> None:
        self._unread = bytearray()
        self._has_ended = False

    @functools.cached_property
    def _stream(self) -> Any:
        return stdin.get_stdin()

    def fill(self) -> wasi.Steps[None]:
        """Waits for a whole line."""
        if not _is_live:
            effects.note("reads its input")
            return
        searched = 0
        while self._unread.find(b"\n", searched) < 0 and not self._has_ended:
            searched = len(self._unread)
            self._unread += (chunk := (yield from wasi.read(self._stream)))
            self._has_ended = not chunk

    def readline(self, size: int | None = -1) -> bytes:
        if b"\n" not in self._unread:
            if served := loop.of_worker():
                filled = served.create_task(loop.wait(self.fill()))
                loop.turn(served, filled.done, None)
            else:
                wasi.block(self.fill())
        end = self._unread.find(b"\n") + 1 or len(self._unread)
        line = bytes(
            self._unread[: end if size is None or size < 0 else min(end, size)]
        )
        del self._unread[: len(line)]
        return line

    # One line at a time, so that a text layer above never holds a line that `fill` can't see.
    read1 = readline

    def read(self, size: int | None = -1) -> bytes:
        left = sys.maxsize if size is None or size < 0 else size
        data = bytearray()
        while len(data) < left and (line := self.readline(left - len(data))):
            data += line
        return bytes(data)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0


class _Output(io.RawIOBase):
    mode = "wb"

    def __init__(self, name: str, number: int, get: Callable[[], Any]) -> None:
        self.name, self._number, self._get = name, number, functools.cache(get)

    def write(self, data: Any) -> int:
        chunk = bytes(data)
        # What an import prints during the build is dropped.
        if _is_live:
            try:
                wasi.block(wasi.write(self._get(), chunk))
            except wasi.Err:
                raise BrokenPipeError(errno.EPIPE, f"{self.name} is closed") from None
        return len(chunk)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._number


def install() -> None:
    source = _Input()

    def readiness(function: Any) -> wasi.Steps[None] | None:
        owner = getattr(function, "__self__", None)
        is_input = function is input or getattr(owner, "buffer", owner) is source
        reads_line = is_input and function.__name__ in ("input", "readline")
        return source.fill() if reads_line else None

    loop.readiness = readiness
    streams: dict[str, Any] = {
        "stdin": source,
        "stdout": _Output("<stdout>", 1, stdout.get_stdout),
        "stderr": _Output("<stderr>", 2, stderr.get_stderr),
    }
    for name, stream in streams.items():
        errors = "backslashreplace" if name == "stderr" else "strict"
        text = io.TextIOWrapper(stream, "utf-8", errors, "\n", line_buffering=True)
        vars(sys)[name] = vars(sys)[f"__{name}__"] = text


def go_live() -> None:
    global _is_live
    _is_live = True
