"""Imports now what would be imported later. A component has no files to import from."""

import dis
import gc
import importlib
import importlib.machinery
import importlib.util
import pkgutil
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType

# C code imports these, so no bytecode names them.
_IMPORTED_FROM_C = ("_pylong", "_strptime", "copyreg", "unicodedata")
# Reached from the standard library's debugging aids and command lines: large, and of no use here.
_TOOLS = frozenset(
    [
        "__main__",
        "_pyrepl",
        "argparse",
        "doctest",
        "idlelib",
        "multiprocessing",
        "pdb",
        "pydoc",
        "pydoc_data",
        "site",
        "test",
        "tkinter",
        "turtle",
        "unittest",
        "webbrowser",
    ]
)


def include(name: str) -> None:
    """Imports a module, and those of its submodules that can work here."""
    module = importlib.import_module(name)
    for found in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
        if not found.name.endswith(".__main__") and _try(found.name) is None:
            include(found.name)


def follow() -> dict[tuple[str, str], BaseException]:
    """Runs the imports inside functions. Gives those that failed, by file and module."""
    include("encodings")
    # `zoneinfo` imports a module of it for each region.
    if "tzdata" in sys.modules:
        include("tzdata")
    for name in _IMPORTED_FROM_C:
        _try(name)
    failures = {}
    seen: set[CodeType] = set()
    while functions := [
        it
        for it in gc.get_objects()
        if type(it) is FunctionType and it.__code__ not in seen
    ]:
        for function in functions:
            code = function.__code__
            seen.add(code)
            package = function.__globals__.get("__package__") or ""
            owner = str(function.__globals__.get("__name__")).partition(".")[0]
            for name, members in named_in(code, package):
                if (
                    owner in sys.stdlib_module_names
                    and name.partition(".")[0] in _TOOLS
                ):
                    continue
                if error := _try(name, members):
                    failures[code.co_filename, name] = error
    return failures


def close() -> None:
    """Has any later import fail with advice, and not look for files that the host would refuse."""
    sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = _Absent()


class _Absent:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        # `importlib.util.find_spec` only asks whether a module exists.
        if sys._getframe(2).f_code.co_name == "find_spec":
            return
        raise ModuleNotFoundError(
            f"No module named {name!r} was built into this plugin. Import it at the top of a file,"
            " or name it in `include` under [tool.cubby] in pyproject.toml.",
            name=name,
        )


def _try(name: str, members: tuple[str, ...] = ()) -> BaseException | None:
    try:
        __import__(name, fromlist=members)
    except (Exception, SystemExit) as error:
        return error
    return None


def named_in(code: CodeType, package: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each module that the code or a function in it imports, and the members that it takes."""
    if dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        steps = [it for it in dis.get_instructions(code) if it.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME" and level.argval <= len(package.split(".")):
                name = "." * level.argval + step.argval
                if package or not level.argval:
                    yield (
                        importlib.util.resolve_name(name, package),
                        members.argval or (),
                    )
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from named_in(constant, package)
