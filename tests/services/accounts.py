"""Setting up a plugin's account at the OpenID provider, and connecting it as a person would."""

import json
import subprocess
import time
from contextlib import contextmanager

import httpx2
from postgres import free_port
from serving import DEADLINE_SECONDS, eventually

SCOPE = "notes"


class Registration:
    """cubby as the provider's client, for a browser that comes back to `origin` or to loopback."""

    def __init__(self, provider, plugin="search-insights", origin=None):
        self.provider, self.plugin = provider, plugin
        self.port = None if origin else free_port()
        origin = origin or f"http://127.0.0.1:{self.port}"
        self.client = provider.register(f"{origin}/accounts/callback/{plugin}")

    def config(self, api, keys=""):
        """The plugin's tables. `keys` go in its own."""
        metadata = self.provider.metadata
        return f"""
            [plugins.{self.plugin}]
            prefix = ""
            net = [
                "http://127.0.0.1:*",
                "POST {api.origin}/webmasters/v3/sites",
                "POST {api.origin}/v1/urlInspection",
            ]
            env = {{ SEARCH_CONSOLE_ORIGIN = "{api.origin}" }}
            {keys}

            [plugins.{self.plugin}.account]
            net = "{api.origin}"
            authorization_url = "{metadata["authorization_endpoint"]}"
            token_url = "{metadata["token_endpoint"]}"
            revocation_url = "{metadata["revocation_endpoint"]}"
            scopes = ["{SCOPE}"]
            client_id = "{self.client["client_id"]}"
            client_secret = "{self.client["client_secret"]}"
        """

    @contextmanager
    def connecting(self, home, *flags):
        """Runs `cubby account connect`, and gives the process and the link that it prints."""
        with awaiting_sign_in(home, *self._command(), *flags) as (process, link, _):
            yield process, link

    def connect(self, home, user, *flags):
        run_signing_in(self.provider, home, user, *self._command(), *flags)

    def _command(self):
        return ["account", "connect", self.plugin, "--port", str(self.port)]


@contextmanager
def awaiting_sign_in(home, *arguments):
    """Runs a command, and gives the process, the link that it prints, and what came before."""
    with subprocess.Popen(
        [*home.command, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            said = ""
            while not (line := process.stdout.readline()).startswith("http"):
                assert line, said
                said += line
            yield process, line.strip(), said
        finally:
            process.kill()


def run_signing_in(provider, home, user, *arguments):
    """Runs a command that has `user` sign in once, and gives all that it prints."""
    with awaiting_sign_in(home, *arguments) as (process, link, said):
        page = httpx2.get(provider.sign_in(link, user), timeout=DEADLINE_SECONDS)
        assert page.is_success, page.text
        assert process.wait(DEADLINE_SECONDS) == 0, process.stdout.read()
        return f"{said}{link}\n{process.stdout.read()}"


def refreshes(provider):
    requests = provider.take_requests()
    return [it["status"] for it in requests if it.get("grant_type") == "refresh_token"]


def connect_and_let_expire(provider, connect):
    provider.configure(lifetime=1)
    connect()
    provider.configure(lifetime=3600)
    end = time.time() + 1
    eventually("the token's end", lambda: time.time() > end)


def statuses(home):
    listed = json.loads(home.cubby("account", "list", "--json"))
    return {entry["caller"]: entry["status"] for entry in listed}
