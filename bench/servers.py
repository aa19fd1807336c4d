"""Sets the suite `servers` up with the code of its tests: `servers.py STEP CUBBY FOLDER`.

`install` installs both sides. `serve`, which runs isolated, starts the mock, prints what the driver
needs as JSON, and stops when its input ends.
"""

import json
import os
import re
import shutil
import sys
from typing import Any

import cases
from install import install
from mock_api import mock_internet
from sides import Sides

TWELVE = list(cases.load("stage").values())[:12]
MEGABYTE = 1_000_000
LARGE_REPLIES = {
    "context7.com/.*query=large": ("A line of text.\n" * (MEGABYTE // 16)) + "The end",
    "api.notion.com/v1/users/large": json.dumps(
        [{"id": f"{n:05}", "name": "A row of JSON"} for n in range(MEGABYTE // 42)]
        + ["The end"]
    ),
}
LARGE_CALLS = {
    "context7": {
        "tool": "query-docs",
        "arguments": {"libraryId": "/a/b", "query": "large"},
    },
    "notion": {"tool": "API-get-user", "arguments": {"user_id": "large"}},
}


def replies() -> dict[str, str]:
    """All twelve run at once, so each case's replies are held to its own hosts."""
    return LARGE_REPLIES | {
        rf"^(?=\w+ {re.escape(host)}/).*(?:{pattern})": body
        for case in TWELVE
        for host in case.recipe.get("net", [])
        for pattern, body in case.replies.items()
    }


def serve(sides: Any) -> None:
    enter = [shutil.which("nsenter"), f"--target={os.getpid()}", "--net", "--mount"]
    enter += ["--wd=."] + (["--user", "--preserve-credentials"] if os.geteuid() else [])

    def program(command: list[object], env: dict[str, str]) -> dict[str, object]:
        return {"command": [*enter, *command], "env": env | mock.authority.variables}

    def server(case: Any) -> dict[str, object]:
        added = sides.added(case)
        assert not added.error, added.error
        large = LARGE_CALLS.get(case.name)
        return {
            "name": case.name,
            "original": program(*sides.original_program(case)),
            "add_seconds": added.seconds,
            "small": {"arguments": {}} | case.calls[0],
            "large": large and large | {"expect": "The end"},
        }

    with mock_internet() as mock:
        mock.replies = replies()
        cubby = program([*sides.cubby, "serve"], {})
        facts = {"cubby": cubby, "servers": [server(case) for case in TWELVE]}
        print(json.dumps(facts, default=str), flush=True)
        sys.stdin.read()


if sys.argv[1] == "install":
    # One at a time, since `add` is timed.
    install(Sides(*sys.argv[2:]), TWELVE, at_once=1)
else:
    serve(Sides(*sys.argv[2:]))
