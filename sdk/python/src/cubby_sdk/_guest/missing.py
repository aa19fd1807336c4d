"""Modules that libraries import whether or not they use them. They load, and raise when used."""

import errno
import sys
from collections.abc import Collection
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

_MODULES = frozenset(
    ["cryptography", "ctypes", "fcntl", "mmap", "resource", "termios", "watchfiles"]
)


class Unsupported(OSError):
    def __init__(self, what: str) -> None:
        super().__init__(errno.ENOTSUP, f"{what} is not supported in cubby's sandbox")


def member(kind: type[type], owner: str, name: str) -> type:
    if name.startswith("__"):
        raise AttributeError(name)
    return kind(name, (_Thing,), {"__module__": owner})


class _Name(type):
    """A class, a function or a constant: an import does not say which."""

    def __getattr__(cls, name: str) -> type:
        return member(_Name, f"{cls.__module__}.{cls.__name__}", name)

    def __call__(cls, *args: Any, **named: Any) -> Any:
        # Libraries make objects such as `SHA256()` as they load. A function would have to answer.
        if not cls.__name__.lstrip("_")[0].isupper():
            raise Unsupported(f"{cls.__module__}.{cls.__name__}")
        return super().__call__(*args, **named)


class _Thing(Exception):
    """An exception, so that an `except` clause can name it."""

    def __init__(self, *_: Any, **__: Any) -> None: ...

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise Unsupported(f"{type(self).__module__}.{type(self).__name__}")


class Finder:
    """Makes modules in which every name is an instance of `kind`."""

    def __init__(self, packages: Collection[str], kind: type[type]) -> None:
        self._packages, self._kind = packages, kind

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._packages:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True)

    def create_module(self, spec: ModuleSpec) -> None: ...

    def exec_module(self, module: ModuleType) -> None:
        members = vars(module)
        members["__getattr__"] = lambda name: members.setdefault(
            name, member(self._kind, module.__name__, name)
        )


def install() -> None:
    sys.meta_path.insert(0, Finder(_MODULES, _Name))
