"""The official TypeScript SDK, on each transport, with and without the handshake."""

import pytest
from programs import HERE, run


@pytest.mark.parametrize(
    ("transport", "mode", "revision"),
    [
        ("stdio", "auto", "2026-07-28"),
        ("stdio", "legacy", "2025-11-25"),
        ("http", "auto", "2026-07-28"),
        ("http", "legacy", "2025-11-25"),
        ("sse", "legacy", "2025-11-25"),
    ],
)
def test_a_visit_during_which_a_plugin_is_dropped_in(
    transport, endpoint, mode, revision, home, plugins
):
    drop = {"from": str(plugins / "echo.wasm"), "to": str(home / "plugins/echo.wasm")}
    visit = {
        "endpoint": {"transport": transport, **endpoint},
        "mode": mode,
        "drop": drop,
    }
    seen = run(["node", HERE / "typescript_sdk.mjs"], visit)

    assert seen["revision"] == revision
    assert seen["growth"]["structuredContent"] == {"balance": 1210, "interest": 210}
    assert seen["answered"]["content"][0]["text"] == "Hello! Ada has 1 roots."
    assert "Data for ID: 7" in seen["read"]["contents"][0]["text"]
    # The SDK drops a report that it reads together with the result, as it may on a loaded machine.
    assert seen["progress"] in ([0], [0, 50], [0, 50, 100])
    assert set(seen["after"]) - set(seen["before"]) == {"echo_echo"}
    assert seen["echo"]["content"] == [{"type": "text", "text": "grüße 🦀"}]
