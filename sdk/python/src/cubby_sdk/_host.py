"""What the SDK needs of a host: cubby inside a component, or `testing`'s in plain Python."""

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:
    from .context import Folder
    from .http import Request, Response
    from .state import Entry

Level = Literal["debug", "info", "warning", "error"]
Listing = Literal["tools", "resources", "prompts"]


class Host(Protocol):
    """Follows the contract's `context` and `state`. JSON is text."""

    def request_id(self) -> str: ...
    def subject(self) -> str | None: ...
    def client_capabilities(self) -> str: ...
    def meta(self) -> str | None: ...
    def in_task(self) -> bool: ...
    def folders(self) -> "list[Folder]": ...
    def answer(self, key: str) -> str | None: ...
    def resumed(self) -> str | None: ...
    def progress(
        self, done: float, total: float | None, message: str | None
    ) -> None: ...
    def log(self, level: Level, message: str) -> None: ...
    def resource_updated(self, uri: str) -> None: ...
    def list_changed(self, which: Listing) -> None: ...
    def get(self, key: str) -> "Entry | None": ...
    def scan(self, prefix: str, after: str | None, limit: int) -> "list[Entry]": ...
    def lock(self, name: str) -> None: ...
    def run(self, coroutine: Coroutine[Any, Any, Any]) -> Any: ...

    def commit(
        self, checks: Mapping[str, int | None], writes: Mapping[str, bytes | None]
    ) -> bool:
        """False if a check does not hold."""

    def send(self, request: "Request") -> "Callable[[], Response]":
        """Starts a request, and gives a function that waits for its response."""


@dataclass
class _Slot:
    host: Host | None = None


slot = _Slot()

READ_ONLY = "This call may only read the plugin's state."


def current() -> Host:
    if slot.host is None:
        raise RuntimeError(
            "There is no host here. A module's top level runs when the plugin is built, so do this"
            " inside a function. In a test, make a cubby_sdk.testing.Client first."
        )
    return slot.host
