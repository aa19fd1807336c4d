"""Does during the build what libraries put off until the first request."""

import sys
from collections.abc import Iterator

# What a module imports only when it is used.
_LATER = {
    "anyio": ["anyio._backends._asyncio"],
    "httpx": ["httpcore", "encodings.idna"],
    "httpx2": ["httpcore2", "encodings.idna"],
    "urllib3": ["encodings.idna", "netrc"],
    "datetime": ["_strptime"],
}


def modules() -> Iterator[str]:
    for module, later in _LATER.items():
        if module in sys.modules:
            yield from later


def run() -> None:
    pass
