"""Large lists into and out of a component that knows nothing of cubby."""

import base64
from typing import Any

from growth import Case, Trial
from lab import Lab
from wires import Stdio, Wire

from features import WHOLE_RESULTS, on_both

EMPTY = {
    "big": 1,
    "low": -1,
    "size": "small",
    "style": [],
    "shapes": [],
    "bytes": "",
    "nested": None,
    "outcome": {"ok": 1},
}
SHAPES = [{"dot": None}, {"circle": 1.5}, {"pair": [-1, "x"]}]


def numbers(wire: type[Wire], lab: Lab, count: int) -> Trial:
    expected = list(range(1, count + 1))
    return wire(lab, lab.home("plain", WHOLE_RESULTS)).tool(
        "plain_count-to", lambda it: it["result"] == expected, end=count
    )


def both_ways(lab: Lab, **fields: Any) -> Trial:
    value = EMPTY | fields
    return Stdio(lab, lab.home("plain", WHOLE_RESULTS)).tool(
        "plain_identity", lambda it: it == value, value=value
    )


def variants(lab: Lab, count: int) -> Trial:
    return both_ways(lab, shapes=[SHAPES[n % len(SHAPES)] for n in range(count)])


def octets(lab: Lab, kilobytes: int) -> Trial:
    data = bytes(range(250)) * 4 * kilobytes
    return both_ways(lab, bytes=base64.b64encode(data).decode())


CASES = [
    *on_both("plain: `list<u32>` out", numbers, 10_000, "numbers"),
    Case("plain: a list of variants, in and out", variants, 1000, "items"),
    Case("plain: `list<u8>`, in and out", octets, 10, "kB"),
]
