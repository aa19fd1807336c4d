"""The Inspector's command line."""

import json
import os

import pytest
from programs import HERE, run

pytestmark = [
    pytest.mark.parametrize("transport", ["stdio", "http"]),
    pytest.mark.parametrize("era", ["legacy", "modern"]),
]


@pytest.fixture
def inspect(transport, endpoint, era, tmp_path):
    config = tmp_path / "mcp.json"
    config.write_text(
        json.dumps({"mcpServers": {"cubby": {"type": transport, **endpoint}}})
    )
    command = [
        HERE.parent / "node_modules/.bin/mcp-inspector",
        "--cli",
        "--protocol-era",
        era,
    ]
    command += ["--config", config, "--server", "cubby"]
    # It keeps files in the user's home, and secrets in their keychain.
    env = os.environ | {"HOME": str(tmp_path), "MCP_INSPECTOR_SECRET_STORE": "memory"}
    return lambda method, *options: run(
        [*command, "--method", method, *options], env=env
    )


def test_it_lists_portable_tools_and_calls_one(inspect):
    tools = inspect("tools/list", "--strict")["tools"]
    assert "finance_compound_interest" in [tool["name"] for tool in tools]
    deposit = ["--tool-arg", "principal=1000", "rate=10", "years=2"]
    growth = inspect("tools/call", "--tool-name", "finance_compound_interest", *deposit)
    assert growth["structuredContent"] == {"balance": 1210, "interest": 210}
