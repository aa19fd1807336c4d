"""Remote servers on the TypeScript SDK and on FastMCP, added by their URL and used through cubby."""

import functools
import json
from contextlib import ExitStack

import httpx2
import pytest
from servers.stdio_client import Client
from serving import Home, eventually
from upstream import COMMANDS, Upstream

ALL = list(COMMANDS)
# A stateless server with JSON replies can send nothing but its answer.
STREAMING = [kind for kind in ALL if not kind.endswith("json")]
TYPESCRIPT = [kind for kind in STREAMING if not kind.startswith("fastmcp")]
ELICITING = [kind for kind in TYPESCRIPT if kind >= "2025-06-18"]


@pytest.fixture(scope="module")
def upstream_of():
    """Each kind is started once, as that takes longer than its tests."""
    with ExitStack() as upstreams:
        yield functools.cache(lambda kind: upstreams.enter_context(Upstream(kind)))


@pytest.fixture
def upstream(upstream_of, kind):
    return upstream_of(kind)


@pytest.fixture
def home(binary, tmp_path):
    return Home(binary, tmp_path)


@pytest.fixture
def client(home, upstream):
    with add_and_serve(home, upstream.url) as client:
        yield client


def add_and_serve(home, url):
    home.cubby("add", url, "--as", "shop", "--yes")
    answer = {"action": "accept", "content": {"glaze": "celadon"}}
    return Client(
        [*home.command, "serve"],
        capabilities={"elicitation": {}},
        answers={"elicitation/create": lambda _: answer},
    )


@pytest.mark.parametrize("kind", ALL)
def test_tools_resources_and_prompts(client):
    assert {"shop_echo", "shop_count"} <= set(client.tools())
    assert client.text("shop_echo", text="Größe\n日本語") == "Größe\n日本語"

    (resource,) = client.listed("resources/list", "resources")
    (content,) = client.result("resources/read", uri=resource["uri"])["contents"]
    assert content["text"] == "Fire it slowly."

    (prompt,) = client.listed("prompts/list", "prompts")
    got = client.result("prompts/get", name=prompt["name"], arguments={"subject": "it"})
    assert [it["content"]["text"] for it in got["messages"]] == ["Review it."]


@pytest.mark.parametrize("kind", STREAMING)
def test_progress_comes_before_the_result_under_the_clients_token(client):
    call = {"name": "shop_count", "arguments": {"to": 3}}
    result = client.result("tools/call", **call, _meta={"progressToken": "mine"})
    assert result["content"][0]["text"] == "Counted to 3."
    assert client.params_of("notifications/progress") == [
        {"progressToken": "mine", "progress": step, "total": 3} for step in [1, 2, 3]
    ]


@pytest.mark.parametrize("kind", ELICITING)
def test_a_question_reaches_the_client_and_its_answer_the_server(client):
    assert client.text("shop_ask") == "celadon"
    (question,) = client.params_of("elicitation/create")
    assert "Which glaze?" in question["message"]


@pytest.mark.parametrize("kind", TYPESCRIPT)
def test_a_cancellation_reaches_the_server(client):
    def waits():
        return json.loads(client.text("shop_waits"))

    request = client.begin("tools/call", name="shop_wait", arguments={})
    eventually("the call to begin", lambda: waits() == {"begun": 1, "cancelled": 0})
    client.notify("notifications/cancelled", requestId=request)
    eventually("the call to end", lambda: waits() == {"begun": 1, "cancelled": 1})
    assert not client.is_answered(request)


@pytest.mark.parametrize("kind", TYPESCRIPT)
def test_a_changed_tool_is_announced_served_and_reported(client, home):
    client.tools()
    client.text("shop_describe", description="Says it again.")
    client.wait_for("notifications/tools/list_changed")
    tools = {it["name"]: it for it in client.listed("tools/list", "tools")}
    assert tools["shop_echo"]["description"] == "Says it again."
    assert "Says it again." in home.cubby("list")


@pytest.mark.parametrize("kind", ALL)
def test_the_first_call_after_a_restart_succeeds(client, upstream):
    assert client.text("shop_echo", text="before") == "before"
    upstream.restart()
    assert client.text("shop_echo", text="after") == "after"


@pytest.mark.parametrize("kind", ["fastmcp", "fastmcp-sse"])
def test_fastmcps_redirect_from_a_trailing_slash_is_followed(home, upstream):
    url = f"{upstream.url}/"
    assert httpx2.post(url).headers["location"] == upstream.url
    with add_and_serve(home, url) as client:
        assert client.text("shop_echo", text="moved") == "moved"
