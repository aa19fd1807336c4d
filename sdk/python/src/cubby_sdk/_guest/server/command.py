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

_DEFAULTS = {
    # Many libraries work out a path in the home as they load, and there is no table of users.
    "HOME": "/nonexistent",
    # With its banner, FastMCP would ask PyPI for news at each start, and be refused.
    "FASTMCP_SHOW_SERVER_BANNER": "false",
    "FASTMCP_SHOW_CLI_BANNER": "false",
}


def set_up_process(script: str, arguments: list[str]) -> None:
    sys.argv[:] = [script, *arguments]
    # Without this, libraries take the session to be interactive.
    sys.modules["__main__"].__file__ = script
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)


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
