"""A web server on loopback for plugins to call."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from loopback import Loopback

from features import text


@functools.cache
def page(kilobytes: int) -> bytes:
    return text(kilobytes).encode()


@contextmanager
def serving(key: str | None) -> Iterator[str]:
    """Gives its origin. `/text/N` has N kB of text, and `/length` that of what is posted."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            posted = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path == "/length":
                body = str(len(posted)).encode()
            else:
                body = page(int(self.path.removeprefix("/text/")))
            self.send_response(200 if self.headers.get("X-Key") == key else 401)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with Loopback(Handler) as site:
        yield site.origin
