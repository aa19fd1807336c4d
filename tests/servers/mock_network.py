"""What leads a service's real name to the mock: a name server and a certificate authority."""

import functools
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import contextmanager

ADDRESS_QUERY = b"\x00\x01"


def require_isolation():
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "Run this under tests/servers/isolated."


class NameServer(socketserver.BaseRequestHandler):
    """Says that every name is 127.0.0.1, so that a host which no recipe names shows up too."""

    def handle(self):
        query, connection = self.request
        # The name ends with an empty label, and its type and class follow.
        question = query[12 : query.index(0, 12) + 5]
        answers = []
        if question[-4:-2] == ADDRESS_QUERY:
            record = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4)
            answers.append(record + socket.inet_aton("127.0.0.1"))
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(answers), 0, 0)
        connection.sendto(b"".join([header, question, *answers]), self.client_address)


@contextmanager
def name_server():
    require_isolation()
    with socketserver.UDPServer(("127.0.0.1", 53), NameServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()


class Authority:
    """Certifies whichever name a client asks for. A client trusts it by `variables`."""

    def __init__(self, folder):
        self._folder, self._lock = folder, threading.Lock()
        self._certify("ca", "-subj", "/CN=Test CA", "-addext", "keyUsage=keyCertSign")
        readers = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"]
        readers += ["REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"]
        self.variables = dict.fromkeys(readers, str(folder / "ca.pem"))
        self._context_for = functools.cache(self._new_context)
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.sni_callback = self._choose_certificate

    def secure(self, connection):
        return self._context.wrap_socket(connection, server_side=True)

    def _choose_certificate(self, connection, name, _):
        with self._lock:
            connection.context = self._context_for(name)

    def _new_context(self, name):
        self._certify(
            *("host", "-subj", "/CN=Mock", "-CA", "ca.pem", "-CAkey", "ca.key"),
            *("-addext", f"subjectAltName=DNS:{name}"),
            *("-addext", "basicConstraints=CA:FALSE"),
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._folder / "host.pem", self._folder / "host.key")
        return context

    def _certify(self, name, *options):
        command = ["openssl", "req", "-x509", "-days", "2", "-nodes", *options]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-out", f"{name}.pem", "-keyout", f"{name}.key"]
        subprocess.run(command, cwd=self._folder, check=True, capture_output=True)
