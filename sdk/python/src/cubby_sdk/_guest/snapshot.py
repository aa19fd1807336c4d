"""Readies a plugin's memory, which componentize-py saves as the start of every call."""

import importlib
import linecache
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from .. import _host
from .._json import Object
from .._plugin import plugin_of
from . import effects, files, imports, layer, serve
from .host import Cubby

_PROJECT = "/1/"
_CODE = (
    ".py",
    ".pyc",
    ".pyi",
    ".so",
    ".pyd",
    ".dylib",
    ".dll",
    ".c",
    ".h",
    ".pyx",
    ".typed",
)


def prepare(settings: Object) -> dict[str, type]:
    """Imports the plugin and gives its exports."""
    sys.dont_write_bytecode = True
    with layer.building() as report:
        with effects.recording():
            module = importlib.import_module(settings["module"])
            with warnings.catch_warnings(action="ignore"):
                for name in settings["include"]:
                    imports.include(name)
                failures = imports.follow()
        report["environment"] = [
            variable
            for package, record in effects.records.items()
            if _file_of(package).startswith(_PROJECT)
            for variable in record.variables
        ]
        report["lazy"] = [
            {"file": file, "module": name, **layer.describe(error)}
            for (file, name), error in failures.items()
            if file.startswith(_PROJECT)
        ]
        _keep_sources()
        _keep_data(settings["data"])
        imports.close()
        _host.slot.host = Cubby()
        return serve.interfaces(plugin_of(module), settings["version"], effects.reseed)


def _file_of(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or ""


def _keep_data(patterns: list[str]) -> None:
    """The project's own folders may hold keys, so their files are taken only if they are named."""
    chosen = (it for pattern in patterns for it in Path(_PROJECT).glob(pattern))
    files.embed([*_data_of_dependencies(), *(str(it) for it in chosen if it.is_file())])
    files.advice[_PROJECT] = (
        "was not built into this plugin."
        " Name it in `data` under [tool.cubby] in pyproject.toml."
    )


def _data_of_dependencies() -> Iterator[str]:
    """The files, other than code and hidden ones, of each imported package."""

    def skipped(path: str) -> bool:
        return "/." in path or path.endswith((*_CODE, "/__pycache__"))

    for name in list(sys.modules):
        if "." in name or name in sys.stdlib_module_names or name == "cubby_sdk":
            continue
        file = _file_of(name)
        if file.endswith("/__init__.py") and not file.startswith(_PROJECT):
            yield from files.below(file.rpartition("/")[0], skipped)


def _keep_sources() -> None:
    """Lets a traceback quote the project's lines, and keeps it from looking for other files."""
    linecache.clearcache()
    for file in map(_file_of, list(sys.modules)):
        if file.startswith(_PROJECT):
            # With no date, an entry is never checked against its file.
            linecache.cache[file] = (0, None, linecache.getlines(file), file)
    vars(linecache)["updatecache"] = lambda *_: []
