"""`echo` on cubby's Python SDK."""

from cubby_sdk import Plugin

plugin = Plugin("Echoes.")


@plugin.tool(effect="reads")
def echo(text: str) -> str:
    """Returns its text."""
    return text
