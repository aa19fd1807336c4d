"""A guest's own files: read-only, at the paths where the build mounted them, and kept in memory."""

import builtins
import errno
import io
import os
import posixpath
import stat
import sys
import tokenize
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from . import effects

_open, _stat, _listdir, _scandir, _access = (
    io.open,
    os.stat,
    os.listdir,
    os.scandir,
    os.access,
)
_roots: set[str] = set()
# Until `embed` fills these, the mounts themselves are read. A file is its date, size and zlib stream.
_files: dict[str, tuple[int, int, bytes]] = {}
_folders: dict[str, dict[str, None]] = {}
# Words for a file that is missing, by the start of its path.
advice: dict[str, str] = {}


def below(folder: str, skipped: Callable[[str], bool]) -> Iterator[str]:
    """The files in a mounted folder, less any file or folder whose path is `skipped`."""
    with _scandir(folder) as entries:
        found = [(it.path, it.is_dir()) for it in entries if not skipped(it.path)]
    for path, is_folder in found:
        yield from below(path, skipped) if is_folder else [path]


def embed(paths: Iterable[str]) -> None:
    """Keeps these files, and no others, for when the mounts are gone."""
    for path in list(paths):
        with _open(path, "rb", buffering=0) as file:
            data = file.read()
        _files[path] = (int(_stat(path).st_mtime), len(data), zlib.compress(data, 1))
        while path != "/":
            path, name = posixpath.split(path)
            _folders.setdefault(path, {})[name] = None
    for root in _roots:
        _folders.setdefault(f"/{root}", {})


def _own(path: Any) -> str | None:
    """The path in its plain form, if it is one of the guest's own."""
    if not isinstance(path, str | os.PathLike):
        return None
    plain = posixpath.normpath(os.fsdecode(path))
    if plain.startswith("/") and plain.split("/", 2)[1] in _roots:
        return plain
    effects.looked_for(plain)
    return None


def _absent(path: str) -> OSError:
    for start, words in advice.items():
        if path.startswith(start):
            return FileNotFoundError(
                errno.ENOENT, f"{path.removeprefix(start)} {words}"
            )
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)


class _File(io.BytesIO):
    name: str
    mode = "rb"


def _open_file(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    *more: Any,
    **named: Any,
) -> Any:
    if writes := mode.strip("rbt"):
        effects.note("writes a file")
    if not (path := _own(file)):
        return _open(file, mode, buffering, encoding, errors, newline, *more, **named)
    if writes:
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)
    if not _folders:
        # A descriptor would not outlast the build.
        with _open(path, "rb", buffering=0) as mounted:
            stream = _File(mounted.read())
    elif path in _files:
        stream = _File(zlib.decompress(_files[path][2]))
    else:
        raise _absent(path)
    stream.name = path
    if "b" in mode:
        return stream
    return io.TextIOWrapper(stream, encoding or "utf-8", errors, newline)


def _with_own_stat(real: Callable[..., os.stat_result]) -> Callable[..., Any]:
    def own_stat(path: Any, **named: Any) -> os.stat_result:
        if not (own := _own(path)) or not _folders:
            return real(path, **named)
        if own in _folders:
            mode, (date, size) = stat.S_IFDIR | 0o555, (0, 0)
        elif own in _files:
            mode, (date, size) = stat.S_IFREG | 0o444, _files[own][:2]
        else:
            raise _absent(own)
        times = {f"st_{it}time_ns": date * 10**9 for it in "amc"}
        return os.stat_result((mode, hash(own), 0, 1, 0, 0, size, *[date] * 3), times)

    return own_stat


def _list(path: Any = ".") -> Any:
    if not (own := _own(path)) or not _folders:
        return _listdir(path)
    if own not in _folders:
        raise _absent(own)
    return list(_folders[own])


class _Entry:
    """As `os.DirEntry`, which can't be made."""

    def __init__(self, folder: Any, name: str) -> None:
        self.name, self.path = name, posixpath.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return Path(self.path).stat()

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return posixpath.normpath(self.path) in _folders

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return not self.is_dir()

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink


class _Entries(closing[Any]):
    def __iter__(self) -> Any:
        return self.__enter__()


def _scan(path: Any = ".") -> Any:
    if not _own(path) or not _folders:
        return _scandir(path)
    return _Entries(_Entry(path, name) for name in _list(path))


def _may(path: Any, mode: int, **named: Any) -> bool:
    if not (own := _own(path)):
        return _access(path, mode, **named)
    return not mode & os.W_OK and posixpath.exists(own)


def install() -> None:
    sys.path[:] = [it for it in sys.path if not it.startswith("/python/lib")]
    _roots.update(it.split("/")[1] for it in sys.path)
    # Like the functions in C, these must not become methods of a class that keeps them.
    for module in (builtins, io, sys.modules["_io"]):
        vars(module)["open"] = staticmethod(_open_file)
    vars(tokenize)["_builtin_open"] = _open_file
    own: dict[str, Callable[..., Any]] = {
        "stat": _with_own_stat(os.stat),
        "lstat": _with_own_stat(os.lstat),
        "listdir": _list,
        "scandir": _scan,
        "access": _may,
    }
    # The import system calls `posix`.
    for module in (os, sys.modules["posix"]):
        vars(module).update({name: staticmethod(it) for name, it in own.items()})
