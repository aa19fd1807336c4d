"""WASI's libc accepts a time zone, a locale and a file mode, and ignores them. Here they raise."""

import errno
import locale
import os
import re
import sys
from typing import Any

from .._errors import Error

_UTC = re.compile(r"(:?(Etc/)?(UTC|UCT|GMT|Universal|Zulu|Greenwich)([+-]?0)?)?", re.I)
_READ_BY_OTHERS = 0o044
_NOBODY = 65534


def require_utc() -> None:
    """`datetime` reads local time in C, where no single use of it can be stopped."""
    zone = os.environ.get("TZ", "")
    if not _UTC.fullmatch(zone):
        raise Error(
            f"TZ={zone} is not supported in a Python plugin, whose local time can only be UTC."
            " The user can remove TZ from the plugin's `env`."
        )


def install() -> None:
    set_locale, open_file, make_folder = locale.setlocale, os.open, os.mkdir

    def checked_setlocale(category: int, name: Any = None) -> str:
        before = set_locale(category)
        after = set_locale(category, name)
        if not re.fullmatch(r"((C|POSIX)(\.[\w-]+)?;?)+", after):
            set_locale(category, before)
            raise locale.Error(f"The locale {after} is not supported in a plugin.")
        return after

    def checked_open(path: Any, flags: int, mode: int = 0o777, **named: Any) -> int:
        if flags & os.O_CREAT:
            _refuse_private(path, mode)
        return open_file(path, flags, mode, **named)

    def checked_mkdir(path: Any, mode: int = 0o777, **named: Any) -> None:
        _refuse_private(path, mode)
        make_folder(path, mode, **named)

    def checked_chmod(path: Any, mode: int, **_: Any) -> None:
        # `stat` gives no permissions, so that is what `shutil.copy` passes on.
        if mode & 0o7777 or _caller(1) != "shutil":
            raise _no_modes(path, mode)

    vars(locale)["setlocale"] = checked_setlocale
    vars(os).update(open=checked_open, mkdir=checked_mkdir, chmod=checked_chmod)
    # WASI has no users, and libraries take any system but Windows to have these.
    for name in ("getuid", "geteuid", "getgid", "getegid"):
        vars(os)[name] = lambda: _NOBODY


def _refuse_private(path: Any, mode: int) -> None:
    # `tempfile` asks for privacy since it expects a shared folder, and a plugin has only granted ones.
    if mode & _READ_BY_OTHERS != _READ_BY_OTHERS and _caller(2) != "tempfile":
        raise _no_modes(path, mode)


def _caller(depth: int) -> object:
    return sys._getframe(depth + 1).f_globals.get("__name__")


def _no_modes(path: Any, mode: int) -> OSError:
    why = f"The mode {mode:#o} is not supported in a plugin"
    return OSError(errno.ENOTSUP, why, path)
