"""Prompts, and the completion of their arguments."""

from growth import Case, Trial
from lab import Lab, names
from wires import Stdio, Wire

from features import WHOLE_RESULTS, on_both, text


def listing(lab: Lab, count: int) -> Trial:
    expected = [f"{name}_brief" for name in names(count)]
    return Stdio(lab, lab.crowd(count)).trial(
        "prompts/list", lambda it: [each["name"] for each in it["prompts"]] == expected
    )


def get(wire: type[Wire], lab: Lab, kilobytes: int) -> Trial:
    sent = text(kilobytes)
    expected = f"Prompt with arguments: arg1='{sent}', arg2='b'"
    return wire(lab, lab.home("conformance", WHOLE_RESULTS)).trial(
        "prompts/get",
        lambda it: it["messages"][0]["content"]["text"] == expected,
        name="conformance_test_prompt_with_arguments",
        arguments={"arg1": sent, "arg2": "b"},
    )


def complete(lab: Lab, count: int) -> Trial:
    return Stdio(lab, lab.crowd(count)).trial(
        "completion/complete",
        lambda it: it["completion"]["values"] == ["brief"],
        ref={"type": "ref/prompt", "name": f"{names(count)[-1]}_brief"},
        argument={"name": "topic", "value": ""},
    )


CASES = [
    Case("`prompts/list`", listing, 10, "plugins"),
    *on_both("`prompts/get`", get, 10, "kB"),
    Case("`completion/complete`", complete, 10, "plugins"),
]
