"""The servers that the TypeScript plugins call."""

import contextlib
import gzip
import json
import socket
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler


class Mirror(BaseHTTPRequestHandler):
    """Describes the request, with the status that its path names."""

    def do_GET(self):
        if self.path == "/never":
            self.rfile.read()
            return
        if self.path == "/headers":
            return self.describe_headers()
        if self.path in ("/cut", "/endless"):
            return self.send_part()
        sent = self.read_body().decode()
        body = json.dumps([self.command, self.headers["Content-Type"], sent]).encode()
        self.send_response(int(self.path[1:]))
        self.send_header("Location", "/200")
        self.send_header("X-Twice", "a")
        self.send_header("X-Twice", "b")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def send_part(self):
        self.send_response(200)
        self.send_header("Content-Length", "100")
        self.end_headers()
        self.wfile.write(b"first\n")
        if self.path == "/endless":
            with contextlib.suppress(ConnectionError):
                self.rfile.read()

    def describe_headers(self):
        values = [self.headers[name] for name in ["X-Sent", "Cache-Control", "Pragma"]]
        body = gzip.compress(json.dumps(values).encode())
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def echo(context, starts_secure):
    """Sends bytes back in capitals. It turns to TLS at once, or if the first byte is a `!`."""

    class Echo(BaseRequestHandler):
        def handle(self):
            # Some clients hang up, or refuse the certificate.
            with contextlib.suppress(OSError), self.negotiate() as peer:
                while received := peer.recv(1 << 16):
                    peer.sendall(received.upper())

        def negotiate(self):
            if not starts_secure:
                if self.request.recv(1, socket.MSG_PEEK) != b"!":
                    return self.request
                self.request.sendall(self.request.recv(1))
            return context.wrap_socket(self.request, server_side=True)

    return Echo
