"""The features of MCP besides tools, with `server-everything`.

Each test runs on the original too, which shows that it expects the right thing.
"""

import base64
import gzip
import json
import re
import subprocess

import cases
import pytest

CASE = cases.load("stage")["everything"]
DOCUMENT = "demo://resource/static/document/features.md"
ANSWERS = {
    "elicitation/create": lambda _: {"action": "accept", "content": {"name": "Zoë"}},
    "roots/list": lambda _: {
        "roots": [{"uri": "file:///projects/shop", "name": "Shop"}]
    },
    "sampling/createMessage": lambda _: {
        "role": "assistant",
        "model": "test",
        "content": {"type": "text", "text": "Forty-two"},
    },
}
CAPABILITIES = {"elicitation": {"form": {}}, "roots": {}, "sampling": {}}


@pytest.fixture(params=["original", "converted"])
def side(request):
    return request.param


@pytest.fixture
def prefix(side):
    return "everything_" if side == "converted" else ""


@pytest.fixture
def client(sides, side, mock):
    assert not (error := sides.added(CASE).error), error
    program = getattr(sides, f"{side}_program")
    options = {"capabilities": CAPABILITIES, "answers": ANSWERS}
    with sides.start(program, CASE, mock, **options) as client:
        # The original adds the tools that ask questions just after the handshake.
        client.tools()
        yield client


def read(client, uri):
    [content] = client.result("resources/read", uri=uri)["contents"]
    assert content["uri"] == uri
    return content


def uris(client):
    return [
        resource["uri"] for resource in client.listed("resources/list", "resources")
    ]


def begin_long_operation(client, prefix, **arguments):
    name = f"{prefix}trigger-long-running-operation"
    meta = {"progressToken": "mine"}
    return client.begin("tools/call", name=name, arguments=arguments, _meta=meta)


def test_a_resource_is_listed_and_read(client):
    assert DOCUMENT in uris(client)
    assert read(client, DOCUMENT)["text"].startswith("# Everything Server - Features")


def test_a_template_is_listed_and_read(client):
    templates = client.listed("resources/templates/list", "resourceTemplates")
    [template] = [t["uriTemplate"] for t in templates if "blob" in t["uriTemplate"]]
    blob = read(client, template.format(resourceId=7))["blob"]
    assert base64.b64decode(blob).startswith(b"Resource 7:")


def test_a_new_resource_is_announced_listed_and_read(client, prefix):
    changed = "notifications/resources/list_changed"
    uri = "demo://resource/session/hello.gz"
    assert uri not in uris(client)
    before = len(client.params_of(changed))
    data = "data:text/plain,hello"
    result = client.call(f"{prefix}gzip-file-as-resource", name="hello.gz", data=data)
    assert result["content"][0].get("uri") == uri, result
    client.wait_for(changed, before + 1)
    assert uri in uris(client)
    assert gzip.decompress(base64.b64decode(read(client, uri)["blob"])) == b"hello"


def test_a_subscriber_hears_of_updates_between_its_calls(client, prefix):
    updated = "notifications/resources/updated"
    client.result("resources/subscribe", uri=DOCUMENT)
    client.text(f"{prefix}toggle-subscriber-updates")
    # The first comes at once, and the second from a timer.
    assert [update["uri"] for update in client.wait_for(updated, 2)] == [DOCUMENT] * 2

    client.result("resources/unsubscribe", uri=DOCUMENT)
    for _ in ["off", "on"]:
        client.text(f"{prefix}toggle-subscriber-updates")
    client.text(f"{prefix}echo", message="later")
    assert len(client.params_of(updated)) == 2


def test_a_prompt_takes_arguments(client, prefix):
    arguments = {"city": "Zürich"}
    prompt = client.result(
        "prompts/get", name=f"{prefix}args-prompt", arguments=arguments
    )
    assert "Zürich" in prompt["messages"][0]["content"]["text"]


