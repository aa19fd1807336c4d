"""Callers' own accounts at a real OAuth service. Each test ends with a search for its tokens."""

import json
import re
import secrets
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx2
import pytest
from accounts import Registration, connect_and_let_expire, refreshes, statuses
from chromium import browser, page  # noqa: F401
from playwright.sync_api import expect
from postgres import free_port, program
from sdks.homes import Session
from search_console import BLOG, SHOP, SearchConsole
from serving import DEADLINE_SECONDS, eventually

PLUGIN = "search-insights"
AUDIT = "[audit]\nvalues = true\n"
VERBOSE = {"CUBBY_LOG": "trace"}


@pytest.fixture
def api(provider):
    with SearchConsole(provider.user_of) as api:
        yield api


@pytest.fixture
def watched_home(new_home, seen):
    homes = []
    yield lambda *plugins: homes.append(new_home(*plugins)) or homes[-1]
    for home in homes:
        files = [it for it in home.folder.rglob("*") if "cache" not in it.parts]
        seen.extend(file.read_bytes() for file in files if file.is_file())


@pytest.fixture
def stdio(seen, watched_home):
    class Watched(Session):
        def response(self, id):
            response = super().response(id)
            seen.append(json.dumps(response))
            return response

    with ExitStack() as sessions:
        yield lambda home: sessions.enter_context(closing(Watched(home)))


@pytest.fixture
def local(provider, api, watched_home):
    """A home, and its registration with the service."""
    home, registration = watched_home("search_insights"), Registration(provider)
    home.write_config(AUDIT + registration.config(api))
    return home, registration


def test_a_local_user_connects_is_revoked_and_connects_again(
    provider, api, local, stdio
):
    home, registration = local
    client = stdio(home)
    how = f"the user can run: cubby account connect {PLUGIN}"
    missing = client.failure("list_entries", property=SHOP)
    assert "No account is connected" in missing and how in missing
    assert (statuses(home), api.requests) == ({"local": "not_connected"}, [])

    registration.connect(home, "first")
    assert client.value("add_note", property=SHOP, text="kept")["id"] == 1
    assert statuses(home) == {"local": "connected"}

    provider.revoke("first")
    for _ in range(2):
        lapsed = client.failure("list_entries", property=SHOP)
        assert "expired or was revoked" in lapsed and how in lapsed
    assert (statuses(home), refreshes(provider)) == ({"local": "lapsed"}, [400])

    registration.connect(home, "first")
    assert len(client.value("list_entries", property=SHOP)["entries"]) == 1

    assert "has voided" in home.cubby("account", "disconnect", PLUGIN)
    assert provider.user_of(api.requests[-1][1]) is None
    assert "No account is connected" in client.failure("list_entries", property=SHOP)


def test_only_the_answer_to_its_own_question_ends_the_command(provider, local):
    home, registration = local
    with registration.connecting(home) as (_, link):
        of_another_flow = httpx2.URL(provider.sign_in(link, "second"))
    with registration.connecting(home) as (process, link):
        assert httpx2.get(of_another_flow, timeout=DEADLINE_SECONDS).status_code == 400
        assert process.poll() is None
        # Even under the right state, the code fits no verifier but its own.
        state = httpx2.URL(link).params["state"]
        injected = of_another_flow.copy_set_param("state", state)
        assert "invalid_grant" in httpx2.get(injected, timeout=DEADLINE_SECONDS).text
        assert process.wait(DEADLINE_SECONDS) == 1
    assert statuses(home) == {"local": "not_connected"}
    registration.connect(home, "first")


def test_the_command_takes_no_answer_at_another_plugins_path(provider, local):
    home, registration = local
    with registration.connecting(home) as (process, link):
        back = provider.sign_in(link, "first")
        astray = back.replace(f"callback/{PLUGIN}", "callback/other")
        assert httpx2.get(astray, timeout=DEADLINE_SECONDS).status_code == 400
        assert httpx2.get(back, timeout=DEADLINE_SECONDS).is_success
        assert process.wait(DEADLINE_SECONDS) == 0


def test_revoke_erases_every_callers_tokens_with_the_account(local):
    home, registration = local
    config = (home.folder / "cubby.toml").read_text()
    registration.connect(home, "first")
    registration.connect(home, "second", "--caller", "token:second")
    home.cubby("revoke", PLUGIN, "--env", "SEARCH_CONSOLE_ORIGIN")
    assert statuses(home) == {"local": "connected", "token:second": "connected"}
    home.cubby("revoke", PLUGIN)
    home.write_config(config)
    assert statuses(home) == {"local": "not_connected"}


