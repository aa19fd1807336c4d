"""The `mcp` SDK encrypts the state that it sends with a question, under a key drawn at start-up.

That needs `cryptography`, and a snapshot would freeze the key. As only the same process could
decrypt the state, it can as well stay in memory, with a random name sent in its place.
"""

import secrets
import time
from typing import Any


def patch(module: Any) -> None:
    class Codec:
        def __init__(self, seconds: float) -> None:
            self._seconds = seconds
            self._states: dict[str, tuple[float, bytes]] = {}

        def seal(self, payload: bytes) -> str:
            now, token = time.monotonic(), secrets.token_urlsafe()
            self._states = {k: it for k, it in self._states.items() if it[0] > now}
            self._states[token] = (now + self._seconds, payload)
            return token

        def unseal(self, token: str) -> bytes:
            if token not in self._states:
                raise module.InvalidRequestState("unknown key")
            return self._states[token][1]

    def ephemeral(cls: Any, /, *, ttl: float = 600.0, **named: Any) -> Any:
        return cls(codec=Codec(ttl), ttl=ttl, **named)

    module.RequestStateSecurity.ephemeral = classmethod(ephemeral)
