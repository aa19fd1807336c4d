"""A plugin: what it offers, and which function answers each request."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, Unpack, overload

from ._content import Content, Contents, Conversation, Message, Output, Page
from ._errors import NotFound
from ._function import Completers, Function, Labelled, settle
from ._json import Object
from ._need import Need
from ._resource import Resource
from ._tool import Effect, TaskSupport, Tool

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


class Plugin:
    """Collects tools, resources and prompts. Its decorators leave a function as it is."""

    def __init__(
        self,
        description: str,
        *,
        instructions: str | None = None,
        needs: Sequence[Need] = (),
    ) -> None:
        self.description = description
        self.instructions = instructions
        self.needs = needs
        self.offer = Offer()

    @overload
    def tool(self, function: F) -> F: ...
    @overload
    def tool(
        self,
        *,
        effect: Effect = ...,
        task: TaskSupport = ...,
        input_schema: Object | None = ...,
        output_schema: Object | None = ...,
        **label: Unpack[Labelled],
    ) -> Callable[[F], F]: ...
    def tool(
        self,
        function: F | None = None,
        *,
        effect: Effect = "overwrites",
        task: TaskSupport = "never",
        input_schema: Object | None = None,
        output_schema: Object | None = None,
        **label: Unpack[Labelled],
    ) -> F | Callable[[F], F]:
        """Serves a function as a tool. One that `reads` gets read-only files and state."""

        def register(function: F) -> F:
            tool = Tool(
                Function(function, label), effect, task, input_schema, output_schema
            )
            _add(self.offer.tools, tool.function.label.name, tool)
            return function

        return register if function is None else register(function)

    def resource(
        self,
        uri: str,
        *,
        mime_type: str | None = None,
        complete: Completers | None = None,
        **label: Unpack[Labelled],
    ) -> Callable[[F], F]:
        """Serves a function as a resource. With `{name}` in it, the URI is a template."""

        def register(function: F) -> F:
            resource = Resource(Function(function, label, complete), uri, mime_type)
            is_template = bool(resource.template.names)
            _add(
                self.offer.templates if is_template else self.offer.resources,
                uri,
                resource,
            )
            return function

        return register

    def resources(self, function: F, /) -> F:
        """Has a function from a cursor, or None, to a `Page` list resources that come and go."""
        self.offer.lister = function
        return function

    @overload
    def prompt(self, function: F) -> F: ...
    @overload
    def prompt(
        self, *, complete: Completers | None = ..., **label: Unpack[Labelled]
    ) -> Callable[[F], F]: ...
    def prompt(
        self,
        function: F | None = None,
        *,
        complete: Completers | None = None,
        **label: Unpack[Labelled],
    ) -> F | Callable[[F], F]:
        """Serves a function as a prompt."""

        def register(function: F) -> F:
            prompt = Function(function, label, complete)
            _add(self.offer.prompts, prompt.label.name, prompt)
            return function

        return register if function is None else register(function)


class Offer:
    """The side of a plugin that a host calls."""

    def __init__(self) -> None:
        self.tools: dict[str, Tool] = {}
        self.resources: dict[str, Resource] = {}
        self.templates: dict[str, Resource] = {}
        self.prompts: dict[str, Function] = {}
        self.lister: Callable[[str | None], Any] | None = None

    def interfaces(self) -> list[str]:
        """Those of the contract's interfaces that have something to serve."""
        completed = [
            *self.prompts.values(),
            *(it.function for it in self.templates.values()),
        ]
        optional = {
            "resources": self.resources or self.templates or self.lister,
            "prompts": self.prompts,
            "completions": any(function.completers for function in completed),
        }
        return ["about", "tools", *(name for name, used in optional.items() if used)]

    def call_tool(self, name: str, arguments: str) -> Output[str]:
        return _find(self.tools, "tool", name).call(arguments)

    def list_resources(self, cursor: str | None) -> Page:
        fixed = [it.link for it in self.resources.values()] if cursor is None else []
        page = settle(self.lister(cursor)) if self.lister else Page([])
        return Page([*fixed, *page.links], page.next)

    def read_resource(self, uri: str) -> Contents:
        if uri not in self.resources:
            for resource in self.templates.values():
                if (values := resource.template.capture(uri)) is not None:
                    return resource.read(uri, values)
        return _find(self.resources, "resource", uri).read(uri, {})

    def get_prompt(self, name: str, arguments: Mapping[str, str]) -> Conversation:
        result = _find(self.prompts, "prompt", name).call_with_text(arguments)
        if isinstance(result, Conversation):
            return result
        items = [result] if isinstance(result, Content | Message) else result
        return Conversation(
            [it if isinstance(it, Message) else Message(it) for it in items]
        )

    def prompt(self, name: str) -> Function:
        return _find(self.prompts, "prompt", name)

    def template(self, uri: str) -> Function:
        return _find(self.templates, "template", uri).function


def plugin_of(module: Any) -> Plugin:
    plugins = {value for value in vars(module).values() if isinstance(value, Plugin)}
    if len(plugins) != 1:
        raise LookupError(
            f"{module.__name__} has to hold one Plugin, and holds {len(plugins)}"
        )
    return plugins.pop()


def _add(table: dict[str, T], name: str, item: T) -> None:
    if table.setdefault(name, item) is not item:
        raise ValueError(f"{name} is defined twice")


def _find(table: dict[str, T], kind: str, name: str) -> T:
    if name not in table:
        raise NotFound(f"There is no {kind} {name}.")
    return table[name]
