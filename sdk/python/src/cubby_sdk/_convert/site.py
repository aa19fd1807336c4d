"""Readies the installed files for a build, in which componentize-py mounts them."""

import os
import re
import shutil
from pathlib import Path

from .._build import native
from .job import Job, progress

# The start of the error that a native module's stand-in raises.
NATIVE = "cubby has no build for WebAssembly of the native module"
# Servers import these for a tool or two. Any other native library is likely to be a server's point.
_AUXILIARY = {"PIL", "matplotlib", "numpy", "pandas", "scipy", "statsmodels"}
# With this variable, a recipe or a person names further libraries that a server can do without.
WITHOUT = "CUBBY_PYTHON_WITHOUT"
# Where an import is in a function or a `try`, its `ImportError` serves better than a stand-in.
_AT_TOP_LEVEL = re.compile(r"^(?:import|from) (\w+)", re.MULTILINE)


def do_without(job: Job, sources: list[str]) -> list[str]:
    """Names the libraries that are to get stand-ins, and empties their folders."""
    imported = {name for text in sources for name in _AT_TOP_LEVEL.findall(text)}
    named = re.findall(r"\w+", job.env.get(WITHOUT) or "")
    folders = [job.site / it for it in sorted({*named, *(imported & _AUXILIARY)})]
    folders = [it for it in folders if it.is_dir() and not it.is_symlink()]
    for folder in folders:
        shutil.rmtree(folder)
        folder.mkdir()
    return [it.name for it in folders]


def prepare(site: Path) -> None:
    """Runs before each build, since code in the last one could write here."""
    for folder, folders, files in os.walk(site):
        for path in (Path(folder, name) for name in (*folders, *files)):
            # componentize-py, outside its sandbox, follows links and obeys this file.
            if path.is_symlink() or path.name == "componentize-py.toml":
                path.unlink()
            elif ".so" in path.suffixes and path.is_file():
                path.unlink()
                if not path.name.endswith(native.SUFFIX):
                    _stand_in(path, site)
    for module in native.MODULES:
        if (package := site / module.package).is_dir():
            shutil.copy(native.find(module, progress), package)


def _stand_in(library: Path, site: Path) -> None:
    """Most libraries fall back on pure Python at an `ImportError`. For others, it says why."""
    source = library.with_name(library.name.partition(".")[0] + ".py")
    if not os.path.lexists(source):
        name = ".".join(source.relative_to(site).with_suffix("").parts)
        source.write_text(f"raise ImportError({f'{NATIVE} {name}'!r}, name={name!r})\n")
