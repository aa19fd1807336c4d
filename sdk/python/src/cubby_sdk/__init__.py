"""Write sandboxed MCP plugins for cubby.

plugin = Plugin("Money tools.")

@plugin.tool(effect="reads")
def double(amount: float) -> float:
    "Twice the amount."
    return 2 * amount
"""

from . import ask, context, http, state
from ._content import (
    Audio,
    Block,
    Content,
    Contents,
    Conversation,
    Document,
    Image,
    Link,
    Message,
    Output,
    Page,
)
from ._errors import Error, Invalid, NeedsInput, NeedsTask, NotFound
from ._function import Typing
from ._need import Need
from ._plugin import Plugin
from ._schema import Field

__all__ = [
    "Audio",
    "Block",
    "Content",
    "Contents",
    "Conversation",
    "Document",
    "Error",
    "Field",
    "Image",
    "Invalid",
    "Link",
    "Message",
    "Need",
    "NeedsInput",
    "NeedsTask",
    "NotFound",
    "Output",
    "Page",
    "Plugin",
    "Typing",
    "ask",
    "context",
    "http",
    "state",
]
