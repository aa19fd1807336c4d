"""Signing in at a real OpenID provider, and which of its tokens cubby takes."""

import base64
import json
import time
from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from openid import Provider
from serving import DEADLINE_SECONDS, eventually

METADATA = "/.well-known/oauth-protected-resource/mcp"
# How long cubby takes a token past its `exp`.
LEEWAY_SECONDS = 30


def settings(provider, more=""):
    return f"[oauth]\nissuer = '{provider.issuer}'\nscopes = ['mcp']\n{more}"


@pytest.fixture
def home(new_home, provider):
    return new_home("echo", config=settings(provider))


@pytest.fixture
def server(serve, home):
    return serve(home)


def attempt(server, token):
    return server.client(token).post("tools/list")


def key_fetches(provider):
    return [request["path"] for request in provider.take_requests()].count("/jwks")


def altered(token, part, **changes):
    """`token` with changes to its header (part 0) or claims (1), and the old signature."""
    parts = token.split(".")
    members = json.loads(base64.urlsafe_b64decode(parts[part] + "==")) | changes
    encoded = base64.urlsafe_b64encode(json.dumps(members).encode())
    parts[part] = encoded.decode().rstrip("=")
    return ".".join(parts)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_signs_in_and_steps_up(provider, home, server, mode):
    visits = []

    def browse(url):
        visits.append(url)
        consent = httpx2.get(url).headers["location"]
        httpx2.get(provider.sign_in(consent, "first")).raise_for_status()

    async def use_server():
        async def open_url(url):
            browsers.start_soon(anyio.to_thread.run_sync, browse, url)

        auth = BrowserAuth("test", open_url=open_url)
        http = httpx2.AsyncClient(auth=auth, timeout=DEADLINE_SECONDS)
        transport = streamable_http_client(server.url, http_client=http)
        with anyio.fail_after(DEADLINE_SECONDS):
            async with (
                anyio.create_task_group() as browsers,
                http,
                Client(transport, mode=mode) as client,
            ):
                for count, more in enumerate(
                    ["", "[plugins.echo]\ncallers = ['scope:notes']"], 1
                ):
                    home.write_config(settings(provider, more))
                    eventually("the settings", lambda n=count: advertised(server) == n)
                    result = await client.call_tool("echo_echo", {"text": "hello"})
                    assert (result.content[0].text, len(visits)) == ("hello", count)

    anyio.run(use_server)
    assert eventually("the log", lambda: home.cubby("log", "--caller", "user:first"))


def advertised(server):
    return len(server.http.get(METADATA).json()["scopes_supported"])


def test_a_client_is_told_where_to_sign_in_by_the_public_url(provider, new_home, serve):
    public = "https://mcp.example.com"
    more = f"""
        [http]\nurl = '{public}'
        [plugins.echo]\ntools.echo.callers = ['scope:notes']
        [approvals]\napprovers = ['scope:admin']"""
    server = serve(new_home("echo", config=settings(provider, more)))
    assert server.http.get(METADATA, headers={"Host": "mcp.example.com"}).json() == {
        "resource": f"{public}/mcp",
        "resource_name": "cubby",
        "authorization_servers": [provider.issuer],
        "bearer_methods_supported": ["header"],
        "scopes_supported": ["mcp", "notes"],
    }
    assert provider.take_requests() == []

    def challenge(response):
        return response.status_code, response.headers["www-authenticate"]

    def expected(error, scopes):
        where = f'resource_metadata="{public}{METADATA}"'
        return f'Bearer realm="cubby", {error}{where}, scope="{scopes}"'

    invalid, narrow = 'error="invalid_token", ', 'error="insufficient_scope", '
    assert challenge(attempt(server, None)) == (401, expected("", "mcp notes"))
    for_own_address = attempt(server, provider.token("first", server.url))
    assert challenge(for_own_address) == (401, expected(invalid, "mcp notes"))
    unfit = attempt(server, provider.token("first", f"{public}/mcp", "admin"))
    assert challenge(unfit) == (403, expected(narrow, "mcp"))
    basic = server.client(provider.token("first", f"{public}/mcp"))
    assert "echo_echo" not in basic.tools()
    call = basic.post("tools/call", name="echo_echo")
    assert challenge(call) == (403, expected(narrow, "mcp notes"))
    in_batch = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "echo_echo"},
    }
    bearer = {"Authorization": call.request.headers["Authorization"]}
    assert challenge(
        server.http.post("/mcp", headers=bearer, json=[in_batch])
    ) == challenge(call)


