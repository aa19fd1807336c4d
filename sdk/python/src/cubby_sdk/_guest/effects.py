"""Records how imports depend on the world outside, which a snapshot would freeze.

A variable that is read, or a file that is looked for, is an assumption: it can be checked later.
Anything else, such as a random key or the time, is an effect, and can't.
"""

import builtins
import datetime
import errno
import functools
import gc
import importlib
import os
import random
import socket
import sqlite3
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from types import FrameType, ModuleType
from typing import Any

_CLOCKS = (
    "time time_ns monotonic monotonic_ns perf_counter perf_counter_ns clock_gettime"
)
# These read the clock when they are given fewer arguments than this.
_CONVERTERS = {"asctime": 1, "ctime": 1, "gmtime": 1, "localtime": 1, "strftime": 2}
_FILE_CHANGES = (
    "chdir link mkdir open remove rename replace rmdir symlink truncate unlink"
)
_CLOCK, _RANDOM, _NETWORK = (
    "reads the clock",
    "draws random numbers",
    "uses the network",
)
# By the module that has them.
_HARMLESS = {
    # It only dates the log.
    _CLOCK: ("logging.", "loguru."),
    # They start ids that need only differ within the process.
    _RANDOM: ("opentelemetry.context.", "rich.style."),
    # It tests for IPv6, for connections that the host makes instead.
    _NETWORK: ("urllib3.util.connection.",),
}


@dataclass
class Record:
    """What the modules of one top-level package did while they were imported."""

    imports: set[str] = field(default_factory=set)
    variables: dict[str, str | None] = field(default_factory=dict)
    # The names of the variables that it listed, by their prefix.
    listed: dict[str, set[str]] = field(default_factory=dict)
    absent_files: set[str] = field(default_factory=set)
    effects: list[str] = field(default_factory=list)

    def holds(self) -> bool:
        """Whether the same import would see the same now."""
        return (
            all(os.environ.get(name) == it for name, it in self.variables.items())
            and all(_named(os.environ, key) == it for key, it in self.listed.items())
            and not any(map(os.path.lexists, self.absent_files))
        )


records: dict[str, Record] = defaultdict(Record)
_unseeded: set[random.Random] = set()
_is_recording = False
_prefix = ""


def _named(variables: Iterable[str], prefix: str) -> set[str]:
    return {name for name in variables if name.lower().startswith(prefix.lower())}


@contextmanager
def only_variables(prefix: str) -> Iterator[None]:
    """For code that reads all variables, and is known to use only those with this prefix."""
    global _prefix
    _prefix = prefix
    try:
        yield
    finally:
        _prefix = ""


def _importing(unless_in: tuple[str, ...] = ()) -> Record | None:
    """The record of the module that is being imported, unless that is a standard one."""
    frame: FrameType | None = sys._getframe(1) if _is_recording else None
    while frame:
        code, names = frame.f_code, frame.f_globals
        if unless_in and f"{names.get('__name__')}.".startswith(unless_in):
            break
        # Code that is given to `exec` has this name too, but no file of its module's.
        if code.co_name == "<module>" and code.co_filename == names.get("__file__"):
            package = str(names.get("__name__")).partition(".")[0]
            is_ours = package in ("cubby_sdk", "_cubby_entry")
            return (
                None
                if is_ours or package in sys.stdlib_module_names
                else records[package]
            )
        frame = frame.f_back
    return None


def note(effect: str) -> None:
    record = _importing(unless_in=_HARMLESS.get(effect, ()))
    if record and effect not in record.effects:
        record.effects.append(effect)


def is_passing(effect: str) -> bool:
    """Whether it makes no key, id or handle, which could outlast the modules that had it."""
    return effect.startswith(("fails", "looks at ", "reads ", "sets a variable"))


def looked_for(path: str) -> None:
    """No file of the user's exists during a build."""
    if record := _importing():
        record.absent_files.add(path)


def refuse_network(*_: object, **__: object) -> None:
    """During a build, WASI would trap, or libc would keep a handle that does not outlast it."""
    if _is_recording:
        note(_NETWORK)
        raise ConnectionError(errno.ENETDOWN, "There is no network during a build")


def reseed() -> None:
    """componentize-py does this only for the `random` module's own generator."""
    for generator in _unseeded:
        generator.seed()


