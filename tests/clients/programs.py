"""Runs the clients and checkers that can't live in pytest's process."""

import json
import subprocess
from pathlib import Path

HERE = Path(__file__).parent

# It only ends a hang, so it allows for a loaded machine.
DEADLINE_SECONDS = 180


def run(command, given=None, env=None):
    """Writes `given` to the program as JSON, and returns the JSON that it prints."""
    printed = subprocess.check_output(
        command, input=json.dumps(given), env=env, text=True, timeout=DEADLINE_SECONDS
    )
    return json.loads(printed)
