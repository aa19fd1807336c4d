"""Commands that edit grants in cubby.toml."""

import json

from growth import Case, Trial
from lab import USUAL_TABLE, Lab, names
from serving import Home

from commands import command, tables, undo_edits

[FIRST] = names(1)
TABLE_LINES = USUAL_TABLE.count("\n")


def hosts(count: int) -> list[str]:
    return [f"{name}.example.com" for name in names(count)]


def edit(home: Home, verb: str, named: list[str], left: list[str]) -> Trial:
    return command(
        home,
        [verb, FIRST, *(f"--net={host}" for host in named)],
        lambda _: tables(home)[FIRST].get("net", []) == left,
        undo_edits(home),
    )


def allow(lab: Lab, lines: int) -> Trial:
    home = lab.crowd(lines // TABLE_LINES)
    return edit(home, "allow", hosts(1), ["api.example.com", *hosts(1)])


def revoke(lab: Lab, lines: int) -> Trial:
    return edit(lab.crowd(lines // TABLE_LINES), "revoke", ["api.example.com"], [])


def allow_many(lab: Lab, count: int) -> Trial:
    return edit(lab.home("puppet", copies=1), "allow", hosts(count), hosts(count))


def revoke_all(lab: Lab, count: int) -> Trial:
    config = f"[plugins.{FIRST}]\nnet = {json.dumps(hosts(count))}\ncalls = 1\n"
    return edit(lab.home("puppet", config, copies=1), "revoke", [], [])


CASES = [
    Case("`allow`", allow, 10 * TABLE_LINES, "lines of cubby.toml"),
    Case("`allow`, several", allow_many, 10, "hosts"),
    Case("`revoke`", revoke, 10 * TABLE_LINES, "lines of cubby.toml"),
    Case("`revoke`, all", revoke_all, 10, "hosts"),
]
