"""Imports a server during the build, as far as that is sound, and gives the command that runs it."""

import copy
import importlib
import os
import sys
import warnings
from contextlib import suppress
from itertools import chain

from ..._json import Object
from .. import effects, files, layer
from . import absent, libraries, stdio, warm_up
from .checkpoint import Checkpoint
from .command import Command, set_up_process
from .preloaded import Preloaded, with_imports

# A native module can be loaded only once, and only during the build.
_NATIVE = ("pydantic_core", "rpds")
_UNUSED_STANDARD = (
    *("__pycache__", "_pyrepl", "config-3.14-wasm32-wasi", "curses", "ensurepip"),
    *("idlelib", "pydoc_data", "tkinter", "turtle.py", "turtledemo", "venv"),
)


def prepare(settings: Object) -> dict[str, object]:
    """The report names the packages that turn out to need a live import.

    If what they did can't be taken back, this fails, and the converter builds again with those as
    `live`.
    """
    with layer.building() as report:
        stdio.install()
        absent.install(settings["absent"])
        env: dict[str, str | None] = settings["env"]
        os.environ.clear()
        os.environ.update({name: value or "" for name, value in env.items()})
        set_up_process(settings["script"], settings["args"])
        _import_what_is_sound(settings, report)
        files.embed(
            [
                *files.below("/python", lambda it: it.endswith(_UNUSED_STANDARD)),
                *files.below(libraries.SITE, lambda it: it.endswith(".so")),
            ]
        )
        sys.dont_write_bytecode = True
        packages = {
            it.partition(".")[0] for it in sys.modules if libraries.is_installed(it)
        }
        command = Command(settings, Preloaded(packages - with_imports(_NATIVE)))
        # componentize-py appends the live arguments.
        sys.argv.clear()
    return {"Run": lambda: command}


def _import_what_is_sound(settings: Object, report: Object) -> None:
    wanted = libraries.of(settings["module"], settings["own"])
    with effects.recording():
        for name in _NATIVE:
            _try(name)
    checkpoint, first_records = Checkpoint(), copy.deepcopy(effects.records)
    live: dict[str, list[str]] = {}
    report["live"] = live
    for is_last in (False, True):
        with effects.recording():
            _import(settings, wanted, {*settings["live"], *live}, report)
        if not (unsound := _unsound(settings["env"], settings["args"])):
            return
        live.update(unsound)
        is_lasting = not all(map(effects.is_passing, chain(*unsound.values())))
        if is_last or is_lasting or not checkpoint.restore(unsound):
            raise SystemExit
        effects.records = copy.deepcopy(first_records)


def _import(
    settings: Object, wanted: list[str], live: set[str], report: Object
) -> None:
    entry = settings["module"]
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
