"""A server on loopback for cubby or a plugin to call."""

import socket
import threading
from http.server import ThreadingHTTPServer


class Loopback(ThreadingHTTPServer):
    """Listens at `origin`, which is `address` with a scheme, for its `with` block."""

    # Some tests connect in crowds.
    request_queue_size = socket.SOMAXCONN

    def __init__(self, handler, port=0):
        super().__init__(("127.0.0.1", port), handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.origin = f"http://{self.address}"

    def __enter__(self):
        # `shutdown` waits for the next poll.
        poll = {"poll_interval": 0.01}
        threading.Thread(target=self.serve_forever, kwargs=poll, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
