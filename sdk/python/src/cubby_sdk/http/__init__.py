"""A small HTTP client in the shape of httpx. The host connects, and adds any credentials."""

from ._client import AsyncClient, Client
from ._message import (
    Headers,
    HTTPError,
    HTTPStatusError,
    Request,
    RequestError,
    Response,
)

__all__ = [
    "AsyncClient",
    "Client",
    "HTTPError",
    "HTTPStatusError",
    "Headers",
    "Request",
    "RequestError",
    "Response",
    "delete",
    "get",
    "head",
    "patch",
    "post",
    "put",
    "request",
]

_client = Client()
request = _client.request
get = _client.get
head = _client.head
post = _client.post
put = _client.put
patch = _client.patch
delete = _client.delete
