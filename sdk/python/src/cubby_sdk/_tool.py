"""A function as a tool."""

import json
import types
import typing
from collections import abc
from typing import Any, Literal, get_args, get_origin

from ._content import Content, Output
from ._function import Function
from ._json import Object, dumps
from ._schema import Shapes

Effect = Literal["reads", "adds", "overwrites"]
TaskSupport = Literal["never", "optional", "required"]


class Tool:
    def __init__(
        self,
        function: Function,
        effect: Effect,
        task: TaskSupport,
        input_schema: Object | None,
        output_schema: Object | None,
    ) -> None:
        for value, choices in (
            (effect, get_args(Effect)),
            (task, get_args(TaskSupport)),
        ):
            if value not in choices:
                raise ValueError(
                    f"{function.label.name}: {value!r} is not one of {choices}"
                )
        self.function, self.effect, self.task = function, effect, task
        self.input_schema = input_schema or function.schema
        self.output_schema = output_schema
        self._is_wrapped = False
        hint = _structured_part(function.returns)
        if output_schema is None and hint is not None:
            shapes = Shapes()
            schema = shapes.of(hint).schema
            # Before 2026-07-28, structured output has to be an object.
            self._is_wrapped = schema.get("type") != "object"
            if self._is_wrapped:
                properties = {"result": schema}
                schema = {
                    "type": "object",
                    "properties": properties,
                    "required": ["result"],
                }
            self.output_schema = shapes.finish(schema)

    def call(self, arguments: str) -> Output[str]:
        """Takes JSON text, and gives the structured part as JSON text."""
        result = self.function.call(json.loads(arguments))
        if isinstance(result, Output):
            if result.structured is None:
                return result
            text = dumps(result.structured)
            content = result.content or text
            return Output(content, self._as_object(text), result.is_error, result.extra)
        if self.output_schema is None:
            if result is None:
                # A model takes an empty result for a failure.
                return Output("Done.")
            if isinstance(result, Content) or _are_blocks(result):
                return Output(result)
        text = dumps(result)
        return Output(text, self._as_object(text))

    def _as_object(self, text: str) -> str:
        return f'{{"result":{text}}}' if self._is_wrapped or text[0] != "{" else text


def _structured_part(hint: Any) -> Any:
    """The type of a tool's structured output, or None if its return type promises none."""
    if get_origin(hint) is Output:
        (hint,) = get_args(hint)
        return None if hint in (Any, types.NoneType) else hint
    return (
        None if hint in (Any, Output, str, types.NoneType) or _has_media(hint) else hint
    )


def _has_media(hint: Any) -> bool:
    if get_origin(hint) in (typing.Union, types.UnionType, list, tuple, abc.Sequence):
        return any(map(_has_media, get_args(hint)))
    return (get_origin(hint) or hint) is Output or (
        hint is not str and hint in get_args(Content)
    )


def _are_blocks(value: object) -> bool:
    return (
        isinstance(value, list | tuple)
        and bool(value)
        and all(isinstance(item, Content) for item in value)
    )