def test_a_token_goes_to_its_origin_only_and_is_masked_in_replies(
    provider, api, watched_home, stdio
):
    home, registration = (
        watched_home("hostile_net"),
        Registration(provider, "hostile-net"),
    )
    home.write_config(AUDIT + registration.config(api))
    registration.connect(home, "first")
    client = stdio(home)
    api.tamper = lambda token: (200, {}, f"You sent {token}.")
    echo = client.text("follow", url=api.origin)
    token = api.requests[-1][1]
    assert provider.user_of(token) == "first"
    assert echo == f"You sent {'*' * len(token)}."
    with SearchConsole(provider.user_of) as other:
        api.tamper = lambda _: (302, {"Location": f"{other.origin}/elsewhere"}, "")
        client.text("follow", url=api.origin)
        assert other.requests == [("/elsewhere", "")]

    # A token that was replaced may still be good.
    api.tamper = lambda _: (401, {}, "{}")
    client.call("follow", url=api.origin)
    api.tamper = lambda _: (200, {}, f"You sent {token}.")
    assert client.text("follow", url=api.origin) == echo
    assert api.requests[-1][1] != token


def test_a_refused_token_is_replaced_once(provider, api, local, stdio):
    home, registration = local
    registration.connect(home, "first")
    client = stdio(home)
    client.value("list_entries", property=SHOP)
    old = api.requests[-1][1]
    api.tamper = lambda token: token == old and (401, {}, "{}")
    assert len(client.call("list_entries", property=SHOP)["content"]) == 1
    assert api.requests[-1][1] != old

    api.tamper = lambda _: (401, {}, "{}")
    assert "cubby account connect" in client.failure("list_entries", property=SHOP)
    assert refreshes(provider) == [200]


def test_a_refresh_outlasts_its_call(provider, local, stdio):
    home, registration = local
    connect_and_let_expire(provider, lambda: registration.connect(home, "first"))
    client = stdio(home)
    provider.configure(down=True)
    assert "Try again shortly" in client.failure("list_entries", property=SHOP)
    provider.configure(down=False)

    provider.hold_replies(True)
    id = client.start("tools/call", name="list_entries", arguments={"property": SHOP})
    assert eventually("the refresh", lambda: refreshes(provider)) == [200]
    client._send(method="notifications/cancelled", params={"requestId": id})
    eventually("the call's end", lambda: '"cancelled"' in home.cubby("log", "--json"))
    provider.hold_replies(False)
    client.value("list_entries", property=SHOP)
    assert refreshes(provider) == []


def test_a_stored_account_is_of_no_use_elsewhere(provider, api, local, stdio):
    home, registration = local
    registration.connect(home, "first", "--caller", "token:first")
    registration.connect(home, "second")
    client = stdio(home)

    def is_refused(why):
        before = len(api.requests)
        failure = client.failure("list_entries", property=SHOP)
        return why in failure and len(api.requests) == before

    config = (home.folder / "cubby.toml").read_text()
    home.write_config(
        config.replace(f'token_url = "{provider.issuer}', f'token_url = "{api.origin}')
    )
    assert is_refused("under other settings")
    home.cubby("secret", "set", "key", stdin=secrets.token_hex(32))
    home.write_config(f'accounts.key = "${{secret:key}}"\n{config}')
    assert is_refused("another `accounts.key`")
    home.cubby(
        "secret", "set", "key", stdin=(home.folder / "data/accounts.key").read_text()
    )
    client.value("list_entries", property=SHOP)

    with closing(sqlite3.connect(home.folder / "data/store.sqlite")) as store, store:
        theirs = "SELECT value FROM entries WHERE key = 'token:first'"
        moved = f"UPDATE entries SET value = ({theirs}) WHERE key = 'local'"
        assert store.execute(moved).rowcount == 1
    assert is_refused("under other settings")

    home.cubby("remove", PLUGIN, "--yes")
    home.write_config(config)
    assert statuses(home) == {"local": "not_connected"}


