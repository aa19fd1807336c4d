"""The servers in `remote_servers`, each in a process of its own on loopback."""

import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).with_name("remote_servers")
SDK_V1, FASTMCP = (
    ["node", FOLDER / "sdk_v1.mjs"],
    [sys.executable, FOLDER / "on_fastmcp.py"],
)
COMMANDS = {
    "2024-11-05-sse": [*SDK_V1, "sdk-2024-11-05", "sse"],
    "2025-03-26": [*SDK_V1, "sdk-2025-03-26", "sessions"],
    "2025-06-18": [*SDK_V1, "sdk-2025-06-18", "sessions"],
    "2025-11-25": [*SDK_V1, "@modelcontextprotocol/sdk", "sessions"],
    "2025-11-25-json": [*SDK_V1, "@modelcontextprotocol/sdk", "json"],
    "2025-11-25-sse": [*SDK_V1, "@modelcontextprotocol/sdk", "sse"],
    "2026-07-28": ["node", FOLDER / "sdk_v2.mjs"],
    "fastmcp": [*FASTMCP, "http"],
    "fastmcp-sse": [*FASTMCP, "sse"],
}


class Upstream:
    """Serves MCP at `url` for its `with` block."""

    def __init__(self, kind):
        self._command, self._port = COMMANDS[kind], 0

    def __enter__(self):
        self._process = subprocess.Popen(
            [*self._command, str(self._port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"FASTMCP_CHECK_FOR_UPDATES": "off"},
        )
        self._port = int(self._process.stdout.readline())
        self.url = f"http://127.0.0.1:{self._port}/mcp"
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def restart(self):
        """As after a crash: at the same address, with no session and no goodbye."""
        self.__exit__()
        self.__enter__()
