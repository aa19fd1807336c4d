"""A visit by langchain-mcp-adapters. Reads a connection from stdin, and prints what it saw."""

import asyncio
import json
import sys

from langchain_mcp_adapters.client import MultiServerMCPClient


async def visit(connection):
    client = MultiServerMCPClient({"cubby": connection})
    tools = {tool.name: tool for tool in await client.get_tools()}
    deposit = {"principal": 1000, "rate": 10, "years": 2}
    [resource] = await client.get_resources("cubby", uris="test://template/7/data")
    [message] = await client.get_prompt(
        "cubby", "finance_savings_plan", arguments={"goal": "a kiln"}
    )
    return {
        "growth": await tools["finance_compound_interest"].ainvoke(deposit),
        "chart": await tools["finance_growth_chart"].ainvoke(deposit),
        "resource": resource.as_string(),
        "prompt": message.content,
    }


print(json.dumps(asyncio.run(visit(json.load(sys.stdin)))))
