"""The list of tools, and a call to compare the other rows with."""

from growth import Trial
from lab import Lab, names
from wires import Wire

from features import on_both, text


def echo(wire: type[Wire], lab: Lab, kilobytes: int) -> Trial:
    sent = text(kilobytes)
    client = wire(lab, lab.home("echo"))
    return client.tool("echo_echo", lambda it: it == sent, text=sent)


def listing(wire: type[Wire], lab: Lab, count: int) -> Trial:
    tools = {f"{name}_{it}" for name in names(count) for it in ["act", "look", "sum"]}
    return wire(lab, lab.crowd(count)).trial(
        "tools/list", lambda it: tools <= {tool["name"] for tool in it["tools"]}
    )


CASES = [
    *on_both("for scale: `echo`", echo, 1, "kB"),
    *on_both("`tools/list`", listing, 10, "plugins"),
]
