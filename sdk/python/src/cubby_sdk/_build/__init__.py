"""What the plugin builder and the converter of servers share. It runs outside the sandbox."""

import os
from pathlib import Path


class BuildError(Exception):
    """A message for the person who builds: the cause, and the next step."""


def cache() -> Path:
    """Where tools and native modules are kept between builds."""
    if chosen := os.environ.get("CUBBY_PYTHON_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cubby-sdk")
