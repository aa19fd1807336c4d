"""Takes imports back, which saves a second build: most of a build is the compiling of CPython."""

import atexit
import gc
import logging
import os
import sys
import typing
import weakref
from collections.abc import Collection, Iterator
from types import FunctionType

from . import libraries


class Checkpoint:
    def __init__(self) -> None:
        self._modules, self._variables = set(sys.modules), dict(os.environ)
        lists = (sys.argv, sys.meta_path, sys.path, sys.path_hooks)
        self._lists: list[tuple[typing.Any, object]] = [(it, it[:]) for it in lists]

    def restore(self, unwanted: Collection[str]) -> bool:
        """Forgets the libraries imported since. Fails if one of `unwanted` patched what stays."""
        packages = {
            it.partition(".")[0] for it in sys.modules if libraries.is_installed(it)
        }
        packages -= {it.partition(".")[0] for it in self._modules}
        for name in list(sys.modules):
            if name.partition(".")[0] in packages:
                del sys.modules[name]
        for current, before in self._lists:
            current[:] = before
        sys.path_importer_cache.clear()
        os.environ.clear()
        os.environ.update(self._variables)
        forget_handlers()
        for clear_cache in vars(typing)["_cleanups"]:
            clear_cache()
        gc.collect()
        return not any(_package_of(it) in unwanted for it in _members())


def forget_handlers() -> None:
    """The standard library stays, and after a second import would call each of them twice."""
    for logger in (logging.root, *logging.root.manager.loggerDict.values()):
        if isinstance(logger, logging.Logger):
            logger.handlers.clear()
    atexit._clear()
    atexit.register(logging.shutdown)
    finalize: typing.Any = weakref.finalize
    finalize._registry.clear()
    finalize._registered_with_atexit = False


def _members() -> Iterator[object]:
    """Those of every module, and of its classes."""
    for module in list(sys.modules.values()):
        for member in getattr(module, "__dict__", {}).values():
            yield member
            if isinstance(member, type):
                yield from vars(member).values()


def _package_of(value: object) -> str:
    # `functools.wraps` gives a function the `__module__` of the one that it replaces.
    if isinstance(value, FunctionType):
        module = value.__globals__.get("__name__")
    else:
        module = (value if isinstance(value, type) else type(value)).__module__
    return str(module).partition(".")[0]