def test_a_prompt_embeds_a_resource(client, prefix):
    arguments = {"resourceType": "Text", "resourceId": "3"}
    name = f"{prefix}resource-prompt"
    prompt = client.result("prompts/get", name=name, arguments=arguments)
    resource = prompt["messages"][1]["content"]["resource"]
    assert resource["uri"] == "demo://resource/dynamic/text/3"


def test_an_argument_is_completed_from_the_others(client, prefix):
    result = client.result(
        "completion/complete",
        ref={"type": "ref/prompt", "name": f"{prefix}completable-prompt"},
        argument={"name": "name", "value": "A"},
        context={"arguments": {"department": "Engineering"}},
    )
    assert result["completion"]["values"] == ["Alice"]


def test_a_templates_variable_is_completed(client):
    result = client.result(
        "completion/complete",
        ref={
            "type": "ref/resource",
            "uri": "demo://resource/dynamic/text/{resourceId}",
        },
        argument={"name": "resourceId", "value": "4"},
    )
    assert result["completion"]["values"] == ["4"]


def test_progress_comes_before_the_result(client, prefix):
    client.finish(begin_long_operation(client, prefix, duration=0.3, steps=3))
    assert client.params_of("notifications/progress") == [
        {"progressToken": "mine", "progress": step, "total": 3} for step in [1, 2, 3]
    ]


def test_a_cancelled_call_gets_no_answer_and_the_server_keeps_its_memory(
    client, prefix
):
    toggle = f"{prefix}toggle-subscriber-updates"
    assert client.text(toggle).startswith("Started")
    request = begin_long_operation(client, prefix, duration=2, steps=4)
    client.wait_for("notifications/progress")
    client.notify("notifications/cancelled", requestId=request)
    # This one ends after the first would have.
    later = client.finish(begin_long_operation(client, prefix, duration=2, steps=1))
    assert "completed" in later["result"]["content"][0]["text"]
    assert not client.is_answered(request)
    assert client.text(toggle).startswith("Stopped")


def test_logs_come_from_the_clients_level_up(client, prefix):
    client.result("logging/setLevel", level="error")
    # Every other call logs once, at one of the eight levels by chance.
    for _ in range(60):
        client.text(f"{prefix}toggle-simulated-logging")
    logs = client.params_of("notifications/message")
    logs = [log for log in logs if "message" in str(log["data"])]
    assert logs
    for log in logs:
        assert log["level"] in ["error", "critical", "alert", "emergency"]
        assert log["data"].lower().startswith(log["level"])


def test_sampling(client, prefix):
    text = client.text(f"{prefix}trigger-sampling-request", prompt="Six sevens?")
    [question] = client.params_of("sampling/createMessage")
    assert "Six sevens?" in json.dumps(question["messages"])
    assert "Forty-two" in text


def test_elicitation(client, prefix):
    result = client.call(f"{prefix}trigger-elicitation-request")
    [question] = client.params_of("elicitation/create")
    assert question["requestedSchema"]["required"] == ["name"]
    assert "Name: Zoë" in result["content"][1]["text"]


def test_roots(client, prefix):
    assert "1. Shop\n   URI: file:///projects/shop" in client.text(
        f"{prefix}get-roots-list"
    )


def test_a_task_runs_to_its_result(client, prefix):
    name, arguments = f"{prefix}simulate-research-query", {"topic": "cafés"}
    started = client.result("tools/call", name=name, arguments=arguments, task={})
    result = client.result("tasks/result", taskId=started["task"]["taskId"])
    assert "Research Report: cafés" in result["content"][0]["text"]


def test_the_server_sees_a_placeholder_in_place_of_a_key(sides, mock):
    def cubby(*arguments, **options):
        subprocess.run([*sides.cubby, *arguments], check=True, **options)

    cubby("secret", "set", "demo", input=b"the-real-key")
    cubby("allow", "everything", "--secret", "DEMO_KEY=demo@demo.test")
    with sides.start(sides.converted_program, CASE, mock) as client:
        text = client.text("everything_get-env")
    assert re.fullmatch("[a-z0-9]{40}", json.loads(text)["DEMO_KEY"])
    assert "the-real-key" not in text
