"""`wasi:cli/run`: starts the server as its console script would."""

import asyncio
import atexit
import os
import pkgutil
import runpy
import sys
import traceback
from contextlib import suppress

from ..._json import Object
from .. import effects, unsupported
from ..wasi import Err
from . import stdio
from .preloaded import Preloaded


def set_up_process(script: str, arguments: list[str]) -> None:
    sys.argv[:] = [script, *arguments]
    # There is no table of users either, and many libraries work out a path in the home as they load.
    os.environ.setdefault("HOME", "/nonexistent")


class Command:
    def __init__(self, settings: Object, preloaded: Preloaded) -> None:
        self._settings, self._preloaded = settings, preloaded

    def run(self) -> None:
        stdio.go_live()
        effects.reseed()
        set_up_process(self._settings["script"], sys.argv[1:])
        if sys.argv[1:] != self._settings["args"]:
            self._preloaded.discard()
        status = self._main()
        if not isinstance(status, int | None):
            print(status, file=sys.stderr)
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        if status not in (None, 0):
            raise Err(None)

    def _main(self) -> object:
        """Gives what `sys.exit` would be given."""
        module, function = self._settings["module"], self._settings["function"]
        # Before Python 3.14 there always was one, and many servers were written for that.
        asyncio.set_event_loop(asyncio.new_event_loop())
        try:
            unsupported.require_utc()
            if function:
                return pkgutil.resolve_name(f"{module}:{function}")()
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        except SystemExit as end:
            return end.code
        except BaseException:
            return traceback.format_exc()
        return None
