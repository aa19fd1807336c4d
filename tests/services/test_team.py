"""People who have signed in: what each may use, that they stay apart, and who approves."""

import json
import re
from http.server import BaseHTTPRequestHandler

import pytest
from loopback import Loopback
from serving import eventually

TASKS = {"io.modelcontextprotocol/tasks": {}}


@pytest.fixture
def start(provider, new_home, serve):
    """Gives a home with `config`, its server, and a way to sign in there."""

    def start(config):
        issuer = f"oauth.issuer = '{provider.issuer}'"
        config = f"{issuer}\nplugins.conformance.prefix = ''\n{config}"
        home = new_home("conformance", "echo", "puppet", config=config)
        server = serve(home)

        def sign_in(user, scope="mcp notes"):
            token = provider.token(user, server.url, scope)
            return server.client(token, elicitation={}, extensions=TASKS)

        return home, server, sign_in

    return start


def act(client, **script):
    return json.loads(client.text("puppet_act", **script))


def send(server, client, method, path="/mcp", headers=None, **params):
    """A request from before 2026-07-28."""
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return server.http.post(
        path, headers=client.headers | (headers or {}), json=message
    )


def events(response):
    lines = response.iter_lines()
    return (line.removeprefix("data: ") for line in lines if line.startswith("data: "))


def test_two_people_see_nothing_of_each_other(start, tmp_path):
    home, server, sign_in = start(
        "limits.inline_result_size = '4KiB'\n"
        f"plugins.puppet.write = ['{tmp_path}/${{subject}}']"
    )
    first, second = sign_in("first"), sign_in("second")
    namesake = server.client(home.token("first"), elicitation={}, extensions=TASKS)
    note = str(tmp_path / "user-first/note")
    act(first, count="check", write=note)
    task = first.call("slow_compute", seconds=3000)["taskId"]
    kept = first.call("echo_echo", text="a" * 5000)["content"][2]["uri"]
    question = {"name": "test_input_required_result_elicitation"}
    question["requestState"] = first.result("tools/call", **question)["requestState"]
    greeting = send(server, first, "initialize", protocolVersion="2025-11-25")
    session = {"Mcp-Session-Id": greeting.headers["mcp-session-id"]}

    def reach(client):
        return {
            "state": act(client, count="check")["count"] > 1,
            "file": act(client, read=note)["read"] == "written",
            "task": "result" in client.reply("tasks/get", taskId=task),
            "task's end": "result" in client.reply("tasks/cancel", taskId=task),
            "kept result": "result" in client.reply("resources/read", uri=kept),
            "request state": "result" in client.reply("tools/call", **question),
            "session": send(server, client, "ping", headers=session).is_success,
        }

    for other in [second, namesake]:
        assert not any((reached := reach(other)).values()), reached
    assert all((reached := reach(sign_in("first"))).values()), reached


@pytest.mark.parametrize(
    ("listener", "scope", "hears"),
    [("first", "notes", True), ("second", "notes", False), ("first", "mcp", False)],
)
def test_an_update_goes_only_to_the_person_who_caused_it(start, listener, scope, hears):
    _, server, sign_in = start("plugins.conformance.callers = ['scope:notes']")
    first = sign_in("first")
    wanted = {
        "toolsListChanged": True,
        "resourceSubscriptions": ["test://watched-resource"],
    }
    listen = sign_in(listener, scope).request(
        "subscriptions/listen", notifications=wanted
    )
    first.tools()
    with server.http.stream("POST", **listen) as stream:
        heard = (json.loads(event)["method"] for event in events(stream))
        assert next(heard) == "notifications/subscriptions/acknowledged"
        first.call("test_trigger_resource_update")
        first.call("test_trigger_tool_change")
        assert (next(heard) == "notifications/resources/updated") == hears


def test_groups_decide_by_the_token_of_each_request(start, provider):
    provider.configure(groups={"first": ["staff", "leads"], "second": ["staff"]})
    _, server, sign_in = start(
        "oauth.callers = ['group:staff']\nplugins.echo.callers = ['group:leads']"
    )
    first, second = sign_in("first"), sign_in("second")
    assert sign_in("approver").post("tools/list").status_code == 403
    assert first.text("echo_echo", text="hello") == "hello"
    assert set(first.tools()) - set(second.tools()) == {"echo_echo"}
    refusal = second.reply("tools/call", name="echo_echo")
    assert "There is no tool" in refusal["error"]["message"]

    provider.configure(groups={"first": ["staff"]})
    with server.http.stream("GET", "/sse", headers=first.headers) as stream:
        heard = events(stream)
        path = next(heard)
        for client, sees in [(first, True), (sign_in("first"), False)]:
            send(server, client, "tools/list", path)
            assert ("echo_echo" in next(heard)) == sees


@pytest.fixture
def webhook():
    """Its `posts` are the paths and bodies that came. It fails the first."""

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.posts.append((self.path, json.loads(body)))
            self.send_response(500 if len(server.posts) == 1 else 204)
            self.end_headers()

    with Loopback(Receiver) as server:
        server.posts = []
        yield server


@pytest.mark.parametrize("values", [False, True])
def test_an_approver_hears_of_a_call_and_decides(start, webhook, values):
    home, server, sign_in = start(
        "plugins.puppet.approve = ['act']\n[approvals]\n"
        "approvers = ['group:approvers']\nwebhook = '${secret:hook}'\n"
        + "values = true"
        * values
    )
    url = f"{webhook.origin}/hidden-part"
    home.cubby("secret", "set", "hook", stdin=url)
    first, approver = sign_in("first"), sign_in("approver")
    waiting = first.failure("puppet_act", note="private")
    id = re.search(r"the id (\w+)", waiting)[1]

    [(path, told)] = eventually("the second attempt", lambda: webhook.posts[1:])
    assert path == "/hidden-part"
    assert [told[key] for key in ["id", "caller", "tool"]] == [
        id,
        "user:first",
        "puppet_act",
    ]
    assert ("private" in json.dumps(told)) == values
    assert first.failure("puppet_act", note="private") == waiting
    assert len(webhook.posts) == 2

    for client, status in [(first, 403), (approver, 200)]:
        listed = server.http.get("/approvals", headers=client.headers)
        decided = server.http.post(f"/approvals/{id}/grant", headers=client.headers)
        assert (listed.status_code, decided.status_code) == (status, status)
    assert listed.json()[0]["call"]["arguments"] == {"note": "private"}
    act(first, note="private")
    assert f"{id} granted by user:approver" in home.cubby("log")
