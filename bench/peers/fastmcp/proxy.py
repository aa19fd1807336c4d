"""FastMCP's proxy, for a file of `mcpServers`. `proxy.py FILE [ADDRESS]`"""

import json
import sys
from pathlib import Path

from fastmcp.server import create_proxy

proxy = create_proxy(json.loads(Path(sys.argv[1]).read_text()))

if len(sys.argv) > 2:
    host, port = sys.argv[2].split(":")
    proxy.run("http", host=host, port=int(port))
else:
    proxy.run()
