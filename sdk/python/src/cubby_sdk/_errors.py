"""Why a request has no result."""

from dataclasses import dataclass
from typing import Any, Literal


class Error(Exception):
    """Ends a request with this message and no traceback. The model reads it: say what to do."""


class Invalid(Error):
    """The arguments are wrong."""


class NotFound(Error):
    """What the request names does not exist."""


@dataclass(frozen=True)
class Question:
    kind: Literal["elicit", "sample", "roots"]
    params: dict[str, Any]


# These two are no failures, so `except Exception` must let them through.
class NeedsInput(BaseException):
    """The host asks the client, then runs the function again from its start."""

    def __init__(
        self, questions: dict[str, Question], state: str | None = None
    ) -> None:
        super().__init__(questions)
        self.questions = questions
        self.state = state


class NeedsTask(BaseException):
    """The host runs the tool again as a task."""
