"""Adapts a library to the sandbox, just after it is imported."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from . import aiohttp, anyio, http_client, httpcore, mcp, pydantic_settings

_PATCHES: dict[str, Callable[[Any], None]] = {
    "aiohttp.connector": aiohttp.patch,
    "anyio._backends._asyncio": anyio.patch,
    "httpcore": httpcore.patch,
    "httpcore2": httpcore.patch,
    "mcp.server.request_state": mcp.patch,
    "pydantic_settings.sources.providers.env": pydantic_settings.patch,
    "requests.utils": http_client.patch_requests,
    "urllib.request": http_client.patch_urllib,
    "urllib3.connection": http_client.patch,
}


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _PATCHES[module.__name__](module)


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _PATCHES else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


def install() -> None:
    http_client.patch(sys.modules["http.client"])
    sys.meta_path.insert(0, _Finder())
