"""Stands in for `_ssl`, under the standard `ssl`. The host does the TLS of a request.

So a context only holds settings, and the host checks each certificate by its own, whatever they are.
"""

from typing import Any, NoReturn

from .missing import Unsupported

# Libraries refuse to load under an older OpenSSL, though they won't call it.
OPENSSL_VERSION = "OpenSSL 3.0.0 (absent: cubby does the TLS)"
OPENSSL_VERSION_INFO = _OPENSSL_API_VERSION = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x30000000
_DEFAULT_CIPHERS = ""

HAS_SNI = HAS_ECDH = HAS_ALPN = HAS_TLSv1_2 = HAS_TLSv1_3 = True
HAS_NPN = HAS_SSLv2 = HAS_SSLv3 = HAS_TLSv1 = HAS_TLSv1_1 = HAS_PSK = HAS_PHA = False
HAS_TLS_UNIQUE = False
HOSTFLAG_NEVER_CHECK_SUBJECT = 0x20
CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
PROTOCOL_TLS, PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2 = range(2, 6)
PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 16, 17
PROTO_MINIMUM_SUPPORTED, PROTO_MAXIMUM_SUPPORTED = -2, -1
PROTO_SSLv3, PROTO_TLSv1, PROTO_TLSv1_1, PROTO_TLSv1_2, PROTO_TLSv1_3 = range(768, 773)
OP_ALL = OP_NO_SSLv2 = 0
OP_NO_SSLv3, OP_NO_TLSv1, OP_NO_TLSv1_1 = 1 << 25, 1 << 26, 1 << 28
OP_NO_TICKET, OP_NO_COMPRESSION, OP_NO_RENEGOTIATION = 1 << 14, 1 << 17, 1 << 30
VERIFY_DEFAULT, VERIFY_X509_STRICT, VERIFY_X509_PARTIAL_CHAIN = 0, 1 << 5, 1 << 19
SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE, SSL_ERROR_EOF = 2, 3, 8
ALERT_DESCRIPTION_CLOSE_NOTIFY = 0


class SSLError(OSError): ...


class SSLCertVerificationError(SSLError, ValueError): ...


(
    SSLEOFError,
    SSLSyscallError,
    SSLWantReadError,
    SSLWantWriteError,
    SSLZeroReturnError,
) = (
    type(f"SSL{name}Error", (SSLError,), {})
    for name in ("EOF", "Syscall", "WantRead", "WantWrite", "ZeroReturn")
)


def _no_tls(*_: Any, **__: Any) -> NoReturn:
    raise Unsupported("TLS other than for an HTTP request")


class MemoryBIO:
    __init__ = _no_tls


class SSLSession: ...


RAND_add = RAND_bytes = RAND_status = nid2obj = _no_tls


def txt2obj(oid: str, name: bool = False) -> tuple[int, str, str, str]:
    """`ssl.Purpose` is made with this."""
    return (0, oid, oid, oid)


def get_default_verify_paths() -> tuple[str, str, str, str]:
    return ("SSL_CERT_FILE", "", "SSL_CERT_DIR", "")


class _SSLContext:
    # `ssl.SSLContext` wraps these as descriptors.
    __slots__ = (
        "_host_flags",
        "_msg_callback",
        "check_hostname",
        "maximum_version",
        "minimum_version",
        "options",
        "protocol",
        "verify_flags",
        "verify_mode",
    )

    def __new__(cls, protocol: int) -> Any:
        context = super().__new__(cls)
        is_client = protocol == PROTOCOL_TLS_CLIENT
        first = {
            "_msg_callback": None,
            "check_hostname": is_client,
            "maximum_version": PROTO_MAXIMUM_SUPPORTED,
            "minimum_version": PROTO_TLSv1_2,
            "protocol": protocol,
            "verify_mode": CERT_REQUIRED if is_client else CERT_NONE,
        }
        for name in _SSLContext.__slots__:
            getattr(_SSLContext, name).__set__(context, first.get(name, 0))
        return context

    def _left_to_host(self, *_: Any, **__: Any) -> None: ...

    load_verify_locations = set_default_verify_paths = _left_to_host
    set_ciphers = _set_alpn_protocols = _left_to_host
    post_handshake_auth = None
    _wrap_socket = _wrap_bio = _no_tls

    def load_cert_chain(self, *_: Any, **__: Any) -> NoReturn:
        raise Unsupported("A client certificate")
