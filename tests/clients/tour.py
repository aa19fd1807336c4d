"""Draws from the server every kind of message that `conformance` and `finance` can cause."""

import itertools
import json
import subprocess
import threading
import time

from programs import DEADLINE_SECONDS

LATEST = "2026-07-28"
META = "io.modelcontextprotocol/"
WATCHED = "test://watched-resource"
DEPOSIT = {"principal": 1000, "rate": 5, "years": 2}

# A value for each name that some tool, prompt or form requires.
VALUES = {
    **DEPOSIT,
    **dict.fromkeys(
        ["name", "prompt", "message", "region", "filename", "goal"], "text"
    ),
    **dict.fromkeys(["arg1", "arg2", "username", "email", "color", "context"], "text"),
    **dict.fromkeys(["ok", "confirm"], True),
    "resourceUri": "test://embedded",
    "seconds": 0,
}


def filled(names):
    return {name: VALUES[name] for name in names}


def answer(question):
    match question["method"]:
        case "elicitation/create":
            form = question["params"]["requestedSchema"]
            return {"action": "accept", "content": filled(form.get("required", []))}
        case "sampling/createMessage":
            return {
                "role": "assistant",
                "model": "none",
                "content": {"type": "text", "text": "Hi"},
            }
        case "roots/list":
            return {"roots": [{"uri": "file:///a"}]}


def answers(questions):
    return {key: answer(question) for key, question in questions.items()}


class Recorder:
    """A raw client. `heard` has each message from the server, with the method that it is or answers."""

    def __init__(self, process, revision):
        self.process, self.revision = process, revision
        self.heard, self.methods, self.ids = [], {}, itertools.count()
        self.capabilities = {"sampling": {}, "roots": {}}
        if revision >= "2025-06-18":
            self.capabilities["elicitation"] = {}

    def send(self, **message):
        print(
            json.dumps({"jsonrpc": "2.0", **message}),
            file=self.process.stdin,
            flush=True,
        )

    def start(self, method, **params):
        if self.revision == LATEST:
            params["_meta"] = params.get("_meta", {}) | {
                META + "protocolVersion": LATEST,
                META + "clientCapabilities": self.capabilities,
                META + "logLevel": "debug",
            }
        self.methods[number := next(self.ids)] = method
        self.send(id=number, method=method, params=params)
        return number

    def hear(self):
        line = self.process.stdout.readline()
        assert line, "the server exited, or passed the deadline"
        message = json.loads(line)
        method = message.get("method") or self.methods[message["id"]]
        self.heard.append({"method": method, "message": message})
        if "method" in message and "id" in message:
            self.send(id=message["id"], result=answer(message))
        return message

    def wait_for(self, method):
        while all(entry["method"] != method for entry in self.heard):
            self.hear()

    def request(self, method, **params):
        """Returns the result after any rounds of questions, or `{}` for an error."""
        number = self.start(method, **params)
        while "method" in (message := self.hear()) or message["id"] != number:
            pass
        result = message.get("result", {})
        if result.get("resultType") != "input_required":
            return result
        params["inputResponses"] = answers(result["inputRequests"])
        return self.request(method, **params | {"requestState": result["requestState"]})

    def call(self, name, arguments, **params):
        meta = {"progressToken": name}
        return self.request(
            "tools/call", name=name, arguments=arguments, _meta=meta, **params
        )


def connect(client):
    if client.revision == LATEST:
        client.request("server/discover")
        changes = {"toolsListChanged": True, "promptsListChanged": True}
        client.start(
            "subscriptions/listen",
            notifications=changes | {"resourceSubscriptions": [WATCHED]},
        )
        client.wait_for("notifications/subscriptions/acknowledged")
        return
    hello = {
        "capabilities": client.capabilities,
        "clientInfo": {"name": "tour", "version": "1"},
    }
    reply = client.request("initialize", protocolVersion=client.revision, **hello)
    assert reply["protocolVersion"] == client.revision
    client.send(method="notifications/initialized")
    client.request("ping")
    client.request("logging/setLevel", level="debug")
    client.request("resources/subscribe", uri=WATCHED)


def use_tools(client):
    for tool in client.request("tools/list")["tools"]:
        if not tool["name"].startswith("cubby_"):
            client.call(tool["name"], filled(tool["inputSchema"].get("required", [])))
    client.call("no_such_tool", {})
    # Long enough to come back as its beginning and a link.
    client.call("test_custom_header", {"region": "x" * 3_000_000})
    for change in ["tools/list_changed", "prompts/list_changed", "resources/updated"]:
        client.wait_for(f"notifications/{change}")


def use_resources_and_prompts(client):
    client.request("resources/templates/list")
    listed = [
        resource["uri"] for resource in client.request("resources/list")["resources"]
    ]
    for uri in [*listed, "test://template/7/data", "test://missing"]:
        client.request("resources/read", uri=uri)
    for prompt in client.request("prompts/list")["prompts"]:
        required = [a["name"] for a in prompt.get("arguments", []) if a.get("required")]
        client.request("prompts/get", name=prompt["name"], arguments=filled(required))
    template = {"type": "ref/resource", "uri": "finance://rates/{country}"}
    client.request(
        "completion/complete", ref=template, argument={"name": "country", "value": ""}
    )


def use_tasks(client):
    if client.revision == LATEST:
        client.capabilities["extensions"] = {META + "tasks": {}}

    def start(name, arguments):
        if client.revision == LATEST:
            return client.call(name, arguments)["taskId"]
        return client.call(name, arguments, task={})["task"]["taskId"]

    for name, arguments in [
        ("finance_savings_report", DEPOSIT),
        ("confirm_delete", filled(["filename"])),
        ("failing_job", {}),
        ("protocol_error_job", {}),
    ]:
        task = start(name, arguments)
        if client.revision != LATEST:
            client.request("tasks/result", taskId=task)
        while (state := client.request("tasks/get", taskId=task))["status"] not in (
            "completed",
            "failed",
        ):
            if questions := state.get("inputRequests"):
                client.request(
                    "tasks/update", taskId=task, inputResponses=answers(questions)
                )
            time.sleep(0.05)
    task = start("slow_compute", {"seconds": DEADLINE_SECONDS})
    client.request("tasks/get", taskId=task)
    client.request("tasks/cancel", taskId=task)
    client.request("tasks/get", taskId=task)


def tour(command, revision):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        deadline = threading.Timer(DEADLINE_SECONDS, process.kill)
        deadline.start()
        try:
            client = Recorder(process, revision)
            connect(client)
            use_tools(client)
            use_resources_and_prompts(client)
            if revision >= "2025-11-25":
                use_tasks(client)
            return client.heard
        finally:
            deadline.cancel()
            process.kill()
