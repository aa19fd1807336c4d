"""Packages that were imported during the build, and wait in memory for the server to import them.

Each is handed over only if what it read from outside is still the same at that moment. A server
may well set a variable first. If anything differs, the rest are imported afresh from their files.
"""

import copy
import sys
from collections import defaultdict
from collections.abc import Iterable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .. import effects
from .checkpoint import forget_handlers


def with_imports(packages: Iterable[str]) -> set[str]:
    """These packages, and all that they import in turn."""
    found, left = set(), list(packages)
    while left:
        if (package := left.pop()) not in found:
            found.add(package)
            left += effects.records[package].imports
    return found


class Preloaded:
    def __init__(self, packages: set[str]) -> None:
        """Takes the packages out of `sys.modules`."""
        self._waiting: dict[str, dict[str, ModuleType]] = defaultdict(dict)
        for name in list(sys.modules):
            if (package := name.partition(".")[0]) in packages:
                self._waiting[package][name] = sys.modules.pop(name)
        self._needs = {it: with_imports([it]) & packages for it in self._waiting}
        self._is_untouched = True
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: object) -> Any:
        if name not in self._waiting:
            return None
        needed = self._needs[name] & self._waiting.keys()
        if not all(effects.records[it].holds() for it in needed):
            self.discard()
            return None
        if name not in self._waiting[name]:
            # Its import failed, but other packages may use the parts of it that had loaded.
            sys.modules.update(self._waiting.pop(name))
            return None
        spec: Any = copy.copy(self._waiting[name][name].__spec__)
        spec.loader = self
        return spec

    def create_module(self, spec: ModuleSpec) -> None: ...

    def exec_module(self, module: ModuleType) -> None:
        """An import gives whatever is in `sys.modules` after this."""
        self._is_untouched = False
        for package in self._needs[module.__name__]:
            sys.modules.update(self._waiting.pop(package, {}))

    def discard(self) -> None:
        self._waiting.clear()
        if self._is_untouched:
            forget_handlers()
