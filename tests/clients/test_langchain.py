"""langchain-mcp-adapters. It needs version 1 of the Python SDK, so it has its own environment."""

import json

import pytest
from programs import HERE, run


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_tools_resources_and_prompts(transport, endpoint):
    visit = [HERE / "langchain/.venv/bin/python", HERE / "langchain/visit.py"]
    seen = run(visit, {"transport": transport, **endpoint})

    assert json.loads(seen["growth"][0]["text"]) == {"balance": 1210, "interest": 210}
    assert [block["type"] for block in seen["chart"]] == ["text", "image"]
    assert "Data for ID: 7" in seen["resource"]
    assert "a kiln" in seen["prompt"]
