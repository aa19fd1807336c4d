"""The cases of `bench/run features`."""

from collections.abc import Callable
from functools import partial

from growth import Case, Trial
from lab import Lab
from wires import Http, Stdio, Wire

# With `--times 100`, a result is still sent whole.
WHOLE_RESULTS = 'limits.inline_result_size = "32MiB"\n'


def on_both(
    label: str, build: Callable[[type[Wire], Lab, int], Trial], usual: int, unit: str
) -> list[Case]:
    return [
        Case(label, partial(build, Stdio), usual, unit),
        Case(f"{label}, over HTTP", partial(build, Http), usual, unit),
    ]


def text(kilobytes: int) -> str:
    """Lines with something to escape, as source code has."""
    return 'a line of "text", that is fifty characters long..\n' * (20 * kilobytes)