class Team:
    """Two replicas behind one public origin, with sign-in. `store` is a table for cubby.toml."""

    def __init__(self, provider, api, homes, serve, seen, store):
        self.provider, self.seen, port = provider, seen, free_port()
        self.origin, self.home = f"http://127.0.0.1:{port}", homes[0]
        sign_in = provider.register(f"{self.origin}/accounts/signed-in")
        config = f"""{AUDIT}{store}
            [http]
            url = "{self.origin}"
            [oauth]
            issuer = "{provider.issuer}"
            scopes = ["mcp"]
            [accounts]
            key = "${{env:KEY}}"
            client_id = "{sign_in["client_id"]}"
            client_secret = "{sign_in["client_secret"]}"
            {Registration(provider, origin=self.origin).config(api, 'callers = ["group:staff", "token:agent"]')}
        """
        for home in homes:
            home.write_config(config)
        env = VERBOSE | {"KEY": secrets.token_hex(32)}
        self.servers = [serve(homes[0], port=port, env=env), serve(homes[1], env=env)]
        for server in self.servers:
            server.http.event_hooks["response"] = [self.watch]

    def watch(self, response):
        self.seen.extend([response.read(), str(response.headers.raw)])

    def clients(self, user):
        token = self.provider.token(user, f"{self.origin}/mcp")
        return [server.client(token) for server in self.servers]


class Browser:
    """Its requests go to each replica in turn, as through a proxy."""

    def __init__(self, team):
        self.team, self.cookies, self.count = team, {}, 0

    def send(self, method, url, origin=None, **options):
        url, self.count = httpx2.URL(self.team.origin).join(url), self.count + 1
        headers = {
            "Host": url.netloc.decode(),
            "Cookie": "; ".join(
                f"{name}={value}" for name, value in self.cookies.items()
            ),
            **({"Origin": origin} if origin else {}),
        }
        replica = self.team.servers[self.count % 2].http
        shown = replica.request(
            method, url.raw_path.decode(), headers=headers, **options
        )
        replica.cookies.clear()
        for line in shown.headers.get_list("set-cookie"):
            assert "HttpOnly" in line and "SameSite=Lax" in line
            name, value = line.split(";")[0].split("=")
            self.cookies[name] = value
        return shown

    def open(self, url="/accounts"):
        shown = self.send("GET", url)
        return self.open(shown.headers["location"]) if shown.is_redirect else shown

    def press(self, action, **form):
        return self.send("POST", f"/accounts/{action}", self.team.origin, data=form)

    def through_provider(self, action, user):
        away = self.press(action)
        assert away.is_redirect, away.text
        return self.open(self.team.provider.sign_in(away.headers["location"], user))

    def connect(self, user):
        assert f"user:{user}" in self.through_provider("sign-in", user).text
        shown = self.through_provider(f"connect/{PLUGIN}", user)
        assert f"{PLUGIN}: connected" in shown.text


@pytest.fixture
def team(request, provider, api, watched_home, serve, seen):
    homes, store, database = [watched_home("search_insights")] * 2, "", None
    if getattr(request, "param", "postgres") == "postgres":
        database = request.getfixturevalue("postgres").new_database()
        homes[1], store = (
            watched_home("search_insights"),
            f'[store]\nurl = "{database.url}"',
        )
    team = Team(provider, api, homes, serve, seen, store)
    yield team
    seen.extend(server.log() for server in team.servers)
    if database:
        seen.append(subprocess.check_output([program("pg_dump"), database.url]))
        assert PLUGIN.encode() in seen[-1] or PLUGIN.encode().hex().encode() in seen[-1]


def test_callers_connect_their_own_accounts_and_nothing_mixes(team):
    first, second = team.clients("first"), team.clients("second")
    link = f"open {team.origin}/accounts in a browser"
    assert link in first[0].failure("list_properties")
    Browser(team).connect("first")
    assert link in second[0].failure("list_properties")
    person = Browser(team)
    person.connect("second")

    for replica in range(2):
        for client, count in [(first[replica], 4), (second[replica], 1)]:
            assert len(client.value("list_properties")["properties"]) == count
    first[0].value("plan_action", property=SHOP, text="Of the first")
    first[0].value("add_note", property=BLOG, text="On the blog")
    assert "no entry 1" in second[1].failure("entry_history", property=SHOP, id=1)
    assert "no entry 1" in second[1].failure(
        "update_entry", property=SHOP, id=1, text="x"
    )
    assert "can't read" in second[1].failure("list_entries", property=BLOG)
    second[0].value("add_note", property=SHOP, text="Of the second")
    for client, text in [(first[1], "Of the first"), (second[1], "Of the second")]:
        entries = client.value("list_entries", property=SHOP)["entries"]
        assert [entry["text"] for entry in entries] == [text]

    second[0].value("list_properties")
    assert "has voided" in person.press(f"disconnect/{PLUGIN}").text
    assert link in second[0].failure("list_properties")
    first[0].value("list_entries", property=SHOP)


