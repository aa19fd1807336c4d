"""`cubby log`."""

import json

from growth import Case, Trial
from lab import Lab
from serving import Home

from commands import command

TOOLS = 10
USUAL_RECORDS = 10_000


def request_id(number: int) -> str:
    return f"{number:016x}"


def with_records(lab: Lab, count: int) -> Home:
    """The log has variations on one real record, as that many calls would take too long."""
    home = lab.home("puppet")
    home.cubby("call", "puppet_look")
    [file] = home.folder.glob("data/audit/calls-*.jsonl")
    real = json.loads(file.read_text())
    pattern = real | {"id": "%s", "name": "puppet_%d", "micros": 0}
    line = json.dumps(pattern, separators=(",", ":")).replace(":0}", ":%d}\n")
    with file.open("w") as log:
        log.writelines(line % (request_id(n), n % TOOLS, n % 997) for n in range(count))
    return home


def show(lab: Lab, count: int, flags: list[str], shown: range) -> Trial:
    expected = list(map(request_id, shown))
    return command(
        with_records(lab, count),
        ["log", *flags],
        lambda it: [line.split()[1] for line in it.splitlines()] == expected,
    )


def last(lab: Lab, count: int) -> Trial:
    return show(lab, count, [], range(count - 50, count))


def one(lab: Lab, count: int) -> Trial:
    return show(lab, count, ["--request", request_id(0)], range(1))


def everything(lab: Lab, count: int) -> Trial:
    return show(lab, count, ["--all"], range(count))


def summary(lab: Lab, count: int) -> Trial:
    return command(
        with_records(lab, count),
        ["log", "--summary", "--json"],
        lambda it: [row["calls"] for row in json.loads(it)] == [count // TOOLS] * TOOLS,
    )


CASES = [
    Case("`log`", last, USUAL_RECORDS, "records"),
    Case("`log --request`", one, USUAL_RECORDS, "records"),
    Case("`log --all`", everything, USUAL_RECORDS, "records"),
    Case("`log --summary`", summary, USUAL_RECORDS, "records"),
]
