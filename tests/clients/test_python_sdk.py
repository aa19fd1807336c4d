"""The official Python SDK, on each transport, with and without the handshake."""

import shutil
from contextlib import asynccontextmanager, nullcontext

import anyio
import httpx2
import mcp_types as types
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from programs import DEADLINE_SECONDS

LATEST, WITH_HANDSHAKE = "2026-07-28", "2025-11-25"
DEPOSIT = {"principal": 1000, "rate": 10, "years": 2}

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.parametrize(
        ("transport", "revision"),
        [
            ("stdio", LATEST),
            ("stdio", WITH_HANDSHAKE),
            ("http", LATEST),
            ("http", WITH_HANDSHAKE),
            ("sse", WITH_HANDSHAKE),
        ],
    ),
]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def connect(transport, endpoint, revision):
    @asynccontextmanager
    async def connect(**options):
        http = httpx2.AsyncClient(
            headers=endpoint.get("headers"), timeout=DEADLINE_SECONDS
        )
        if transport == "stdio":
            server = StdioServerParameters(**endpoint)
        elif transport == "sse":
            server = sse_client(**endpoint)
        else:
            server = streamable_http_client(endpoint["url"], http_client=http)
        mode = "auto" if revision == LATEST else "legacy"
        with anyio.fail_after(DEADLINE_SECONDS):
            async with http, Client(server, mode=mode, **options) as client:
                assert client.protocol_version == revision
                yield client

    return connect


async def tool_names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


async def test_a_plugin_dropped_in_is_announced_listed_and_called(
    connect, revision, home, plugins
):
    send, changes = anyio.create_memory_object_stream(10)

    async def on_message(message):
        if isinstance(message, types.ToolListChangedNotification):
            await send.send(message)

    async with send, changes, connect(message_handler=on_message) as client:
        assert "echo_echo" not in await tool_names(client)
        is_latest = revision == LATEST
        async with (
            client.listen(tools_list_changed=True)
            if is_latest
            else nullcontext(changes) as heard
        ):
            shutil.copy(plugins / "echo.wasm", home / "plugins")
            # The plugins that were there at the start may be announced too.
            async for _ in heard:
                if "echo_echo" in await tool_names(client):
                    break
        result = await client.call_tool("echo_echo", {"text": "grüße 🦀"})
        assert result.content[0].text == "grüße 🦀"


async def test_results_and_errors(connect):
    async with connect() as client:
        growth = await client.call_tool("finance_compound_interest", DEPOSIT)
        assert growth.structured_content == {"balance": 1210, "interest": 210}
        refusal = await client.call_tool(
            "finance_compound_interest", DEPOSIT | {"years": "two"}
        )
        assert refusal.is_error
        assert "years" in refusal.content[0].text
        with pytest.raises(MCPError, match="no_such_tool"):
            await client.call_tool("no_such_tool")


async def test_elicitation_sampling_and_roots(connect):
    async def elicit(_context, question):
        assert question.message == "[plugin conformance] What is your name?"
        return types.ElicitResult(action="accept", content={"name": "Ada"})

    async def sample(_context, question):
        assert question.messages[0].content.text == "Generate a greeting"
        reply = types.TextContent(text="Hello!")
        return types.CreateMessageResult(role="assistant", content=reply, model="none")

    async def list_roots(_context):
        return types.ListRootsResult(
            roots=[types.Root(uri="file:///a"), types.Root(uri="file:///b")]
        )

    async with connect(
        elicitation_callback=elicit,
        sampling_callback=sample,
        list_roots_callback=list_roots,
    ) as client:
        result = await client.call_tool("test_input_required_result_multiple_inputs")
        assert result.content[0].text == "Hello! Ada has 2 roots."


async def test_progress(connect):
    send, reports = anyio.create_memory_object_stream(10)

    async def on_progress(done, total, _message):
        await send.send((done, total))

    async with send, reports, connect() as client:
        await client.call_tool("test_tool_with_progress", progress_callback=on_progress)
        assert [await reports.receive() for _ in range(3)] == [
            (0, 100),
            (50, 100),
            (100, 100),
        ]


async def test_resources_prompts_and_completion(connect):
    async with connect() as client:
        resources = (await client.list_resources()).resources
        assert "test://static-text" in [resource.uri for resource in resources]
        templates = (await client.list_resource_templates()).resource_templates
        assert "finance://rates/{country}" in [
            template.uri_template for template in templates
        ]
        read = await client.read_resource("test://template/7/data")
        assert "Data for ID: 7" in read.contents[0].text

        name = "test_prompt_with_arguments"
        prompt = await client.get_prompt(name, {"arg1": "a", "arg2": "b"})
        assert (
            prompt.messages[0].content.text
            == "Prompt with arguments: arg1='a', arg2='b'"
        )
        offer = await client.complete(
            types.PromptReference(name=name), {"name": "arg1", "value": "par"}
        )
        assert offer.completion.values == ["paris", "park", "party"]
