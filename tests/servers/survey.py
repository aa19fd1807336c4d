"""Compares installed servers with their originals: `survey.py CUBBY FOLDER LIST [NAME...]`.

It prints a Markdown table, and on stderr what went wrong. `scripts/survey` installs and isolates.
"""

import difflib
import json
import sys
from dataclasses import asdict

import cases
from mock_api import mock_internet
from sides import Sides
from transcript import record_both

COLUMNS = ["server", "`add`, s", "tools", "calls alike", "that succeed", "verdict"]


def examine(sides, case, mock):
    """The cells of its row from `tools` on, and the details of a failure."""
    if error := sides.added(case).error:
        return ["", "", "", "not added"], error
    theirs, converted = record_both(sides, case, mock)
    tools = len(theirs.lists["tools"])
    try:
        ours = converted()
    except AssertionError as error:
        return [tools, "", "", "does not answer"], str(error)
    pairs = zip(ours.outcomes, theirs.outcomes, strict=True)
    alike = [one for one, other in pairs if one == other]
    figures = [tools, f"{len(alike)} of {len(theirs.outcomes)}"]
    figures.append(sum(outcome.succeeded for outcome in alike))
    faults = {
        "another list": ours.lists != theirs.lists,
        "other results": ours.outcomes != theirs.outcomes,
        "other requests": ours.requests != theirs.requests,
        "a key was not sent": not all(map(ours.has_sent, case.hidden_keys.values())),
    }
    verdict = ", ".join(fault for fault, found in faults.items() if found)
    return [*figures, verdict or "works"], difference(theirs, ours)


def difference(theirs, ours):
    texts = [json.dumps(asdict(it), indent=1, sort_keys=True) for it in [theirs, ours]]
    lines = [text.splitlines() for text in texts]
    return "\n".join(difflib.unified_diff(*lines, "original", "cubby", lineterm=""))


def print_row(cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def survey(sides, chosen):
    print_row(COLUMNS)
    print_row(["---"] + ["--:"] * 4 + ["---"])
    working = 0
    with mock_internet() as mock:
        for case in chosen:
            cells, details = examine(sides, case, mock)
            print_row([f"`{case.source}`", round(sides.added(case).seconds), *cells])
            working += cells[-1] == "works"
            if details:
                print(f"{case.source}:\n{details}", file=sys.stderr)
    print(f"\n{working} of {len(chosen)} work.")
    return working == len(chosen)


if __name__ == "__main__":
    binary, folder, *selection = sys.argv[1:]
    sys.exit(not survey(Sides(binary, folder), cases.load(*selection).values()))
