"""The servers to try, from the lists in `cases/`. README.md describes their fields."""

import hashlib
import re
import sys
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

LISTS = Path(__file__).parent / "cases"
RECIPES = Path(__file__).parents[2] / "recipes"


@dataclass
class Case:
    name: str
    source: str
    python: str = sys.executable
    constraints: list = field(default_factory=list)
    args: list = field(default_factory=list)
    settings: dict = field(default_factory=dict)
    net: list = field(default_factory=list)
    local_port: int | None = None
    calls: list = field(default_factory=list)
    made_up_calls: int = 30
    replies: dict = field(default_factory=dict)
    reply_headers: dict = field(default_factory=dict)
    skip: list = field(default_factory=list)
    varies: list = field(default_factory=list)
    ungranted: list = field(default_factory=list)

    def __post_init__(self):
        pinned = re.fullmatch(r"(npm|pypi):(.+)(?:@|==)(.+)", self.source)
        assert pinned, f"{self.source} names no version."
        self.registry, self.package, self.version = pinned.groups()

    @cached_property
    def recipe(self):
        """Empty if there is none."""
        file = RECIPES / f"{self.name}.toml"
        return tomllib.loads(file.read_text()) if file.exists() else {}

    @property
    def keys(self):
        """A dummy value for the variable of each key that the recipe asks for."""
        return {key["variable"]: dummy(key) for key in self.recipe.get("keys", [])}

    @property
    def hidden_keys(self):
        """Those for which the server gets a placeholder."""
        keys = [key for key in self.recipe.get("keys", []) if "visible" not in key]
        return {key["variable"]: self.keys[key["variable"]] for key in keys}


def dummy(key):
    digest = hashlib.sha256(key["variable"].encode()).hexdigest()
    return f"{key.get('prefix', '')}dummy{digest[:27]}"


def load(list_name, *only):
    """By name: all cases of a list, or only those named."""
    tables = tomllib.loads((LISTS / f"{list_name}.toml").read_text())
    return {name: Case(name, **tables[name]) for name in only or tables}
