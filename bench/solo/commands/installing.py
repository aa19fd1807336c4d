"""Commands that change the plugins folder. Their code is cached: `features` times compiling."""

import shutil
from hashlib import sha256
from itertools import cycle
from pathlib import Path

from growth import Case, Trial
from lab import Lab, names, variant
from serving import Home

from commands import command, tables, undo_edits


def holds(home: Home, name: str, component: bytes) -> bool:
    file, digest = home.folder / f"plugins/{name}.wasm", sha256(component).hexdigest()
    pinned: str = tables(home)[name]["digest"]
    return file.read_bytes() == component and pinned == f"sha256:{digest}"


def sources(lab: Lab, count: int) -> list[Path]:
    folder = lab.folder()
    files = [folder / f"new-{name}.wasm" for name in names(count)]
    for file in files:
        shutil.copy(lab.build("puppet"), file)
    return files


def add(lab: Lab, installed: int, count: int) -> Trial:
    home, files = lab.crowd(installed), sources(lab, count)
    undo = undo_edits(home)

    def take_out() -> None:
        undo()
        for file in files:
            (home.folder / "plugins" / file.name).unlink(missing_ok=True)

    return command(
        home,
        ["add", "--yes", *files],
        lambda _: all(holds(home, file.stem, file.read_bytes()) for file in files),
        take_out,
    )


def remove(lab: Lab, count: int) -> Trial:
    home, (*rest, last) = lab.crowd(count), names(count)
    undo, file = undo_edits(home), home.folder / f"plugins/{last}.wasm"

    def put_back() -> None:
        undo()
        shutil.copy(lab.build("puppet"), file)

    return command(
        home,
        ["remove", "--yes", last],
        lambda _: list(tables(home)) == rest and not file.exists(),
        put_back,
    )


def with_two_versions(lab: Lab, count: int) -> tuple[Home, Path, list[bytes]]:
    """A home where the source's second version has replaced its first."""
    home, [source] = lab.crowd(count), sources(lab, 1)
    versions = [source.read_bytes(), variant(source.read_bytes(), 2)]
    for version in versions:
        source.write_bytes(version)
        home.cubby("add", "--yes", source)
    return home, source, versions


def update(lab: Lab, count: int) -> Trial:
    home, source, versions = with_two_versions(lab, count)
    turns = cycle(versions)
    return command(
        home,
        ["update", "--yes", source.stem],
        lambda it: "Updated" in it and holds(home, source.stem, source.read_bytes()),
        lambda: source.write_bytes(next(turns)),
    )


def update_all(lab: Lab, count: int) -> Trial:
    return command(
        lab.crowd(count), ["update"], lambda it: it.count("is up to date") == count
    )


def restore(lab: Lab, count: int) -> Trial:
    home, source, versions = with_two_versions(lab, count)
    turns = cycle(versions)
    return command(
        home,
        ["restore", "--yes", source.stem],
        lambda _: holds(home, source.stem, next(turns)),
    )


def sync_nothing(lab: Lab, count: int) -> Trial:
    return command(
        lab.crowd(count), ["sync"], lambda it: it.count("is in place") == count
    )


def sync_all(lab: Lab, count: int) -> Trial:
    home, component = lab.crowd(count), lab.build("puppet").read_bytes()
    return command(
        home,
        ["sync", "--yes"],
        lambda _: all(holds(home, name, component) for name in names(count)),
        lambda: shutil.rmtree(home.folder / "plugins"),
    )


CASES = [
    Case("`add`", lambda lab, count: add(lab, count, 1), 10, "plugins"),
    Case("`add`, several", lambda lab, count: add(lab, 1, count), 4, "sources"),
    Case("`remove`", remove, 10, "plugins"),
    Case("`update`, one that changed", update, 10, "plugins"),
    Case("`update`, all up to date", update_all, 10, "plugins"),
    Case("`restore`", restore, 10, "plugins"),
    Case("`sync`, all in place", sync_nothing, 10, "plugins"),
    Case("`sync`, all missing", sync_all, 10, "plugins"),
]
