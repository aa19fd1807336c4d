"""Says why a module that imports in plain Python does not inside a component."""

import re
import sys
from importlib import metadata
from pathlib import Path

from ._json import Object


def explain(failure: Object, mounts: list[Path]) -> str:
    """`failure` is from the guest's report, in which `mounts[1]` is `/1`, the project."""
    missing = failure["missing"]
    if not missing:
        return re.sub(
            r'"/(\d+)/', lambda it: f'"{mounts[int(it[1])]}/', failure["traceback"]
        )
    owners = metadata.packages_distributions()
    importers = (re.match(r"/(?:[2-9]|\d\d+)/(\w+)", file) for file in failure["files"])
    tops = [*(found[1] for found in importers if found), missing.partition(".")[0]]
    packages = [owners[top][0] for top in tops if top in owners]
    who = f"The dependency {packages[0]}" if packages else "The plugin"
    if missing.partition(".")[0] in sys.stdlib_module_names:
        return f"{who} needs `{missing}`, a standard module that Python lacks inside a plugin."
    for package in reversed(packages):
        if native := _native_file(package):
            through = "" if package == packages[0] else f" needs {package}, which"
            return (
                f"{who}{through} has a native extension ({native}), and that can't run in"
                " WebAssembly. Use a package in pure Python instead."
            )
    return f"{who} can't import `{missing}`. Is it among the dependencies in pyproject.toml?"


def _native_file(package: str) -> str | None:
    files = metadata.files(package) or ()
    return next(
        (file.name for file in files if file.suffix in (".so", ".pyd", ".dylib")), None
    )
