"""The host's side of files. The `standins` suite has the `filesystem` plugin."""

import json
from dataclasses import replace
from pathlib import Path

from growth import Case, Trial
from lab import Lab, names
from wires import Stdio, Wire

from features import WHOLE_RESULTS, on_both, text


def read(lab: Lab, file: Path, kilobytes: int, **grants: list[str]) -> Trial:
    content = text(kilobytes)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content)
    lines = (f"plugins.puppet.{key} = {json.dumps(it)}\n" for key, it in grants.items())
    return Stdio(lab, lab.home("puppet", WHOLE_RESULTS + "".join(lines))).tool(
        "puppet_look", lambda it: json.loads(it)["read"] == content, read=str(file)
    )


def read_large(lab: Lab, kilobytes: int) -> Trial:
    folder = lab.folder()
    return read(lab, folder / "text", kilobytes, read=[str(folder)])


def read_deep(lab: Lab, depth: int) -> Trial:
    folder = lab.folder()
    return read(lab, folder / ("in/" * depth) / "text", 1, read=[str(folder)])


def read_among_grants(lab: Lab, count: int) -> Trial:
    folders = [lab.folder() for _ in range(count)]
    return read(lab, folders[-1] / "text", 1, read=list(map(str, folders)))


def read_among_hidden(lab: Lab, count: int) -> Trial:
    folder, hide = lab.folder(), [f"**/{name}*.log" for name in names(count)]
    return read(lab, folder / "text", 1, read=[str(folder)], hide=hide)


def read_among_links(lab: Lab, count: int) -> Trial:
    """What a linked plugin file leads to is guarded from every plugin."""
    file = lab.folder() / "text"
    file.write_text(text(1))
    home = lab.home("puppet", f"plugins.puppet.read = ['{file.parent}']")
    for name in names(count):
        (home.folder / f"plugins/{name}.wasm").symlink_to(lab.build("puppet"))
    home.cubby("list")
    return Stdio(lab, home).tool(
        "puppet_look", lambda it: json.loads(it)["read"] == text(1), read=str(file)
    )


def write(wire: type[Wire], lab: Lab, kilobytes: int) -> Trial:
    file, content = lab.folder() / "text", text(kilobytes)
    home = lab.home("plain", f"plugins.plain.write = ['{file.parent}']")
    trial = wire(lab, home).tool(
        "plain_save",
        lambda _: file.read_text() == content,
        path=str(file),
        text=content,
    )
    return replace(trial, prepare=lambda: file.unlink(missing_ok=True))


def list_folder(lab: Lab, count: int) -> Trial:
    folder, entries = lab.folder(), names(count)
    for name in entries:
        (folder / name).touch()
    home = lab.home("hostile_files", f"plugins.hostile-files.read = ['{folder}']")
    return Stdio(lab, home).tool(
        "hostile-files_run",
        lambda it: it.split() == entries,
        steps=[["list", str(folder)]],
    )


CASES = [
    Case("files: read", read_large, 100, "kB"),
    *on_both("files: write", write, 100, "kB"),
    Case("files: list a folder", list_folder, 100, "files"),
    Case("files: read 1 kB, deep", read_deep, 3, "folders down"),
    Case("files: read 1 kB, many grants", read_among_grants, 3, "folders granted"),
    Case("files: read 1 kB, with `hide`", read_among_hidden, 3, "patterns"),
    Case("files: read 1 kB, with linked plugins", read_among_links, 3, "symlinks"),
]
