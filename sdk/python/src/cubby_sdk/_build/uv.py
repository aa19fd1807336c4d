"""Resolves and installs packages with uv: the user's own, or else one that their pip fetches.

pip can't do this itself. It reads a dependency's markers for the Python that runs it, not the
guest's, and it builds a dependency on a URL even when it is told to take only wheels.
"""

import ast
import functools
import os
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

from .._json import Object
from . import BuildError, cache
from .tools import ToolFailed, kept, run

GUEST_PYTHON = "3.14"
_FALLBACK = "uv==0.14.0"
# Packages with optional native parts have no wheels for WASI, so those for Linux are taken, less
# these parts. The platform is the same on every machine, and so is a lock.
_FOR_GUEST = (
    f"--python-version={GUEST_PYTHON}",
    "--python-platform=x86_64-manylinux_2_34",
    "--only-binary=:all:",
)
_COMPILE = ("compile", "-", "--format=pylock.toml")
_PIP_SETTINGS = {"index-url": "UV_DEFAULT_INDEX", "cert": "SSL_CERT_FILE"}


def resolve(
    requirements: Iterable[str],
    constraints: Iterable[str] = (),
    overrides: Iterable[str] = (),
) -> list[Object]:
    """The packages that the guest needs, as in `pylock.toml`."""
    files = {"--constraints": constraints, "--overrides": overrides}
    lock = _pip([*_COMPILE, *_FOR_GUEST], requirements, files)
    return list(tomllib.loads(lock).get("packages", []))


def source_url(pin: str) -> str:
    # `--only-binary` would hide it. With no dependencies to learn, uv builds nothing.
    lock = _pip([*_COMPILE, "--no-deps", f"--python-version={GUEST_PYTHON}"], [pin], {})
    return str(tomllib.loads(lock)["packages"][0]["sdist"]["url"])


def install_for_guest(pins: Iterable[str], target: Path) -> None:
    """Installs exactly `pins`, each of which has a hash."""
    _install(pins, target, "--require-hashes", *_FOR_GUEST)


def tool(pin: str) -> Path:
    """A folder to import a package from, for this interpreter."""
    folder = cache() / pin.replace("==", "-")
    return kept(folder, lambda it: _install([pin], it, "--only-binary=:all:"))


def _install(pins: Iterable[str], target: Path, *options: str) -> None:
    # Code in the sandbox can write to these files, so they must not be links into uv's cache.
    copies = ["--link-mode=copy", "--no-compile-bytecode", f"--target={target}"]
    _pip(["install", "--requirements=-", "--no-deps", *copies, *options], pins, {})


def _pip(
    arguments: list[str],
    requirements: Iterable[str],
    files: Mapping[str, Iterable[str]],
) -> str:
    program, settings = _find()
    # In an empty folder, uv finds no project whose settings it would obey.
    with tempfile.TemporaryDirectory() as folder:
        for option, lines in files.items():
            if text := "\n".join(lines):
                (file := Path(folder, f"{option[2:]}.txt")).write_text(text, "utf-8")
                arguments = [*arguments, f"{option}={file}"]
        return run(
            *(program, "pip", *arguments, "--quiet", f"--python={sys.executable}"),
            cwd=Path(folder),
            stdin="\n".join(requirements),
            env={**settings, "NO_COLOR": "1", "UV_NO_WRAP": "1"},
        )


@functools.cache
def _find() -> tuple[str | Path, dict[str, str]]:
    """uv, and the variables that it needs."""
    if found := shutil.which("uv"):
        return found, {}
    try:
        folder = kept(cache() / _FALLBACK.replace("==", "-"), _fetch_with_pip)
        return folder / "bin/uv", _settings_of_pip(folder)
    except ToolFailed as error:
        raise BuildError(
            f"uv is not installed, and pip could not fetch it. Install uv.\n{error.output}"
        ) from None


def _fetch_with_pip(folder: Path) -> None:
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    pip = (folder / "bin/python", "-m", "pip")
    run(*pip, "install", "--only-binary=:all:", _FALLBACK, cwd=folder)


def _settings_of_pip(folder: Path) -> dict[str, str]:
    """Sends uv to the index that pip would use. pip lists its sources weakest first."""
    listed = run(folder / "bin/python", "-m", "pip", "config", "list", cwd=folder)
    lines = sorted(listed.splitlines(), key=lambda line: line.startswith(":env:"))
    settings = {}
    for key, _, value in (line.partition("=") for line in lines):
        variable = _PIP_SETTINGS.get(key.rpartition(".")[2])
        if variable and variable not in os.environ:
            settings[variable] = ast.literal_eval(value)
    return settings
