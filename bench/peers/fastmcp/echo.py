"""`echo` on FastMCP. `echo.py [ADDRESS]`"""

import sys

# Only the benchmark installs it.
from fastmcp import FastMCP  # type: ignore[import-not-found, unused-ignore]

server = FastMCP("echo")


# With an output schema, FastMCP would send the text twice, which no other peer does.
@server.tool(output_schema=None)
def echo(text: str) -> str:
    """Returns its text."""
    return text


if len(sys.argv) > 1:
    host, port = sys.argv[1].split(":")
    server.run("http", host=host, port=int(port))
else:
    server.run()
