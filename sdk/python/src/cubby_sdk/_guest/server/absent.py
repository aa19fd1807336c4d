"""Stands in for libraries that can't load, which a server imports but needs only in some tools."""

import sys
from collections.abc import Collection
from typing import Any, NoReturn

from ..missing import Finder, member


class _Absent(type):
    """Any name in such a library. It can be in a type hint or an `except` clause, and no more."""

    def __getattr__(cls, name: str) -> type:
        return member(_Absent, f"{cls.__module__}.{cls.__name__}", name)

    def _refuse(cls, *_: Any, **__: Any) -> NoReturn:
        # Not an `OSError`, which callers take to mean that a file is damaged.
        package = cls.__module__.partition(".")[0]
        raise ImportError(
            f"cubby has no build for WebAssembly of the native module {package},"
            f" so {cls.__module__}.{cls.__name__} can't be used",
            name=package,
        )

    __call__ = __float__ = __index__ = __str__ = _refuse


def install(packages: Collection[str]) -> None:
    sys.meta_path.insert(0, Finder(packages, _Absent))
