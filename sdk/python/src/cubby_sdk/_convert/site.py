"""Readies the installed files for a build, in which componentize-py mounts them."""

import os
import shutil
from pathlib import Path

from .._build import native
from .job import progress

# The start of the error that a native module's stand-in raises.
NATIVE = "cubby has no build for WebAssembly of the native module"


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
