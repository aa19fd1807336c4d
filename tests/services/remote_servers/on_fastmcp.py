"""A server on FastMCP, with part of what `features.mjs` has. `on_fastmcp.py http|sse PORT`"""

import socket
import sys

import uvicorn
from fastmcp import Context, FastMCP

server = FastMCP("workshop")


@server.tool
def echo(text: str) -> str:
    """Returns its text."""
    return text


@server.tool
async def count(to: int, context: Context) -> str:
    for progress in range(1, to + 1):
        await context.report_progress(progress, to)
    return f"Counted to {to}."


@server.resource("notes://kiln")
def kiln() -> str:
    return "Fire it slowly."


@server.prompt
def review(subject: str) -> str:
    return f"Review {subject}."


transport, port = sys.argv[1:]
config = uvicorn.Config(server.http_app("/mcp", transport=transport), access_log=False)
listener = socket.create_server(("127.0.0.1", int(port)))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(config).run([listener])
