"""A function as a resource, or as a family of them."""

from collections.abc import Mapping

from ._content import Contents, Document, Link
from ._function import Function
from ._json import dumps
from ._template import Template


class Resource:
    def __init__(self, function: Function, uri: str, mime_type: str | None) -> None:
        self.function = function
        self.link = Link(**vars(function.label), uri=uri, mime_type=mime_type)
        self.template = Template(uri)
        if (
            not set(function.required)
            <= set(self.template.names)
            <= set(function.parameters)
        ):
            raise TypeError(
                f"the parameters of {function.label.name} are not those of {uri}"
            )

    def read(self, uri: str, values: Mapping[str, str]) -> Contents:
        match self.function.call_with_text(values):
            case Contents() as contents:
                return contents
            case Document() as document:
                return Contents([document])
            case str() | bytes() as body:
                return Contents([Document(uri, body, self.link.mime_type)])
            case value:
                mime_type = self.link.mime_type or "application/json"
                return Contents([Document(uri, dumps(value), mime_type)])
