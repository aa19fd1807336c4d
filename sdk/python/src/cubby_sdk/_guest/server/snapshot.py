"""Imports a server during the build, as far as that is sound, and gives the command that runs it."""

import importlib
import os
import sys
import warnings
from contextlib import suppress

from ..._json import Object
from .. import effects, files, layer
from . import libraries, stdio, warm_up
from .command import Command, set_up_process
from .preloaded import Preloaded, with_imports

# A native module can be loaded only once, and only during the build.
_NATIVE = ("pydantic_core", "rpds")
_UNUSED_STANDARD = (
    *("__pycache__", "_pyrepl", "config-3.14-wasm32-wasi", "curses", "ensurepip"),
    *("idlelib", "pydoc_data", "tkinter", "turtle.py", "turtledemo", "venv"),
)


def prepare(settings: Object) -> dict[str, object]:
    """If a package turns out to need a live import, this fails, and its report names all such.

    The converter then builds again with those as `live`, so nothing that they did is kept.
    """
    with layer.building() as report:
        stdio.install()
        env: dict[str, str | None] = settings["env"]
        os.environ.clear()
        os.environ.update({name: value or "" for name, value in env.items()})
        set_up_process(settings["script"], settings["args"])
        with effects.recording():
            _import(settings, report)
        if live := _unsound(env, settings["args"]):
            report["live"] = live
            raise SystemExit
        files.embed(
            [
                *files.below("/python", lambda it: it.endswith(_UNUSED_STANDARD)),
                *files.below(libraries.SITE, lambda it: it.endswith(".so")),
            ]
        )
        sys.dont_write_bytecode = True
        packages = {it.partition(".")[0] for it in sys.modules if _is_installed(it)}
        command = Command(settings, Preloaded(packages - with_imports(_NATIVE)))
        # componentize-py appends the live arguments.
        sys.argv.clear()
    return {"Run": lambda: command}


def _import(settings: Object, report: Object) -> None:
    entry, own, live = settings["module"], settings["own"], settings["live"]
    wanted = libraries.of(entry, own)
    for name in _NATIVE:
        _try(name)
    if settings["function"] and entry.partition(".")[0] not in live:
        try:
            importlib.import_module(entry)
        except BaseException as error:
            report["entry"] = layer.describe(error)
            effects.records[entry.partition(".")[0]].effects.append("fails")
    report["lazy"] = []
    with warnings.catch_warnings(action="ignore"):
        for name in wanted:
            if name.partition(".")[0] not in live and (cause := _try(name)):
                report["lazy"].append({"module": name, **layer.describe(cause)})
        for name in warm_up.modules():
            if name.partition(".")[0] not in live:
                _try(name)


def _try(name: str) -> BaseException | None:
    """Imports a module, or a member of one."""
    parent, _, member = name.rpartition(".")
    try:
        if parent in sys.modules:
            # A lazy package imports more when it is asked for a member.
            with suppress(AttributeError):
                getattr(sys.modules[parent], member)
                return None
        importlib.import_module(name)
    except BaseException as error:
        return error
    return None


def _is_installed(module: str) -> bool:
    spec = getattr(sys.modules[module], "__spec__", None)
    return bool(spec and str(spec.origin).startswith(f"{libraries.SITE}/"))


def _unsound(env: dict[str, str | None], args: list[str]) -> dict[str, list[str]]:
    """The packages whose import has to run live, each with its own effects."""
    unknown = {name for name, value in env.items() if value is None}
    # These are likely to exist at run time, and then nothing of the snapshot could be used.
    given = (it.rpartition("=")[2] for it in [*args, *env.values()] if it)
    paths = tuple(it for it in given if it.startswith("/"))
    for record in effects.records.values():
        record.effects += [f"reads {it}" for it in unknown & record.variables.keys()]
        record.effects += [
            f"looks at {it}"
            for it in record.absent_files
            if it in ("/", ".") or it.startswith(paths)
        ]
    causes = {name for name, record in effects.records.items() if record.effects}
    return {
        package: record.effects
        for package, record in list(effects.records.items())
        if with_imports([package]) & causes
    }
