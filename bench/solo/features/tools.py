"""The list of tools, and the calls that the other suites leave out."""

import json
import re
from itertools import cycle
from typing import Any

from growth import Case, Trial
from lab import Lab, names
from wires import Stdio, Wire, value_of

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


def in_turn(lab: Lab, count: int) -> Trial:
    """The pool keeps only some plugins' slots warm."""
    client = Stdio(lab, lab.crowd(count))
    tools = (f"{name}_look" for name in names(count))
    senders = [client.sender("tools/call", {"name": tool}) for tool in tools]
    for send in senders:
        send()
    turns = cycle(senders)
    return Trial(
        lambda: next(turns)(),
        lambda it: json.loads(value_of(client.parse(it)["result"]))["script"] == "{}",
    )


def kept(lab: Lab, kilobytes: int) -> Trial:
    """Up to the first part. The check reads the rest."""
    config = 'limits.inline_result_size = "32KiB"'
    client, sent = Stdio(lab, lab.home("echo", config)), text(kilobytes)

    def is_whole(result: Any) -> bool:
        parts = [value_of(result)]
        while found := re.search(r"{.*}", result["content"][1]["text"]):
            arguments = json.loads(found[0])
            result = client.result(
                "tools/call", name="cubby_read_result", arguments=arguments
            )
            parts.append(value_of(result))
        return "".join(parts) == sent

    return client.trial(
        "tools/call", is_whole, name="echo_echo", arguments={"text": sent}
    )


CASES = [
    *on_both("for scale: `echo`", echo, 1, "kB"),
    *on_both("`tools/list`", listing, 10, "plugins"),
    Case("a call, to each plugin in turn", in_turn, 10, "plugins"),
    Case("a result that is kept in parts", kept, 100, "kB"),
]
