"""Runs an existing MCP server, unchanged, as a WASI command."""
