"""What a server listed, answered and requested, in a form that is the same for both sides."""

import json
import re
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from arguments import arguments_for

# The HTTP client sets these, and under cubby that is the host.
TRANSPORT_HEADERS = {"connection", "content-length", "host", "transfer-encoding"}
TRANSPORT_HEADERS |= {"accept-encoding", "user-agent"}
# Node's `fetch` sends these unless it is told otherwise, and they ask for nothing.
IDLE_HEADERS = {"accept": "*/*", "accept-language": "*", "sec-fetch-mode": "cors"}
# Random ids and the time of day.
VARIES = [
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?",
]
# V8's words for a fault in a server's code, and those of QuickJS.
ENGINE_WORDS = {
    r"Cannot read properties of (\w+) \(reading ('.*?')\)": r"cannot read property \2 of \1",
    r"\S+ is not a function": "not a function",
}
LISTS = ["tools", "prompts"]


@dataclass
class Outcome:
    tool: str
    arguments: dict
    result: dict

    @property
    def succeeded(self):
        return not self.result["isError"]


@dataclass
class Transcript:
    # The items of each of `LISTS`, by name.
    lists: dict
    outcomes: list
    # Sorted and without repeats, as a server may send some at once, or again.
    requests: list

    def has_sent(self, key):
        return any(key in request for request in self.requests)


def record_both(sides, case, mock):
    """The original's transcript, and a function that gives cubby's for the same calls."""
    # Some servers offer more tools to a client that can be asked, as cubby can.
    capabilities = {"elicitation": {"form": {}, "url": {}}}
    capabilities |= {name: {} for name in case.recipe.get("client", [])}
    answers = {"elicitation/create": lambda _: {"action": "decline"}}
    options = {"capabilities": capabilities, "answers": answers}

    with sides.start(sides.original_program, case, mock, **options) as client:
        lists = read_lists(client, prefix="")
        # cubby lists from its cache, so it need not send these.
        early = seen(mock, case)
        calls = plan(case, lists["tools"])
        calls = json.loads(sides.fill(case, json.dumps(calls)))
        outcomes = call_all(client, case, calls, "")
        original = Transcript(lists, outcomes, seen(mock, case, early))

    def converted():
        with sides.start(sides.converted_program, case, mock, **options) as client:
            prefix = f"{case.name}_"
            lists = read_lists(client, prefix)
            outcomes = call_all(client, case, calls, prefix)
            return Transcript(lists, outcomes, seen(mock, case, early))

    return original, converted


def read_lists(client, prefix):
    lists = {}
    for kind in LISTS:
        is_offered = kind in client.greeting["capabilities"]
        is_offered = is_offered and "result" in client.reply(f"{kind}/list")
        items = client.listed(f"{kind}/list", kind) if is_offered else []
        lists[kind] = {
            item.pop("name").removeprefix(prefix): without_defaults(item, bool(prefix))
            for item in items
            if item["name"].startswith(prefix)
        }
    return lists


def without_defaults(item, is_converted):
    """MCP has two places for a title, and gives a meaning to what is left out."""
    annotations = item.pop("annotations", None) or {}
    title = annotations.pop("title", None)
    # Python removes the indent of a docstring from 3.13 on, and the original may run on less.
    item["description"] = re.sub(r"\n +", "\n", item.get("description") or "").strip()
    item = {"title": title, "annotations": annotations} | item
    # cubby offers a required task as an optional one, and makes a plain call of an optional one.
    support = item.pop("execution", {}).get("taskSupport")
    item["is_task"] = support == ("optional" if is_converted else "required")
    # MCP requires this, and cubby supplies it.
    item.get("inputSchema", {}).setdefault("type", "object")
    for argument in item.get("arguments") or []:
        argument["required"] = bool(argument.get("required"))
    return {key: without_any_items(value) for key, value in item.items() if value}


def without_any_items(schema):
    """cubby gives every array `items`, as some clients need that. An empty one allows anything."""
    if isinstance(schema, list):
        return [without_any_items(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    members = [member for member in schema.items() if member != ("items", {})]
    return {key: without_any_items(value) for key, value in members}


def plan(case, tools):
    """The case's own calls, and then one with made-up arguments for other tools."""
    calls = [(call["tool"], call.get("arguments", {})) for call in case.calls]
    done = {*case.skip, *(name for name, _ in calls)}
    others = [name for name in tools if name not in done][: case.made_up_calls]
    return calls + [(name, arguments_for(tools[name])) for name in others]


def call_all(client, case, calls, prefix):
    outcomes = []
    for tool, arguments in calls:
        reply = client.reply("tools/call", name=prefix + tool, arguments=arguments)
        result = without_expected_refusals(case, result_of(reply))
        outcomes.append(Outcome(tool, arguments, masked(case, result)))
    return outcomes


def without_expected_refusals(case, result):
    """cubby ends a result with two lines for each thing that it has refused."""
    if not case.ungranted:
        return result
    places = "|".join(map(re.escape, case.ungranted))
    refusal = rf"\n*{case.name} may not [a-z, ]+ ({places})\.\n.*"
    content = []
    for block in result["content"]:
        text, count = re.subn(refusal, "", block.get("text", ""))
        if text or not count:
            content.append(block | {"text": text} if count else block)
    return result | {"content": content}


def result_of(reply):
    """A protocol error counts as a tool's error with the same text."""
    if "error" in reply:
        content = [{"type": "text", "text": reply["error"]["message"]}]
        return {"content": content, "structuredContent": None, "isError": True}
    result = reply["result"]
    is_error = result.get("isError", False)
    return {
        "content": result.get("content", []),
        # cubby leaves it out of an error if it does not fit the output schema of the tool.
        "structuredContent": None if is_error else result.get("structuredContent"),
        "isError": is_error,
    }


def seen(mock, case, ignored=()):
    requests = [
        masked(case, describe(request))
        for request in mock.requests
        if request.host not in case.ungranted
    ]
    texts = {json.dumps(request, sort_keys=True) for request in requests}
    return sorted(texts.difference(ignored))


def describe(request):
    target, headers, body = urlsplit(request.target), request.headers, request.body
    if boundary := re.search("boundary=(.+)", headers.get("content-type", "")):
        headers = headers | {"content-type": "multipart/form-data"}
        body = body.replace(boundary[1], "BOUNDARY")
    if basic := re.fullmatch("Basic (.+)", headers.get("authorization", "")):
        with suppress(ValueError):
            headers = headers | {
                "authorization": f"Basic {b64decode(basic[1]).decode()}"
            }
    with suppress(ValueError):
        body = json.loads(body)
    return {
        "address": f"{request.method} {request.host}{target.path}",
        "query": parse_qsl(target.query, keep_blank_values=True),
        "headers": {
            name: value
            for name, value in headers.items()
            if name not in TRANSPORT_HEADERS and IDLE_HEADERS.get(name) != value
        },
        "body": body,
    }


def masked(case, value):
    if isinstance(value, dict):
        return {key: masked(case, member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [masked(case, item) for item in value]
    if isinstance(value, str):
        for theirs, ours in ENGINE_WORDS.items():
            value = re.sub(theirs, ours, value)
        return re.sub("|".join(VARIES + case.varies), "…", value)
    return value


def text_of(result):
    return "\n".join(block.get("text") or str(block) for block in result["content"])
