"""One mock for every service. It records requests, and answers with a case's replies."""

import json
import re
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from loopback import Loopback
from mock_network import Authority, name_server

# Many servers pass any JSON on, and others look for a list under one of these names.
USUAL_REPLY = {"ok": True, "success": True, "id": "1", "name": "Zoë's mock ☕"}
USUAL_REPLY |= {key: [] for key in ["data", "items", "results", "values"]}


@dataclass
class Request:
    method: str
    host: str
    target: str
    headers: dict
    body: str

    def __str__(self):
        return f"{self.method} {self.host}{self.target}"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    # A reply leaves in one write.
    wbufsize = -1

    def handle(self):
        # Servers are killed with their connections open.
        with suppress(OSError):
            if self.server.server_port == 443:
                self._secure()
            super().handle()

    def do_CONNECT(self):
        """As a proxy, it is itself the other end of every tunnel."""
        self.send_response(200)
        self.end_headers()
        self.wfile.flush()
        self._secure()
        self.close_connection = False

    def answer(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self._body().decode(errors="replace")
        request = Request(self.command, headers["host"], self.path, headers, body)
        self.server.mock.requests.append(request)
        kind, reply = self.server.mock.reply_to(request)
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(reply)))
        for name, value in self.server.mock.reply_headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def date_time_string(self, _=None):
        """Some servers put a reply's headers in their result."""
        return super().date_time_string(0)

    def log_message(self, *_):
        pass

    def _secure(self):
        self.request = self.server.mock.authority.secure(self.request)
        self.setup()

    def _body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body


class Mock:
    """`replies` maps a pattern for `METHOD HOST/PATH` to a body. The first that is found wins."""

    def __init__(self, authority):
        self.authority, self.replies, self.requests = authority, {}, []
        self.reply_headers = {}

    def prepare(self, case):
        """Forgets the requests so far, and takes the replies of `case`."""
        self.replies, self.reply_headers = case.replies, case.reply_headers
        self.requests = []

    def listening(self, port):
        """Port 443 speaks TLS. The others speak plain HTTP, and serve as a proxy too."""
        server = Loopback(Handler, port)
        server.mock = self
        return server

    def reply_to(self, request):
        for pattern, body in self.replies.items():
            in_body = re.match(pattern, f"BODY {request.body}", re.DOTALL)
            if in_body or re.search(pattern, str(request)):
                kinds = {"{": "application/json", "[": "application/json"}
                kinds["<"] = "text/html"
                return kinds.get(body[:1], "text/plain"), body.encode()
        return "application/json", json.dumps(USUAL_REPLY).encode()


@contextmanager
def new_mock():
    with tempfile.TemporaryDirectory() as folder:
        yield Mock(Authority(Path(folder)))


@contextmanager
def mock_internet():
    """Answers at every `https://` address."""
    with name_server(), new_mock() as mock, mock.listening(443):
        yield mock
