"""The cases of `bench/run commands`."""

import json
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from growth import Trial
from serving import Home


def command(
    home: Home,
    words: list[str | Path],
    check: Callable[[str], object],
    prepare: Callable[[], object] = lambda: None,
) -> Trial:
    """The command must succeed, and `check` gets what it printed."""
    return Trial(lambda: home.cubby(*words), check, prepare)


def data(home: Home, *words: str) -> Any:
    return json.loads(home.cubby(*words, "--json"))


def tables(home: Home) -> Any:
    """The plugins' tables in cubby.toml."""
    return tomllib.loads((home.folder / "cubby.toml").read_text()).get("plugins", {})


def undo_edits(home: Home) -> Callable[[], None]:
    """What puts cubby.toml back as it is now."""
    text = (home.folder / "cubby.toml").read_text()
    return lambda: home.write_config(text)
