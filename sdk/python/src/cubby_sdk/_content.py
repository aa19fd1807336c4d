"""What tools, resources and prompts return."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Generic, Literal, TypeVar

from ._json import Object

T = TypeVar("T")


@dataclass
class Image:
    data: bytes
    mime_type: str


@dataclass
class Audio:
    data: bytes
    mime_type: str


@dataclass
class Document:
    """A resource together with its text or bytes."""

    uri: str
    body: str | bytes
    mime_type: str | None = None
    extra: Object | None = None


@dataclass
class Label:
    """How a tool, prompt or resource presents itself. `extra` holds further MCP fields."""

    name: str
    _: KW_ONLY
    title: str | None = None
    description: str | None = None
    extra: Object | None = None


@dataclass
class Link(Label):
    """A resource that the client can read."""

    uri: str
    mime_type: str | None = None


@dataclass
class Block:
    """Any MCP content block, for what the other kinds can't say."""

    fields: Object


Content = str | Image | Audio | Document | Link | Block


@dataclass
class Output(Generic[T]):
    """A tool's result in full. The return type `Output[T]` gives `structured` its schema."""

    content: Content | Sequence[Content] = ()
    structured: T | None = None
    is_error: bool = False
    extra: Object | None = None

    @property
    def blocks(self) -> Sequence[Content]:
        return (self.content,) if isinstance(self.content, Content) else self.content

    @property
    def text(self) -> str:
        return "\n".join(block for block in self.blocks if isinstance(block, str))


@dataclass
class Contents:
    """A resource of several documents, or with further fields such as `ttlMs`."""

    documents: Sequence[Document]
    extra: Object | None = None


@dataclass
class Page:
    """Part of a list of resources. `next` is the cursor of the rest."""

    links: Sequence[Link]
    next: str | None = None


@dataclass
class Message:
    content: Content
    role: Literal["user", "assistant"] = "user"


@dataclass
class Conversation:
    messages: Sequence[Message]
    extra: Object | None = None
