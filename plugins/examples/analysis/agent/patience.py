"""Holds a tool call until a person has decided on it. It works for any tool of any cubby server."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

import httpx
from langchain_mcp_adapters.interceptors import MCPToolCallRequest, MCPToolCallResult
from mcp import McpError
from mcp.types import CallToolResult

PAUSE_SECONDS = 1
# cubby's default `approval_lifetime`.
PATIENCE_SECONDS = 15 * 60

log = logging.getLogger(__name__)


async def wait_for_approval(
    request: MCPToolCallRequest,
    handler: Callable[[MCPToolCallRequest], Awaitable[MCPToolCallResult]],
) -> MCPToolCallResult:
    """Repeats a call that waits, even through an outage: one approval can only run it once."""
    result = await handler(request)
    deadline = time.monotonic() + PATIENCE_SECONDS
    announced = None
    while (approval := waits_for(result)) and time.monotonic() < deadline:
        if approval != announced:
            log.warning("%s waits for approval %s", request.name, announced := approval)
        await asyncio.sleep(PAUSE_SECONDS)
        try:
            result = await handler(request)
        except Exception as error:
            if not is_outage(error):
                raise
            log.warning("The server does not answer. Still waiting.")
    return result


def waits_for(result: MCPToolCallResult) -> str | None:
    meta = result.meta if isinstance(result, CallToolResult) else None
    approval = (meta or {}).get("cubby/approval", {})
    return str(approval["id"]) if approval.get("state") == "waiting" else None


def is_outage(error: BaseException) -> bool:
    match error:
        case ExceptionGroup():
            return all(map(is_outage, error.exceptions))
        case httpx.HTTPStatusError():
            return error.response.is_server_error
        case _:
            # A session that the server has lost, and a reply that never comes, are McpErrors.
            return isinstance(error, httpx.TransportError | McpError)