@contextmanager
def recording() -> Iterator[None]:
    global _is_recording
    with ExitStack() as undo:
        watch = functools.partial(_watch, undo)
        for install in (_imports, _variables, _randomness, _clocks, _input_and_output):
            install(watch)
        _is_recording = True
        try:
            yield
        finally:
            _is_recording = False


_Watch = Callable[[Any, str, Callable[..., object]], None]


def _watch(undo: ExitStack, owner: Any, names: str, see: Callable[..., object]) -> None:
    """Has `see` called with the arguments of each call to these functions."""

    def watched(real: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **named: Any) -> Any:
            # A module may keep this function for good.
            if _is_recording:
                see(*args, **named)
            return real(*args, **named)

        # As the function in C was, it must not become a method of a class that keeps it.
        return staticmethod(call) if isinstance(owner, ModuleType) else call

    for name in names.split():
        real = getattr(owner, name)
        undo.callback(setattr, owner, name, real)
        setattr(owner, name, watched(real))


def _effect(words: str) -> Callable[..., None]:
    return lambda *_, **__: note(words)


def _imports(watch: _Watch) -> None:
    def by_name(name: str, package: object = None, level: int = 0) -> None:
        if not level and (record := _importing()):
            record.imports.add(name.partition(".")[0])

    def by_statement(name: str, *args: Any, level: int = 0, **_: Any) -> None:
        by_name(name, None, args[3] if len(args) > 3 else level)

    watch(builtins, "__import__", by_statement)
    watch(vars(importlib)["_bootstrap"], "_gcd_import", by_name)


def _variables(watch: _Watch) -> None:
    values = dict(os.environ)

    def read(_: object, name: str) -> None:
        if _named([name], _prefix) and (record := _importing()):
            record.variables[name] = values.get(name)

    def listed(_: object) -> None:
        if record := _importing():
            record.listed[_prefix] = _named(values, _prefix)

    environ = type(os.environ)
    watch(environ, "__getitem__", read)
    watch(environ, "__iter__ __len__", listed)
    watch(environ, "__setitem__ __delitem__", _effect("sets a variable"))


def _randomness(watch: _Watch) -> None:
    drawn = _effect(_RANDOM)

    def seeded(generator: random.Random, a: object = None, version: int = 2) -> None:
        (_unseeded.add if a is None else _unseeded.discard)(generator)

    def draws(generator: random.Random, *_: object) -> None:
        if generator in _unseeded or generator is vars(random)["_inst"]:
            drawn()

    watch(os, "urandom", drawn)
    watch(random, "_urandom getrandbits random seed", drawn)
    watch(random.Random, "seed", seeded)
    watch(random.Random, "getrandbits random", draws)


def _clocks(watch: _Watch) -> None:
    read = _effect(_CLOCK)

    def converts(needed: int) -> Callable[..., object]:
        return lambda *args: read() if len(args) < needed or args[-1] is None else None

    watch(time, _CLOCKS, read)
    for name, needed in _CONVERTERS.items():
        watch(time, name, converts(needed))
    watch(_ClassMethods(datetime.datetime), "now utcnow", read)
    watch(_ClassMethods(datetime.date), "today", read)


class _ClassMethods:
    """Lets the class methods of a type in C be replaced, as if they took the class first."""

    def __init__(self, kind: type) -> None:
        (members,) = gc.get_referents(vars(kind))
        vars(self).update(members=members, first=dict(members))

    def __getattr__(self, name: str) -> Any:
        return self.members[name]

    def __setattr__(self, name: str, value: Any) -> None:
        is_first = value is self.first[name]
        self.members[name] = value if is_first else classmethod(value)
        vars(sys)["_clear_internal_caches"]()


def _input_and_output(watch: _Watch) -> None:
    watch(os, _FILE_CHANGES, _effect("writes a file"))
    watch(sqlite3, "connect", _effect("opens a database"))
    watch(sqlite3.dbapi2, "connect", _effect("opens a database"))
    watch(socket, "getaddrinfo gethostbyaddr gethostbyname getnameinfo", refuse_network)
    watch(socket.socket, "__init__", refuse_network)
    watch(subprocess.Popen, "__init__", _effect("starts another program"))
