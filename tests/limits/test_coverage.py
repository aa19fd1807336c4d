"""A limit that is added to the docs has to be added here."""

import re
from pathlib import Path

import test_commands
import test_crowds
import test_shelves
import test_sizes
import test_times

DOCS = Path(__file__).parents[2] / "docs/configuration.md"


def test_every_key_under_limits_is_tried():
    """A key is tried by the row of that name in a table, or by the test `test_KEY`."""
    section = DOCS.read_text().split("\n## Limits\n")[1].split("\n## ")[0]
    documented = set(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE))
    assert "timeout" in documented

    tried = {*test_sizes.LIMITS, *test_crowds.AT_ONCE}
    for module in [test_commands, test_crowds, test_shelves, test_times]:
        tried |= {name[5:] for name in vars(module) if name.startswith("test_")}
    assert documented - tried == set()