def test_a_link_that_is_passed_on_connects_nothing(provider, team):
    sender, victim = Browser(team), Browser(team)
    assert "token:agent" not in sender.open().text
    assert sender.press("token", token="cubby_wrong").status_code == 401
    token = team.home.token("agent")
    sender.press("token", token=f" {token}\n")
    assert "token:agent" in sender.open().text
    link = sender.press(f"connect/{PLUGIN}").headers["location"]

    assert victim.open(provider.sign_in(link, "first")).status_code == 400
    victim.through_provider("sign-in", "first")
    victim.press(f"connect/{PLUGIN}")
    assert victim.open(provider.sign_in(link, "first")).status_code == 400
    agent = team.servers[0].client(token)
    for client in [agent, team.clients("first")[0]]:
        assert "No account is connected" in client.failure("list_properties")

    assert f"{PLUGIN}: connected" in sender.open(provider.sign_in(link, "second")).text
    assert len(agent.value("list_properties")["properties"]) == 1


@pytest.mark.parametrize("team", ["sqlite"], indirect=True)
def test_the_page_takes_only_its_own_forms_and_cookies(provider, team):
    person, token = Browser(team), team.home.token("agent")
    for origin in [None, "null", "https://other.example"]:
        shown = person.send("POST", "/accounts/token", origin, data={"token": token})
        assert (shown.status_code, person.cookies) == (403, {})
    assert person.press(f"connect/{PLUGIN}").status_code == 401

    # Someone whom `callers` leaves out, with a name that would be markup.
    shown = person.through_provider("sign-in", "<b>").text
    assert "user:&lt;b>" in shown and PLUGIN not in shown
    assert person.press(f"connect/{PLUGIN}").status_code == 404

    person.connect("first")
    assert person.send("POST", f"/accounts/disconnect/{PLUGIN}").status_code == 403
    back = provider.sign_in(
        person.press(f"connect/{PLUGIN}").headers["location"], "first"
    )
    assert (
        person.open(back.replace(f"callback/{PLUGIN}", "signed-in")).status_code == 400
    )
    visitor, flow = (person.cookies[f"cubby-{name}"] for name in ["visitor", "flow"])
    for forged in [flow, visitor[::-1]]:
        person.cookies["cubby-visitor"] = forged
        assert "user:first" not in person.open().text
    person.cookies["cubby-visitor"] = visitor
    assert "user:first" in person.open().text
    person.press("sign-out")
    assert "user:first" not in person.open().text


@pytest.mark.parametrize("team", ["sqlite", "postgres"], indirect=True)
def test_calls_in_several_processes_refresh_once(provider, api, team):
    clients, person = team.clients("first"), Browser(team)
    person.through_provider("sign-in", "first")
    connect_and_let_expire(
        provider, lambda: person.through_provider(f"connect/{PLUGIN}", "first")
    )

    def call_at_once():
        with ThreadPoolExecutor(16) as pool:
            notes = pool.map(
                lambda it: it.value("add_note", property=SHOP, text="x"), clients * 8
            )
            return sorted(note["id"] for note in notes)

    assert call_at_once() == list(range(1, 17))
    assert refreshes(provider) == [200]
    # The second refresh works only with the token that the first one stored.
    old = api.requests[-1][1]
    api.tamper = lambda token: token == old and (401, {}, "{}")
    assert call_at_once() == list(range(17, 33))
    assert refreshes(provider) == [200]


def test_replicas_do_not_each_make_a_key(provider, api, new_home, postgres):
    store = f'store.url = "{postgres.new_database().url}"'
    config = store + Registration(provider).config(api)
    home = new_home("search_insights", config=config)
    command = [*home.command, "account", "connect", PLUGIN]
    run = subprocess.run(
        command, capture_output=True, text=True, timeout=DEADLINE_SECONDS
    )
    assert "can set `accounts.key`" in run.stderr


@pytest.mark.parametrize("team", ["sqlite"], indirect=True)
def test_a_person_connects_in_a_real_browser(team, page):  # noqa: F811
    # The provider's pages ask for a font from elsewhere.
    page.route(re.compile("^https:"), lambda route: route.abort())
    page.goto(f"{team.origin}/accounts")
    page.get_by_role("button", name="Sign in with").click()
    page.fill("[name=login]", "first")
    page.fill("[name=password]", "any")
    for name in ["Sign-in", "Continue", "Connect", "Continue"]:
        page.get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("heading", name=f"{PLUGIN}: connected")).to_be_visible()
    assert len(team.clients("first")[0].value("list_properties")["properties"]) == 4
