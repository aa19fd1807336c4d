"""Commands that look at what is installed, or at clients' settings."""

import json
from pathlib import Path

from growth import Case, Trial
from lab import Lab, names

from commands import command


def version(lab: Lab, _: int) -> Trial:
    return command(lab.empty_home(), ["--version"], lambda it: it.startswith("cubby "))


def listing(lab: Lab, count: int) -> Trial:
    return command(
        lab.crowd(count), ["list"], lambda it: set(names(count)) <= set(it.split())
    )


def listing_as_json(lab: Lab, count: int) -> Trial:
    return command(
        lab.crowd(count),
        ["list", "--json"],
        lambda it: [each["name"] for each in json.loads(it)["plugins"]] == names(count),
    )


def inspect(lab: Lab, count: int) -> Trial:
    last = names(count)[-1]
    return command(lab.crowd(count), ["inspect", last], lambda it: f"{last}_sum" in it)


def call(lab: Lab, count: int) -> Trial:
    words: list[str | Path] = ["call", f"{names(count)[-1]}_look", '{"a":1}']
    return command(
        lab.crowd(count), words, lambda it: json.loads(it)["script"] == '{"a":1}'
    )


def call_from_stdin(lab: Lab, kilobytes: int) -> Trial:
    home, text = lab.home("echo"), "x" * 1000 * kilobytes
    arguments = json.dumps({"text": text})
    return Trial(
        lambda: home.cubby("call", "echo_echo", "-", stdin=arguments),
        lambda it: it.strip() == text,
    )


def cursor_settings(lab: Lab, servers: int) -> tuple[Path, str]:
    """The file, in the lab's own `HOME`, and a text for it with other servers."""
    file = Path.home() / ".cursor/mcp.json"
    file.parent.mkdir(exist_ok=True)
    lab.cleanup.callback(file.unlink, missing_ok=True)
    others = {name: {"command": name, "args": ["--stdio"]} for name in names(servers)}
    return file, json.dumps({"mcpServers": others}, indent=2)


def setup(lab: Lab, servers: int) -> Trial:
    (file, before), expected = cursor_settings(lab, servers), [*names(servers), "cubby"]
    return command(
        lab.empty_home(),
        ["setup", "cursor"],
        lambda _: list(json.loads(file.read_text())["mcpServers"]) == expected,
        lambda: file.write_text(before),
    )


def doctor(lab: Lab, count: int) -> Trial:
    home, (file, _) = lab.crowd(count), cursor_settings(lab, 0)
    home.cubby("setup", "cursor")
    entry = file.read_text()
    return command(
        home,
        ["doctor"],
        lambda it: f"lists {3 * count} tools" in it and "Found no problems" in it,
        lambda: file.write_text(entry),
    )


def completions(lab: Lab, _: int) -> Trial:
    return command(lab.empty_home(), ["completions", "bash"], lambda it: "cubby" in it)


CASES = [
    Case("for scale: `--version`", version),
    Case("`completions`", completions),
    Case("`list`", listing, 10, "plugins"),
    Case("`list --json`", listing_as_json, 10, "plugins"),
    Case("`inspect`", inspect, 10, "plugins"),
    Case("`call`", call, 10, "plugins"),
    Case("`call -`", call_from_stdin, 10, "kB"),
    Case("`setup`", setup, 10, "other servers"),
    Case("`doctor`, with one client", doctor, 10, "plugins"),
]
