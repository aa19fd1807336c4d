"""A plugin's HTTP requests. The figures include the time of a server in Python."""

import json
from functools import partial

from growth import Case, Trial
from lab import Lab, names
from wires import Stdio

from features import WHOLE_RESULTS, site, text

KEY = "a-key-that-the-plugin-never-sees"


def courier(lab: Lab, entries: int = 1, key: str | None = None) -> tuple[Stdio, str]:
    """A client and the site's origin, which is the last of the `net` entries."""
    origin = lab.cleanup.enter_context(site.serving(key))
    net = [*(f"*.{name}.example.com" for name in names(entries - 1)), origin]
    config = f"{WHOLE_RESULTS}[plugins.courier]\nnet = {json.dumps(net)}\n"
    if key:
        rule = f'net = "{origin}", header = "X-Key", value = "${{secret:key}}"'
        config += f"credentials = [{{ {rule} }}]"
    home = lab.home("courier", config)
    if key:
        home.cubby("secret", "set", "key", stdin=key)
    return Stdio(lab, home), origin


def receive(
    lab: Lab, kilobytes: int, entries: int = 1, key: str | None = None
) -> Trial:
    (client, origin), expected = courier(lab, entries, key), text(kilobytes)
    url = f"{origin}/text/{kilobytes}"
    return client.tool("courier_post", lambda it: it == expected, url=url)


def send(lab: Lab, kilobytes: int) -> Trial:
    (client, origin), size = courier(lab), 1000 * kilobytes
    url = f"{origin}/length"
    return client.tool("courier_post", lambda it: it == str(size), url=url, size=size)


CASES = [
    Case("outgoing HTTP: send", send, 100, "kB"),
    Case("outgoing HTTP: receive", receive, 100, "kB"),
    Case("outgoing HTTP: receive, with a secret", partial(receive, key=KEY), 100, "kB"),
    Case(
        "outgoing HTTP: receive 1 kB",
        lambda lab, entries: receive(lab, 1, entries),
        10,
        "`net` entries",
    ),
]
