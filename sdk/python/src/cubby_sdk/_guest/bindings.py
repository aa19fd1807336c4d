"""The modules generated from cubby's contract, which exist only while a plugin is built."""

# mypy: disable-error-code="import-not-found"

from wit_world import exports
from wit_world.imports import context, state, types

from .wasi import Err

__all__ = ["Err", "context", "exports", "state", "types"]
