"""`python3 convert.py install|build JOB.json` converts a server from PyPI for `cubby add`."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        why = "Converting a server needs Python 3.11 or later as `python3`. Install a newer one."
        print(json.dumps({"refused": why}))
        sys.exit(1)
    sys.path.insert(0, str(Path(__file__).with_name("src")))
    from cubby_sdk._convert import main

    main()
