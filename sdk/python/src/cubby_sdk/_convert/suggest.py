"""Guesses from a server's source which variables it reads and which hosts it calls."""

import re
from collections import Counter

from .._json import Object

_MOST = 12
_VARIABLE = re.compile(
    r"""(?:\benviron(?:\.get\(|\[)|\bgetenv\(|\benvvar=)\s*["']([A-Z][A-Z0-9_]+)["']"""
)
_OF_SYSTEM = re.compile(r"HOME|PATH|USER|TZ|(LOCAL)?APPDATA|XDG_.*|PYTHON.*|.*_PROXY")
_SECRET = re.compile(r"(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD|PAT)$")
# A URL at the start of a string, and so not one in a comment or a sentence.
_URL = re.compile(r"""["']https://([a-z0-9-]+(?:\.[a-z0-9-]+)+)[/"'?]""")
_NOT_CALLED = re.compile(
    r"(.*\.)?(example\.\w+|w3\.org|json-schema\.org|modelcontextprotocol\.io|apache\.org)"
    r"|github\.com|your-.*|[\d.]+"
)


def variables(sources: list[str]) -> list[Object]:
    names = [it for it in _by_count(_VARIABLE, sources) if not _OF_SYSTEM.fullmatch(it)]
    names.sort(key=lambda it: not _SECRET.search(it))
    return [{"name": it, "secret": bool(_SECRET.search(it))} for it in names[:_MOST]]


def hosts(sources: list[str]) -> list[str]:
    names = [it for it in _by_count(_URL, sources) if not _NOT_CALLED.fullmatch(it)]
    return sorted(names, key=lambda it: "api" not in it)[:_MOST]


def _by_count(pattern: re.Pattern[str], sources: list[str]) -> list[str]:
    counts = Counter(found for text in sources for found in pattern.findall(text))
    return [name for name, _ in counts.most_common()]
