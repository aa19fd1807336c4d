"""Makes a WASI command of an existing MCP server. None of its code runs outside the sandbox.

`cubby add` runs the steps `install` and `build`, and reads a line of JSON for each thing they say.
"""

import argparse
import sys
from pathlib import Path

from .._build import BuildError
from .build import build
from .install import install
from .job import Job, say


def main() -> None:
    parser = argparse.ArgumentParser(prog="convert.py", description=__doc__)
    parser.add_argument("step", choices=["install", "build"])
    parser.add_argument("job", type=Path, help="a file of JSON")
    arguments = parser.parse_args()
    try:
        job = Job.read(arguments.job)
        if arguments.step == "install":
            say(installed=install(job))
        else:
            say(built=build(job))
    except (BuildError, OSError) as error:
        say(refused=str(error))
        sys.exit(1)
