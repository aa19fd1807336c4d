"""Starting a plugin's project, and signing its file."""

import shutil
from functools import partial

from growth import Case, Trial
from lab import Lab

from commands import command

MANIFESTS = {
    "rust": "Cargo.toml",
    "python": "pyproject.toml",
    "typescript": "package.json",
    "c": "Makefile",
}


def new(language: str, lab: Lab, _: int) -> Trial:
    project = lab.folder() / "hello"
    return command(
        lab.empty_home(),
        ["new", project, "--lang", language],
        lambda _: (project / MANIFESTS[language]).is_file(),
        lambda: shutil.rmtree(project, ignore_errors=True),
    )


def create_key(lab: Lab, _: int) -> Trial:
    home = lab.empty_home()
    return command(
        home,
        ["key", "create", "--no-password"],
        lambda it: it.split()[-1] == home.cubby("key", "show").strip(),
        lambda: shutil.rmtree(home.folder / "data", ignore_errors=True),
    )


def show_key(lab: Lab, _: int) -> Trial:
    home = lab.empty_home()
    key = home.cubby("key", "create", "--no-password").split()[-1]
    return command(home, ["key", "show"], lambda it: it.strip() == key)


def sign(lab: Lab, megabytes: int) -> Trial:
    """`add --key` is the check, so the file is a plugin with padding in a custom section."""
    home, file = lab.empty_home(), lab.folder() / "padded.wasm"
    key = home.cubby("key", "create", "--no-password").split()[-1]
    length = 1_000_000 * megabytes
    leb128 = [length >> shift & 0x7F | 0x80 for shift in (0, 7, 14, 21)] + [0]
    section = bytes([0, *leb128]) + b"\x01n".ljust(length)
    file.write_bytes(lab.build("plain").read_bytes() + section)
    return command(
        home,
        ["key", "sign", file],
        lambda _: "padded" in home.cubby("add", "--yes", file, "--key", key),
        lambda: file.with_suffix(".wasm.minisig").unlink(missing_ok=True),
    )


CASES = [
    *(Case(f"`new --lang {it}`", partial(new, it)) for it in MANIFESTS),
    Case("`key create --no-password`", create_key),
    Case("`key show`", show_key),
    Case("`key sign`", sign, 1, "MB"),
]
