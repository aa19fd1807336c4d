"""What a plugin asks of the person who installs it."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from ._json import Object


@dataclass(frozen=True)
class Credential:
    net: str
    form: Literal["bearer", "basic", "header", "query", "oauth"]
    detail: str | Object | None
    help_url: str | None


@dataclass(frozen=True)
class Need:
    """A request that the person reads, with its `why`, before they decide. It grants nothing."""

    access: Literal[
        "read-files", "write-files", "net", "env", "credential", "sampling", "roots"
    ]
    why: str
    detail: str | Credential | None = None
    is_optional: bool = False

    @classmethod
    def read_files(cls, why: str) -> Self:
        return cls("read-files", why)

    @classmethod
    def write_files(cls, why: str) -> Self:
        return cls("write-files", why)

    @classmethod
    def net(cls, entry: str, why: str) -> Self:
        """A `net` entry, such as `api.example.com`."""
        return cls("net", why, entry)

    @classmethod
    def env(cls, name: str, why: str) -> Self:
        return cls("env", why, name)

    @classmethod
    def credential(
        cls,
        net: str,
        why: str,
        *,
        header: str | None = None,
        query: str | None = None,
        basic: bool = False,
        oauth: Object | None = None,
        help_url: str | None = None,
    ) -> Self:
        """A secret that the host adds to requests for `net`, by default as a bearer token."""
        chosen = [
            Credential(net, "header", header, help_url) if header else None,
            Credential(net, "query", query, help_url) if query else None,
            Credential(net, "basic", None, help_url) if basic else None,
            Credential(net, "oauth", oauth, help_url) if oauth else None,
        ]
        first, *others = [*filter(None, chosen)] or [
            Credential(net, "bearer", None, help_url)
        ]
        if others:
            raise TypeError(
                "a credential takes only one of header, query, basic and oauth"
            )
        return cls("credential", why, first)

    @classmethod
    def sampling(cls, why: str) -> Self:
        return cls("sampling", why)

    @classmethod
    def roots(cls, why: str) -> Self:
        return cls("roots", why)

    def optional(self) -> Self:
        """The plugin is of use without it."""
        return replace(self, is_optional=True)
