"""Each command that needs no outside service or toolchain, from spawn to exit."""

from commands import access, audit, authoring, grants, installing, page, showing
from growth import main

PARTS = [showing, installing, grants, access, audit, page, authoring]

main("Commands", (case for part in PARTS for case in part.CASES))
