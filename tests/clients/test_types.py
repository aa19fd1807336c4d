"""Everything that the server says in a revision fits that revision's types in an official SDK."""

import copy
import json
import re

import pytest
from mcp_types import JSONRPCMessage, methods
from programs import HERE, run
from pydantic import TypeAdapter, ValidationError
from tour import LATEST, tour

# What the tour must draw out from each revision on, so that it can't pass by hearing little.
KINDS = {
    "2024-11-05": [
        *["text", "image", "resource"],
        *[
            "sampling/createMessage",
            "roots/list",
            "notifications/message",
            "notifications/progress",
        ],
        *["error", "isError", "blob", "messages", "completion", "resourceTemplates"],
    ],
    "2025-03-26": ["audio", "annotations"],
    "2025-06-18": ["resource_link", "structuredContent", "elicitation/create"],
    "2025-11-25": ["working", "completed", "failed", "cancelled"],
    LATEST: ["input_required", "inputRequests", "ttlMs"],
}


@pytest.fixture(scope="module", params=KINDS)
def revision(request):
    return request.param


@pytest.fixture(scope="module")
def heard(revision, binary, new_home):
    return tour([binary, "--home", new_home(), "serve"], revision)


def unknown_fields(sent, known, path):
    if isinstance(sent, list):
        sent, known = dict(enumerate(sent)), dict(enumerate(known))
    for key, value in sent.items() if isinstance(sent, dict) else []:
        if key in known:
            yield from unknown_fields(value, known[key], f"{path}.{key}")
        else:
            yield f"{path}.{key} is unknown"


def faults_by_python_sdk(method, message):
    try:
        TypeAdapter(JSONRPCMessage).validate_python(message)
        if "error" in message:
            return []
        sent = message.get("result", message)
        table = (
            methods.SERVER_RESULTS
            if "result" in message
            else methods.SERVER_NOTIFICATIONS
        )
        adapter = TypeAdapter(table[method, LATEST])
        parsed = adapter.validate_json(json.dumps(sent), strict=True, by_name=False)
    except ValidationError as error:
        return [str(error)]
    known = adapter.dump_python(parsed, mode="json", by_alias=True, exclude_unset=True)
    return list(unknown_fields(sent, known, method))


def faults(revision, heard):
    found, for_typescript = [], []
    for entry in heard:
        is_task = entry["method"].startswith("tasks/") or "taskId" in entry[
            "message"
        ].get("result", {})
        if revision == LATEST and not is_task:
            found += faults_by_python_sdk(**entry)
        else:
            for_typescript.append(entry)
    return found + run(
        ["node", HERE / "check_types.mjs"],
        {"revision": revision, "heard": for_typescript},
    )


def test_every_message_fits(revision, heard):
    assert faults(revision, heard) == []


def test_every_kind_of_message_was_heard(revision, heard):
    words = set(
        re.findall(r'"([\w/]+)"', json.dumps([entry["message"] for entry in heard]))
    )
    expected = {
        kind for since, kinds in KINDS.items() if since <= revision for kind in kinds
    }
    assert expected - words == set()


def spoiled(heard, method, spoil):
    """The first reply or notification of `method`, after `spoil` has changed its body."""
    entry = copy.deepcopy(next(entry for entry in heard if entry["method"] == method))
    spoil(entry["message"].get("result") or entry["message"]["params"])
    return [entry]


@pytest.mark.parametrize(
    ("method", "spoil", "named"),
    [
        (
            "tools/list",
            lambda result: result["tools"][0].pop("inputSchema"),
            "inputSchema",
        ),
        (
            "tools/list",
            lambda result: result["tools"][0].update(colour="red"),
            "colour",
        ),
        (
            "notifications/progress",
            lambda params: params.update(progress="1"),
            "progress",
        ),
    ],
    ids=["missing field", "unknown field", "wrong type"],
)
def test_a_spoiled_message_does_not_fit(revision, heard, method, spoil, named):
    [fault] = faults(revision, spoiled(heard, method, spoil))
    assert named in fault


@pytest.mark.parametrize("revision", ["2025-11-25", LATEST], indirect=True)
def test_a_spoiled_task_does_not_fit(revision, heard):
    assert faults(
        revision, spoiled(heard, "tasks/get", lambda task: task.update(status="asleep"))
    )
