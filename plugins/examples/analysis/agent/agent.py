"""A LangGraph agent whose tools are cubby's. docs/agent.md says how to run it.

The graph is the usual loop of a model and its tools. Which calls need approval is up to the server.
"""

import argparse
import asyncio
import logging
import os
from datetime import timedelta

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.tools import BaseTool
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.sessions import StreamableHttpConnection
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from patience import wait_for_approval
from scripted import ScriptedModel


def build_graph(
    model: BaseChatModel, tools: list[BaseTool]
) -> CompiledStateGraph[MessagesState]:
    model_with_tools = model.bind_tools(tools)

    async def think(state: MessagesState) -> dict[str, list[BaseMessage]]:
        return {"messages": [await model_with_tools.ainvoke(state["messages"])]}

    graph = StateGraph(MessagesState)
    graph.add_node("model", think)
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile()


async def run(url: str, token: str, dataset: str, column: str) -> str:
    cubby: StreamableHttpConnection = {
        "transport": "streamable_http",
        "url": url,
        "headers": {"Authorization": f"Bearer {token}"},
        # Without it, the client waits for ever on a server that stops in the middle of a reply.
        "session_kwargs": {"read_timeout_seconds": timedelta(seconds=60)},
    }
    client = MultiServerMCPClient(
        {"cubby": cubby}, tool_interceptors=[wait_for_approval]
    )
    graph = build_graph(
        ScriptedModel(dataset=dataset, column=column), await client.get_tools()
    )
    task = HumanMessage(f"Find the mean of {column} in {dataset}, and save it.")
    state = await graph.ainvoke({"messages": [task]})
    return str(state["messages"][-1].text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Saves the mean of a column. CUBBY_TOKEN signs it in."
    )
    parser.add_argument("url", help="such as http://127.0.0.1:8080/mcp")
    parser.add_argument("dataset", help="the full path of a CSV file on the server")
    parser.add_argument("column")
    logging.basicConfig(format="%(message)s")
    print(
        asyncio.run(run(token=os.environ["CUBBY_TOKEN"], **vars(parser.parse_args())))
    )
