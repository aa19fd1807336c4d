"""What answers on loopback when cubby or a plugin reaches out."""

from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler


class Web(BaseHTTPRequestHandler):
    def handle(self):
        # cubby hangs up at its limit.
        with suppress(ConnectionError):
            super().handle()

    def begin(self):
        self.send_response_only(200)
        self.end_headers()


class Sized(Web):
    """Takes any body, and answers /N with N bytes, whose number it does not declare."""

    def do_GET(self):
        self.begin()
        self.wfile.write(b"x" * int(self.path[1:]))

    def do_POST(self):
        while size := int(self.rfile.readline() or "0", 16):
            self.rfile.read(size + 2)
        self.rfile.readline()
        self.do_GET()


class Endless(Web):
    def do_GET(self):
        self.begin()
        while True:
            self.wfile.write(bytes(1 << 20))


class Echo(BaseRequestHandler):
    def handle(self):
        self.request.sendall(self.request.recv(4))


class Silent(BaseRequestHandler):
    def handle(self):
        while self.request.recv(4):
            pass
