"""Requests, responses and their failures."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from .._errors import Error
from .._json import dumps


class HTTPError(Error):
    """Any failure of a request."""


class RequestError(HTTPError):
    """No whole response came."""


class HTTPStatusError(HTTPError):
    def __init__(self, response: "Response") -> None:
        super().__init__(
            f"The server answered {response.status_code}: {response.text[:500]}"
        )
        self.response = response


class Headers(Mapping[str, str]):
    """Names are in any letter case. The values of a repeated name are joined with commas."""

    def __init__(
        self, fields: Mapping[str, str] | Iterable[tuple[str, str]] = ()
    ) -> None:
        self._values: dict[str, list[str]] = {}
        for name, value in fields.items() if isinstance(fields, Mapping) else fields:
            self._values.setdefault(name.lower(), []).append(value)

    def get_list(self, name: str) -> list[str]:
        return list(self._values.get(name.lower(), ()))

    def __getitem__(self, name: str) -> str:
        return ", ".join(self._values[name.lower()])

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: Headers
    content: bytes
    timeout: float | None


class Response:
    def __init__(
        self,
        status_code: int,
        *,
        headers: Mapping[str, str] | Iterable[tuple[str, str]] = (),
        content: bytes = b"",
        json: object = None,
    ) -> None:
        self.status_code = status_code
        self.headers = Headers(headers)
        self.content = content if json is None else dumps(json).encode()
        self.url = ""

    @cached_property
    def text(self) -> str:
        charset = re.search(
            r'charset="?([\w-]+)', self.headers.get("content-type", ""), re.I
        )
        try:
            return self.content.decode(charset[1] if charset else "utf-8", "replace")
        except LookupError:
            return self.content.decode(errors="replace")

    @property
    def is_success(self) -> bool:
        return 200 <= self.status_code < 300

    @property
    def is_redirect(self) -> bool:
        return (
            self.status_code in (301, 302, 303, 307, 308) and "location" in self.headers
        )

    def json(self) -> Any:
        return json.loads(self.content)

    def raise_for_status(self) -> Self:
        if not self.is_success:
            raise HTTPStatusError(self)
        return self
