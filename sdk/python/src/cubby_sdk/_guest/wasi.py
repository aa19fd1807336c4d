"""The modules generated from `wasi.wit`, and ways to wait that both kinds of caller can share."""

# mypy: disable-error-code="import-not-found"

from collections.abc import Generator
from contextlib import closing
from typing import Any, TypeVar

from componentize_py_types import Err
from wit_world.imports import monotonic_clock, outgoing_handler, poll, streams
from wit_world.imports import wasi_http_types as http

__all__ = ["Err", "http", "monotonic_clock", "outgoing_handler", "poll", "streams"]

T = TypeVar("T")
# An operation that yields each pollable that it waits for. `block` runs one, as does `loop.wait`.
Steps = Generator[Any, None, T]

_READ_SIZE = 1 << 20


def block(steps: Steps[T]) -> T:
    with closing(steps):
        try:
            while True:
                next(steps).block()
        except StopIteration as end:
            result: T = end.value
            return result


def ready(source: Any) -> Steps[None]:
    # A handle has to be dropped before the one that it came from.
    with source.subscribe() as pollable:
        yield pollable


def read(stream: Any) -> Steps[bytes]:
    """The next bytes, or none at the end."""
    try:
        while not (chunk := stream.read(_READ_SIZE)):
            yield from ready(stream)
    except Err as end:
        if isinstance(end.value, streams.StreamError_Closed):
            return b""
        raise
    return bytes(chunk)


def write(stream: Any, data: bytes) -> Steps[None]:
    start = 0
    while start < len(data):
        if room := stream.check_write():
            stream.write(data[start : start + room])
            start += room
        else:
            yield from ready(stream)
    stream.flush()
    while not stream.check_write():
        yield from ready(stream)
