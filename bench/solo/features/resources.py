"""Listing resources, finding the plugin that has one, and reading it."""

import json
from dataclasses import replace
from typing import Any

from growth import Case, Trial
from lab import Lab, names
from serving import Home
from wires import Stdio, Wire

from features import WHOLE_RESULTS, on_both, text


def publishers(lab: Lab, count: int, links: int) -> Home:
    """Each plugin lists `NAME://item/NUMBER`, and has a template for `NAME://any/`."""
    tables = (
        f"""
        [plugins.{name}.env]
        LINKS = "{links}"
        PREFIX = "{name}://item/"
        TEMPLATE = "{name}://any/{{id}}"
        """
        for name in names(count)
    )
    return lab.home("puppet", "".join(tables), count)


def report(result: Any) -> Any:
    return json.loads(result["contents"][0]["text"])


def every_page(client: Wire, count: int, links: int) -> Trial:
    """Parsing is on the clock here, since each page names the next."""
    expected = sorted(f"{it}://item/{n}" for it in names(count) for n in range(links))

    def run() -> list[Any]:
        pages = [client.result("resources/list")]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(client.result("resources/list", cursor=cursor))
        return [link for page in pages for link in page["resources"]]

    return Trial(run, lambda found: sorted(it["uri"] for it in found) == expected)


def list_of_one(wire: type[Wire], lab: Lab, links: int) -> Trial:
    return every_page(wire(lab, publishers(lab, 1, links)), 1, links)


def list_of_many(lab: Lab, count: int) -> Trial:
    return every_page(Stdio(lab, publishers(lab, count, 10)), count, 10)


def templates(lab: Lab, count: int) -> Trial:
    expected = [f"{name}://any/{{id}}" for name in names(count)]
    return Stdio(lab, publishers(lab, count, 0)).trial(
        "resources/templates/list",
        lambda it: (
            [link["uriTemplate"] for link in it["resourceTemplates"]] == expected
        ),
    )


def read(lab: Lab, home: Home, path: str) -> Trial:
    [first] = names(1)
    return Stdio(lab, home).trial(
        "resources/read",
        lambda it: report(it)["prefix"] == f"{first}://item/",
        uri=f"{first}://{path}",
    )


def read_after_save(lab: Lab, count: int) -> Trial:
    home = publishers(lab, count, 100)
    config = (home.folder / "cubby.toml").read_text()
    trial = read(lab, home, "any/thing")
    return replace(trial, prepare=lambda: home.write_config(config))


def read_unknown(lab: Lab, count: int) -> Trial:
    client = Stdio(lab, publishers(lab, count, 10))
    return Trial(
        client.sender("resources/read", {"uri": "none://item"}),
        lambda it: "No plugin offers" in client.parse(it)["error"]["message"],
    )


def read_large(wire: type[Wire], lab: Lab, kilobytes: int) -> Trial:
    file, content = lab.folder() / "text", text(kilobytes)
    file.write_text(content)
    config = f"""{WHOLE_RESULTS}
        [plugins.puppet]
        read = ['{file.parent}']
        env = {{ TEMPLATE = "a://{{id}}", SCRIPT = '{{"read": "{file}"}}' }}
    """
    return wire(lab, lab.home("puppet", config)).trial(
        "resources/read", lambda it: report(it)["read"] == content, uri="a://b"
    )


CASES = [
    *on_both("`resources/list`, every page", list_of_one, 100, "resources"),
    Case("`resources/list`, 10 from each", list_of_many, 10, "plugins"),
    Case("`resources/templates/list`", templates, 10, "plugins"),
    *on_both("`resources/read`", read_large, 100, "kB"),
    Case(
        "`resources/read`, one of a list",
        lambda lab, links: read(lab, publishers(lab, 1, links), f"item/{links - 1}"),
        100,
        "resources",
    ),
    Case(
        "`resources/read`, by a template",
        lambda lab, count: read(lab, publishers(lab, count, 10), "any/thing"),
        10,
        "plugins",
    ),
    Case("`resources/read`, after cubby.toml is saved", read_after_save, 10, "plugins"),
    Case("`resources/read`, an unknown URI", read_unknown, 10, "plugins"),
]
