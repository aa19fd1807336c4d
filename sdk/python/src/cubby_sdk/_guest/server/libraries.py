"""Finds the libraries that a server imports, from its code and without running that."""

import os
import sys
from collections.abc import Collection, Iterator
from importlib.machinery import SourceFileLoader

from .. import imports

SITE = "/1"


def is_installed(module: str) -> bool:
    spec = getattr(sys.modules[module], "__spec__", None)
    return bool(spec and str(spec.origin).startswith(f"{SITE}/"))


def of(entry: str, own: Collection[str]) -> list[str]:
    """The modules outside the packages `own` that are imported by any module that `entry` leads to."""
    found: dict[str, None] = {}

    def visit(name: str) -> None:
        if name in found:
            return
        found[name] = None
        if name.partition(".")[0] in own:
            for imported in _imported_by(name):
                visit(imported)

    visit(entry)
    return [name for name in found if name.partition(".")[0] not in own]


def _imported_by(module: str) -> Iterator[str]:
    parent = module.rpartition(".")[0]
    if parent:
        yield parent
    stem = f"{SITE}/{module.replace('.', '/')}"
    for file, package in ((f"{stem}/__init__.py", module), (f"{stem}.py", parent)):
        if not os.path.isfile(file):
            continue
        try:
            # This also writes the bytecode, which a live import then need not compile.
            code = SourceFileLoader(module, file).get_code(module)
        except SyntaxError:
            return
        for name, members in imports.named_in(code, package) if code else ():
            yield name
            yield from (f"{name}.{it}" for it in members if it != "*")
        return