def test_only_a_token_that_is_right_in_every_way_is_taken(provider, server):
    def token(**changes):
        provider.configure(
            **{"claims": {}, "header": {}, "algorithm": "RS256"} | changes
        )
        return provider.token("first", server.url)

    rsa = [f"{scheme}{bits}" for scheme in ["RS", "PS"] for bits in [256, 384, 512]]
    for algorithm in [*rsa, "ES256", "ES384", "EdDSA"]:
        assert attempt(server, token(algorithm=algorithm)).status_code == 200
    assert attempt(server, token(claims={"aud": ["a", server.url]})).status_code == 200

    good, now = token(), int(time.time())
    for bad, reason in [
        (token(claims={"iss": f"{provider.issuer}/"}), "is not from"),
        (token(claims={"aud": f"{server.url}/other"}), "is not for the audience"),
        (token(claims={"exp": now - 2 * LEEWAY_SECONDS}), "has expired"),
        (token(claims={"nbf": now + 3600}), "is not valid yet"),
        *[(token(claims={it: None}), f"`{it}`") for it in ["iss", "exp", "sub"]],
        (token(claims={"aud": []}), "is not for the audience"),
        (token(claims={"sub": "first\nsecond"}), "`sub`"),
        (token(claims={"cnf": {"jkt": "a"}}), "bound to a client's key"),
        (token(header={"typ": "logout+jwt"}), "is not an access token"),
        (token(algorithm="HS256"), "is not a JWT signed by"),
        (altered(good, 0, alg="none"), "is not a JWT signed by"),
        (altered(good, 1, sub="second"), "is not signed by"),
        (provider.token("first", None), "is not a JWT"),
    ]:
        refusal = attempt(server, bad)
        assert refusal.status_code == 401, reason
        assert reason in refusal.json()["error"]["message"]


def test_expiry_ends_a_token_in_use_and_its_stream_but_no_running_call(
    provider, new_home, serve
):
    home = new_home("conformance", "puppet", config=settings(provider))
    server = serve(home)
    lasting = server.client(provider.token("first", server.url))
    lasting.tools()
    # On a loaded machine, a token may expire before it is used.
    for seconds in [2, 8, 32]:
        limit = f"[plugins.puppet]\ntimeout = '{seconds + 2}s'"
        home.write_config(settings(provider, limit))
        provider.configure(claims={"exp": int(time.time()) - LEEWAY_SECONDS + seconds})
        brief = server.client(provider.token("first", server.url))
        listen = brief.request(
            "subscriptions/listen", notifications={"toolsListChanged": True}
        )
        hang = {"name": "puppet_act", "arguments": {"hang": True}}
        hang = brief.request("tools/call", **hang, _meta={"progressToken": 1})
        with (
            server.http.stream("POST", **listen) as news,
            server.http.stream("POST", **hang) as call,
        ):
            if call.status_code == 401:
                continue
            assert (news.status_code, call.status_code) == (200, 200)
            eventually(
                "expiry", lambda it=brief: it.post("tools/list").status_code == 401
            )
            lasting.call("conformance_test_trigger_tool_change")
            assert b'"result"' not in news.read()
            assert b'"isError":true' in call.read()
            return
    pytest.fail("No token lasted until its first use.")


def test_keys_rotate_and_made_up_ones_cause_few_fetches(provider, server):
    used, unused = [provider.token(user, server.url) for user in ["first", "second"]]
    for _ in range(3):
        assert attempt(server, used).status_code == 200
    assert key_fetches(provider) == 1

    provider.rotate_keys(keep_old=False)
    new = provider.token("first", server.url)
    tokens = [*(altered(used, 0, kid=str(n)) for n in range(30)), new]
    began = time.monotonic()
    with ThreadPoolExecutor(len(tokens)) as pool:
        statuses = pool.map(lambda token: attempt(server, token).status_code, tokens)
        assert list(statuses) == [401] * 30 + [200]
    assert 1 <= key_fetches(provider) <= 1 + time.monotonic() - began
    assert attempt(server, unused).status_code == 401


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ([{"kty": "future"}, {"kty": "RSA", "n": "?"}, None], 200),
        ([{}] * 100, 503),
        ([{"padding": "a" * 2**20}], 503),
    ],
    ids=["foreign", "many", "long"],
)
def test_foreign_keys_are_passed_over_and_too_many_refused(
    provider, server, keys, status
):
    provider.configure(extra_keys=keys)
    assert attempt(server, provider.token("first", server.url)).status_code == status


def test_an_outage_of_the_provider_is_no_ones_fault_and_passes(provider, home, server):
    first, second = [provider.token(user, server.url) for user in ["first", "second"]]
    provider.configure(down=True)
    assert attempt(server, first).status_code == 503
    assert "openid-configuration: the status is 503" in server.log()
    assert attempt(server, home.token("ci")).status_code == 200
    provider.configure(down=False)
    assert attempt(server, first).status_code == 200
    provider.configure(down=True)
    assert attempt(server, second).status_code == 200


def test_an_issuer_that_differs_by_a_slash_is_explained(provider, new_home, serve):
    config = f"oauth.issuer = '{provider.issuer}/'"
    server = serve(new_home("echo", config=config))
    assert attempt(server, provider.token("first", server.url)).status_code == 503
    assert f'it calls itself "{provider.issuer}"' in server.log()


def test_another_providers_users_inherit_nothing_unasked(provider, home, server):
    old = provider.token("first", server.url)
    assert attempt(server, old).status_code == 200
    with Provider() as other:
        new = other.token("first", server.url)
        home.write_config(settings(other))
        eventually("the refusal", lambda: "oauth.replaces" in attempt(server, new).text)
        home.write_config(settings(other, f"replaces = '{provider.issuer}'"))
        eventually("the change", lambda: attempt(server, new).status_code == 200)
        assert attempt(server, old).status_code == 401
