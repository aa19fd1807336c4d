"""Signing in to a remote server, which is a second cubby behind the OpenID provider.

Each test ends with a search for its tokens.
"""

import json
import re
from contextlib import contextmanager

import pytest
from accounts import connect_and_let_expire, refreshes, run_signing_in, statuses
from postgres import free_port
from servers.stdio_client import Client
from serving import Home, eventually

ECHO = "shop_echo_echo"
VERBOSE = {"CUBBY_LOG": "trace"}
# The provider does not record the access tokens that are JWTs.
JWT = rb"eyJ[\w-]+\.eyJ"


class Shop:
    """A home that has yet to add the protected server, and that server."""

    def __init__(self, provider, home, upstream_home, serve, seen):
        self.provider, self.home, self.seen = provider, home, seen
        self._upstream_home = upstream_home
        self.protect()
        self.upstream = serve(upstream_home)

    def protect(self, *more_scopes):
        issuer, scopes = self.provider.issuer, ["mcp", *more_scopes]
        oauth = f"[oauth]\nissuer = '{issuer}'\nscopes = {scopes}\n"
        self._upstream_home.write_config(oauth)

    def add(self, user, *flags):
        return self._run(user, "add", self.upstream.url, "--as", "shop", "-y", *flags)

    def connect(self, user, *flags):
        return self._run(user, "account", "connect", "shop", *flags)

    @contextmanager
    def stdio(self):
        with Client([*self.home.command, "serve"], env=VERBOSE) as client:
            yield client
            self.seen.append(client.log())

    def call(self, client, text):
        """The result's text, which is `text` unless the call has failed."""
        reply = client.reply("tools/call", name=ECHO, arguments={"text": text})
        self.seen.append(json.dumps(reply))
        assert "result" in reply, reply
        return "\n".join(block["text"] for block in reply["result"]["content"])

    def has_served(self, **counts):
        """Waits until the server's own log has this many calls of each user."""

        def count(user):
            log = self._upstream_home.cubby("log", "--caller", f"user:{user}", "--json")
            return log.count('"echo_echo"')

        eventually(counts, lambda: {user: count(user) for user in counts} == counts)

    def _run(self, user, *arguments):
        self.seen.append(run_signing_in(self.provider, self.home, user, *arguments))
        return self.seen[-1]


@pytest.fixture
def shop(provider, binary, tmp_path, new_home, serve, seen):
    home = Home(binary, tmp_path)
    home.write_config("[audit]\nvalues = true\n")
    yield Shop(provider, home, new_home("echo"), serve, seen)
    seen.extend(home.cubby(*it) for it in [["list"], ["log"], ["account", "list"]])
    seen.extend(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    for it in seen:
        assert not re.search(JWT, it.encode() if isinstance(it, str) else it)


def registrations(provider):
    return [it["status"] for it in provider.take_requests() if it["path"] == "/reg"]


def test_add_finds_the_provider_registers_and_signs_in(provider, shop):
    said = shop.add("first")
    before_the_link = said.split("Open this page")[0]
    assert provider.issuer.removeprefix("http://") in before_the_link
    assert registrations(provider) == [201]
    assert statuses(shop.home) == {"local": "connected"}
    with shop.stdio() as client:
        assert shop.call(client, "hello") == "hello"
    shop.has_served(first=1)


def test_a_client_that_was_registered_by_hand(provider, shop):
    port = str(free_port())
    registered = provider.register(f"http://127.0.0.1:{port}/accounts/callback/shop")
    client_id, secret = registered["client_id"], registered["client_secret"]
    provider.take_requests()
    shop.home.cubby("secret", "set", "shop-client", stdin=secret)
    flags = ["--client-id", client_id, "--client-secret", "shop-client", "--port", port]
    said = shop.add("first", *flags)
    # The client and its port are remembered.
    said += shop.connect("second")
    assert said.count(f"client_id={client_id}") == 2
    assert registrations(provider) == []
    assert secret not in said + (shop.home.folder / "cubby.toml").read_text()
    with shop.stdio() as client:
        assert shop.call(client, "hello") == "hello"
    shop.has_served(first=0, second=1)


def test_an_expired_token_is_refreshed_once(provider, shop):
    shop.add("first")
    connect_and_let_expire(provider, lambda: shop.connect("first"))
    provider.take_requests()
    for _ in range(2):
        with shop.stdio() as client:
            assert shop.call(client, "hello") == "hello"
    assert refreshes(provider) == [200]


def test_a_refusal_for_a_scope_leads_to_a_sign_in_with_it(shop):
    assert "notes" not in shop.add("first")
    with shop.stdio() as client:
        assert shop.call(client, "hello") == "hello"
        shop.protect("notes")
        refusal = eventually(
            "a refusal", lambda: shop.call(client, "hello").removeprefix("hello")
        )
        assert "cubby account connect shop" in refusal
        assert re.search(r"scope=mcp[^&]*notes", shop.connect("first"))
        assert shop.call(client, "again") == "again"


def test_two_callers_use_their_own_tokens(shop, serve):
    shop.add("owner")
    tokens = [shop.home.token(name) for name in ["one", "two"]]
    server = serve(shop.home, env=VERBOSE)
    one, two = map(server.client, tokens)

    shop.connect("first", "--caller", "token:one")
    assert shop.call(one, "hello") == "hello"
    assert "No account is connected" in shop.call(two, "hello")
    shop.connect("second", "--caller", "token:two")
    for client in [two, one, two, two]:
        assert shop.call(client, "hello") == "hello"
    shop.has_served(owner=0, first=2, second=3)

    shop.home.cubby("account", "disconnect", "shop", "--caller", "token:one")
    assert "No account is connected" in shop.call(one, "hello")
    assert shop.call(two, "hello") == "hello"
    shop.seen.append(server.log())
