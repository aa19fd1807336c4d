"""What libraries import only at the first request. A live import would have to compile it."""

import pkgutil
import sys
from collections.abc import Iterator

_RESOURCES = ["importlib.readers", "importlib.resources._adapters", "pathlib.types"]
_HTTP = ["encodings.idna", "encodings.ascii", "encodings.latin_1", "netrc"]
# By the module that wants them. A name that ends in a dot stands for each module in that package.
_LATER = {
    "anyio": [
        "anyio._backends._asyncio",
        "anyio._core.",
        "anyio.abc.",
        "anyio.to_thread",
    ],
    "fastmcp": [
        *("fastmcp.server.context", "fastmcp.server.sessions", "fastmcp.utilities.cli"),
        *(
            "fastmcp.server.middleware.dereference",
            "fastmcp.server.providers.prefab_payload",
        ),
        *(
            "fastmcp.server.providers.prefab_synthesis",
            "fastmcp.utilities.tasks",
            "griffe",
        ),
        *(
            "key_value.aio.adapters.pydantic",
            "key_value.aio.stores.memory",
            "jsonschema",
        ),
    ],
    "httpx": ["httpcore", *_HTTP],
    "httpx2": ["httpcore2", *_HTTP],
    "rich.logging": ["rich._emoji_codes", "rich.containers", "rich.table"],
    "urllib3": _HTTP,
    "zoneinfo": ["tzdata.zoneinfo", "_strptime", *_RESOURCES],
}


def modules() -> Iterator[str]:
    """Import each before asking for the next."""
    for user, later in _LATER.items():
        for name in later if user in sys.modules else ():
            yield name.rstrip(".")
            if name.endswith("."):
                path = getattr(sys.modules.get(name[:-1]), "__path__", [])
                yield from (it.name for it in pkgutil.iter_modules(path, name))
