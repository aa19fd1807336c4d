"""The native modules that a guest can have, built for WASI from their source packages."""

import hashlib
import os
import shutil
import tarfile
import tempfile
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import BuildError, cache, uv
from .tools import kept, run

SUFFIX = ".cpython-314-wasm32-wasi.so"
_TARGET = "wasm32-wasip2"
_PYO3_CONFIG = f"""\
implementation=CPython
version={uv.GUEST_PYTHON}
shared=true
abi3=false
pointer_width=32
suppress_build_script_link_lines=true
"""
_CARGO_SETTINGS = {
    "CARGO_ENCODED_RUSTFLAGS": "-Crelocation-model=pic",
    "PYO3_BUILD_EXTENSION_MODULE": "1",
    # Each `add` compiles this code twice, so its size counts for more than its speed.
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "s",
    "CARGO_PROFILE_RELEASE_LTO": "off",
    "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "16",
    "CARGO_PROFILE_RELEASE_PANIC": "abort",
}
_SHARED_LIBRARY = (
    "--shared",
    "--experimental-pic",
    "--unresolved-symbols=import-dynamic",
    "-Bsymbolic",
    "--no-export-dynamic",
    "--strip-debug",
)


@dataclass(frozen=True)
class NativeModule:
    distribution: str
    version: str
    source_sha256: str
    name: str

    @property
    def pin(self) -> str:
        return f"{self.distribution}=={self.version}"

    @property
    def package(self) -> str:
        return self.name.partition(".")[0]

    @property
    def folder(self) -> str:
        return f"{self.distribution}-{self.version}"

    @property
    def file(self) -> str:
        return self.name.rpartition(".")[2] + SUFFIX


MODULES = (
    NativeModule(
        "pydantic-core",
        "2.50.5",
        "1e740886083ff95530d694e6a3f09ed914bcf92a496d16acd307c6c3484fc36d",
        "pydantic_core._pydantic_core",
    ),
    NativeModule(
        "rpds-py",
        "2026.9.1",
        "4793ef7f78268b124b73fa933440f01d258bbae01de9fa53e9080c9ab0425a12",
        "rpds.rpds",
    ),
)
# Each release of pydantic takes one version of pydantic-core.
PYDANTIC = "pydantic==2.14.4"


def find(module: NativeModule, progress: Callable[[str], None]) -> Path:
    """The module's library: the one that cubby's package carries, or else one built here, once."""
    carried = os.environ.get("CUBBY_PYTHON_MODULES")
    if carried and (file := Path(carried, module.folder, module.file)).is_file():
        return file

    def fill(folder: Path) -> None:
        progress(
            f"Building {module.distribution} for WebAssembly with cargo."
            " This is done once, and can take a few minutes"
        )
        with tempfile.TemporaryDirectory() as scratch:
            _build(module, Path(scratch), folder)

    return kept(cache() / module.folder, fill) / module.file


def _build(module: NativeModule, scratch: Path, out: Path) -> None:
    linker = _linker(module, scratch)
    source = _download(module, scratch)
    (config := scratch / "pyo3.txt").write_text(_PYO3_CONFIG)
    settings = {"PYO3_CONFIG_FILE": str(config), "CARGO_TARGET_DIR": str(scratch)}
    # Rust links no shared library for this target, so its linker is run by hand.
    run(
        *("cargo", "rustc", "--locked", "--release", "--lib", "--crate-type=staticlib"),
        f"--target={_TARGET}",
        cwd=source,
        env=_CARGO_SETTINGS | settings,
    )
    (archive,) = (scratch / _TARGET / "release").glob("*.a")
    entry = f"--export=PyInit_{module.name.rpartition('.')[2]}"
    linked = scratch / module.file
    run(linker, "-flavor", "wasm", *_SHARED_LIBRARY, entry, archive, "-o", linked, cwd=scratch)
    (out / module.file).write_bytes(_trimmed(linked.read_bytes()))
    shutil.copy(source / "LICENSE", out)


def _linker(module: NativeModule, scratch: Path) -> Path:
    def libraries(*target: str) -> Path:
        return Path(run("rustc", "--print=target-libdir", *target, cwd=scratch).strip())

    if not (shutil.which("cargo") and libraries(f"--target={_TARGET}").is_dir()):
        raise BuildError(
            f"{module.distribution} has to be built for WebAssembly once, which needs Rust."
            f" Install it with rustup, and run: rustup target add {_TARGET}"
        )
    return libraries().parent / "bin/rust-lld"


def _download(module: NativeModule, scratch: Path) -> Path:
    archive = scratch / "source.tar.gz"
    try:
        urllib.request.urlretrieve(uv.source_url(module.pin), archive)
    except (KeyError, OSError) as error:
        raise BuildError(
            f"The source package of {module.pin} can't be downloaded: {error}"
        ) from None
    if hashlib.sha256(archive.read_bytes()).hexdigest() != module.source_sha256:
        raise BuildError(
            f"The index gave another source package for {module.pin} than the one that cubby pins."
        )
    with tarfile.open(archive) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(scratch / "source")
    (source,) = (scratch / "source").iterdir()
    return source


def _trimmed(library: bytes) -> bytes:
    """Drops the names of functions, and an unused `wasi:http` that clashes with the guest's."""
    parts, start = [library[:8]], 8
    while start < len(library):
        size, body = _leb128(library, start + 1)
        length, at = _leb128(library, body)
        custom = library[at : at + length] if library[start] == 0 else b""
        if custom != b"name" and b"wasi:http" not in custom:
            parts.append(library[start : body + size])
        start = body + size
    return b"".join(parts)


def _leb128(data: bytes, at: int) -> tuple[int, int]:
    """A number, and where it ends."""
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at
