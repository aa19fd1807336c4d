"""Starting with a cold cache, and following changes to the folder and to cubby.toml."""

import json
import shutil
import time
from dataclasses import replace
from itertools import cycle
from typing import Any

from growth import Case, Trial
from lab import Lab, names, variant
from serving import Home
from wires import Stdio


def plugins_in(result: Any) -> set[str]:
    return {tool["name"].split("_")[0] for tool in result["tools"]} - {"cubby"}


def start(lab: Lab, home: Home, lost: str) -> Trial:
    """From spawn to `tools/list`, after the folder `lost` was deleted."""
    expected = {file.stem for file in home.folder.glob("plugins/*")}
    return Trial(
        lambda: Stdio(lab, home).result("tools/list"),
        lambda it: plugins_in(it) == expected,
        lambda: shutil.rmtree(home.folder / lost, ignore_errors=True),
    )


def compile_one(lab: Lab, kilobytes: int) -> Trial:
    """`fetch` is about ten times as large as `echo`."""
    home = lab.empty_home()
    builds = map(lab.build, ["echo", "fetch"])
    nearest = min(builds, key=lambda it: abs(it.stat().st_size - 1000 * kilobytes))
    shutil.copy(nearest, home.folder / "plugins")
    return start(lab, home, "cache")


def compile_many(lab: Lab, count: int) -> Trial:
    home, component = lab.empty_home(), lab.build("plain").read_bytes()
    for number, name in enumerate(names(count)):
        (home.folder / f"plugins/{name}.wasm").write_bytes(variant(component, number))
    return start(lab, home, "cache")


def describe(lab: Lab, count: int) -> Trial:
    return start(lab, lab.crowd(count), "cache/listings")


def new_file(lab: Lab, count: int) -> Trial:
    """From a file's arrival, with its code cached, to the notification and the new list."""
    home = lab.crowd(count)
    client = Stdio(lab, home)
    draft, file = home.folder / "new.wasm", home.folder / "plugins/new.wasm"
    shutil.copy(lab.build("puppet"), draft)
    client.result("tools/list")

    def next_list() -> Any:
        client.wait_for(b"notifications/tools/list_changed")
        return client.result("tools/list")

    def run() -> Any:
        draft.rename(file)
        return next_list()

    def take_back() -> None:
        if file.exists():
            file.rename(draft)
            next_list()

    return Trial(run, lambda it: plugins_in(it) == {*names(count), "new"}, take_back)


def new_grant(lab: Lab, count: int) -> Trial:
    """The first call after a save, which grants a file and takes it back in turn."""
    home, file = lab.crowd(count), lab.folder() / "text"
    file.write_text("granted")
    without = (home.folder / "cubby.toml").read_text()
    configs = cycle([f"{without}write = ['{file.parent}']", without])
    answers = cycle(["granted", None])

    def check(result: Any) -> bool:
        read: str | None = json.loads(result["content"][0]["text"])["read"]
        return read == next(answers)

    def save() -> None:
        home.write_config(next(configs))
        # The server trusts its last look at the file for 100 µs.
        time.sleep(0.001)

    trial = Stdio(lab, home).trial(
        "tools/call",
        check,
        name=f"{names(count)[-1]}_look",
        arguments={"read": str(file)},
    )
    return replace(trial, prepare=save)


CASES = [
    Case("first compile, to `tools/list`", compile_one, 200, "kB, about"),
    Case("first compile of several, to `tools/list`", compile_many, 1, "small plugin"),
    Case("start with code but no listings cached", describe, 10, "plugins"),
    Case("reload: a new file, to `tools/list`", new_file, 10, "plugins"),
    Case("reload: a call after a changed grant", new_grant, 10, "plugins"),
]
