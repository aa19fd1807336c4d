"""Questions that only the client can answer.

A question with no answer yet leaves the function. The host asks the client and runs the function
again from its start, and this time the same line returns the answer. So ask before you change
anything. Each question of a request needs a `key` of its own.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from ._errors import Error, Invalid, NeedsInput, Question
from ._host import current
from ._json import Object
from ._schema import Shapes

T = TypeVar("T")


class Declined(Error):
    """The person did not fill in a form. `action` is `decline`, or `cancel` if they closed it."""

    def __init__(self, action: str, question: str) -> None:
        did = "declined to answer" if action == "decline" else "dismissed the question"
        super().__init__(f"The user {did}: {question}")
        self.action = action


@dataclass(frozen=True)
class Root:
    """A folder that the client works in. Knowing of it gives no access to it."""

    uri: str
    name: str | None = None


def elicit(key: str, message: str, form: type[T]) -> T:
    """Has a person fill in the fields of a dataclass or TypedDict. Raises `Declined` if not."""
    shapes = Shapes()
    shape = shapes.of(form)
    if "properties" not in shape.schema:
        raise TypeError("a form has to be a dataclass or a TypedDict")
    fields = {
        name: _never_null(field) for name, field in shape.schema["properties"].items()
    }
    schema = shape.schema | {"properties": fields}
    reply = elicit_raw(key, {"message": message, "requestedSchema": schema})
    action = reply.get("action")
    if action in ("decline", "cancel"):
        raise Declined(action, message)
    # A form with nothing filled in may come back with no `content`.
    content = reply.get("content") or {}
    if action != "accept" or not shapes.fits(shape.schema, content):
        raise _unusable(key, "it does not fit the form")
    return cast(T, shape.load(content))


def elicit_raw(key: str, params: Object) -> Object:
    """Sends the `params` of MCP's `elicitation/create`, and returns its result."""
    return _answer(key, Question("elicit", params))


def sample(key: str, prompt: str, max_tokens: int) -> str:
    """The text with which the client's model answers `prompt`. Needs the `sampling` grant."""
    message = {"role": "user", "content": {"type": "text", "text": prompt}}
    content = sample_raw(key, {"messages": [message], "maxTokens": max_tokens}).get(
        "content"
    )
    blocks = content if isinstance(content, list) else [content]
    texts = [
        block["text"] for block in blocks if isinstance(block, dict) and "text" in block
    ]
    if not texts:
        raise _unusable(key, "it holds no text")
    return "".join(texts)


def sample_raw(key: str, params: Object) -> Object:
    """Sends the `params` of MCP's `sampling/createMessage`, and returns its result."""
    return _answer(key, Question("sample", params))


def roots(key: str) -> list[Root]:
    """The client's roots. Needs the `roots` grant."""
    reply = _answer(key, Question("roots", {}))
    return [Root(root["uri"], root.get("name")) for root in reply["roots"]]


def together(
    *questions: Callable[[], Any], resume_with: str | None = None
) -> tuple[Any, ...]:
    """Asks several questions in one round. The next finds `resume_with` in `context.resumed`."""
    answers, unanswered = [], {}
    for question in questions:
        try:
            answers.append(question())
        except NeedsInput as needs:
            unanswered.update(needs.questions)
    if unanswered:
        raise NeedsInput(unanswered, resume_with)
    return tuple(answers)


def _answer(key: str, question: Question) -> Object:
    answer = current().answer(key)
    if answer is None:
        raise NeedsInput({key: question})
    return dict(json.loads(answer))


def _never_null(field: Object) -> Object:
    """In a form, an optional field is left out instead."""
    rest = dict(field)
    cases: list[Object] = rest.pop("anyOf", [{}])
    return next(case for case in cases if case.get("type") != "null") | rest


def _unusable(key: str, why: str) -> Invalid:
    return Invalid(f"The client's answer to `{key}` can't be used: {why}")
