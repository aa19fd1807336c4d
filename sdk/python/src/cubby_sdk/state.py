"""Durable storage, private to this plugin and, by default, to the caller.

Values are JSON, or bytes through the `_bytes` functions. Calls run in parallel, so change a value
that you have read inside a `transaction`.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from ._host import current
from ._json import dumps

T = TypeVar("T")

# Pages grow, so that a look at the first few entries is cheap and so is a walk over all of them.
_FIRST_PAGE = 64
_LARGEST_PAGE = 4096


@dataclass(frozen=True)
class Entry:
    key: str
    data: bytes
    version: int

    @property
    def value(self) -> Any:
        """The data, read as JSON."""
        return json.loads(self.data)


def get(key: str, default: Any = None) -> Any:
    entry = current().get(key)
    return entry.value if entry else default


def get_bytes(key: str) -> bytes | None:
    entry = current().get(key)
    return entry.data if entry else None


def set(key: str, value: object) -> None:
    set_bytes(key, dumps(value).encode())


def set_bytes(key: str, data: bytes) -> None:
    current().commit({}, {key: bytes(data)})


def delete(key: str) -> None:
    """Deletes `key`, if it exists."""
    current().commit({}, {key: None})


def scan(prefix: str = "", after: str | None = None) -> Iterator[Entry]:
    """The entries under `prefix`, in byte order, fetched as they are needed."""
    size = _FIRST_PAGE
    # A short page is not the end: the host may hold one to a size in bytes.
    while page := current().scan(prefix, after, size):
        yield from page
        after, size = page[-1].key, min(size * 4, _LARGEST_PAGE)


def lock(name: str) -> None:
    """Waits until no other call of this plugin holds `name`, and holds it until this call ends."""
    current().lock(name)


class Transaction:
    """The view of state inside `transaction`. It sees its own writes."""

    def __init__(self) -> None:
        self._reads: dict[str, int | None] = {}
        self._writes: dict[str, bytes | None] = {}

    def get(self, key: str, default: Any = None) -> Any:
        data = self.get_bytes(key)
        return default if data is None else json.loads(data)

    def get_bytes(self, key: str) -> bytes | None:
        if key in self._writes:
            return self._writes[key]
        entry = current().get(key)
        self._reads.setdefault(key, _version(entry))
        return entry.data if entry else None

    def watch(self, entry: Entry) -> None:
        """Counts an entry from `scan` as read. That does not guard against new keys."""
        self._reads.setdefault(entry.key, entry.version)

    def set(self, key: str, value: object) -> None:
        self.set_bytes(key, dumps(value).encode())

    def set_bytes(self, key: str, data: bytes) -> None:
        self._writes[key] = bytes(data)

    def delete(self, key: str) -> None:
        self._writes[key] = None

    def _commit(self) -> bool:
        return (
            current().commit(self._reads, self._writes)
            if self._writes
            else self._is_current()
        )

    def _is_current(self) -> bool:
        # It reads again, as a call that only reads may not commit.
        return all(
            _version(current().get(key)) == seen for key, seen in self._reads.items()
        )


def transaction(body: Callable[[Transaction], T]) -> T:
    """Runs `body` and makes all its writes, or none if it raises.

    If another call changed a key that `body` read, it runs again, so it should only compute.
    """
    while True:
        view = Transaction()
        try:
            result = body(view)
        except Exception:
            # Even a failure counts only if it came of a consistent view.
            if view._is_current():
                raise
        else:
            if view._commit():
                return result


def _version(entry: Entry | None) -> int | None:
    return entry.version if entry else None
