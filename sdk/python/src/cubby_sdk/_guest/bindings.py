"""The generated modules, which exist only while a component is built."""

# mypy: disable-error-code="import-not-found"

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import context, outgoing_handler, state, streams
from wit_world.imports import cubby_plugin_types as types
from wit_world.imports import wasi_http_types as http

__all__ = [
    "Err",
    "context",
    "exports",
    "http",
    "outgoing_handler",
    "state",
    "streams",
    "types",
]
