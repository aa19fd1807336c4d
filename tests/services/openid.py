"""A real OpenID provider on loopback, `oidc-provider`, and what a person does at its pages.

Any name can sign in. A token for a `resource` is a JWT with that audience. One for none is
opaque, and `user_of` tells whose it is. PKCE is required, and clients register themselves.
"""

import base64
import hashlib
import re
import secrets
import subprocess
from pathlib import Path

import httpx2
from serving import DEADLINE_SECONDS

# Nothing listens there: the way through the pages ends with the redirect.
REDIRECT_URI = "http://127.0.0.1/signed-in"

DEFAULTS = {
    "groups": {"first": ["staff"], "second": ["staff"], "approver": ["approvers"]},
    "scopes": ["mcp", "notes", "admin"],
    # In seconds.
    "lifetime": 3600,
    "refresh_lifetime": 86400,
    # If so, using a refresh token twice revokes all that came of its grant.
    "rotate_refresh_tokens": True,
    "algorithm": "RS256",
    # Replacements in each JWT. None removes a claim.
    "claims": {},
    "header": {},
    # Published before its own.
    "extra_keys": [],
    # Answers everything with 503.
    "down": False,
}


class Provider:
    def __init__(self):
        self._process = subprocess.Popen(
            ["node", Path(__file__).with_suffix(".mjs")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.issuer = self._process.stdout.readline().split()[1]
        self._http = httpx2.Client(base_url=self.issuer, timeout=DEADLINE_SECONDS)
        self.reset()
        self.metadata = self._http.get("/.well-known/openid-configuration").json()
        self._client_id = self.register(REDIRECT_URI, secret=False)["client_id"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._http.close()
        self._process.communicate(timeout=DEADLINE_SECONDS)

    def reset(self):
        self.configure(**DEFAULTS)
        self.hold_replies(False)
        self.take_requests()

    def configure(self, **settings):
        """Changes some of `DEFAULTS`, for all that is issued from now on."""
        assert settings.keys() <= DEFAULTS.keys()
        self._control("configure", **settings)

    def rotate_keys(self, keep_old=True):
        self._control("rotate_keys", keep_old=keep_old)

    def revoke(self, user):
        """Ends the user's refresh tokens and opaque access tokens."""
        self._control("revoke", user=user)

    def user_of(self, token):
        """Whose opaque access token this is. None if it has expired or was revoked."""
        return self._control("user_of", token=token)

    def issued(self):
        """Every refresh token and opaque access token so far."""
        return self._control("issued")

    def hold_replies(self, hold):
        """While it holds them, it does what it is asked and does not answer."""
        self._control("hold_replies", hold=hold)

    def take_requests(self):
        """The `path`, `status` and any `grant_type` of each request since the last look."""
        return self._control("take_requests")

    def register(self, redirect_uri, secret=True):
        """A new client, with its `client_id`, and its `client_secret` for Basic or the body."""
        client = {
            "redirect_uris": [redirect_uri],
            "grant_types": ["authorization_code", "refresh_token"],
            "token_endpoint_auth_method": "client_secret_basic" if secret else "none",
        }
        return self._post(self.metadata["registration_endpoint"], json=client)

    def sign_in(self, url, user):
        """Signs in and consents from `url` on, in a new browser. Gives where it is sent back to."""
        with httpx2.Client(timeout=DEADLINE_SECONDS) as browser:
            page = browser.get(url)
            while True:
                if page.is_redirect:
                    url = str(page.url.join(page.headers["location"]))
                    if not url.startswith(f"{self.issuer}/"):
                        return url
                    page = browser.get(url)
                    continue
                form = re.search(
                    r'action="(.+?)".+?name="prompt" value="(\w+)"', page.text, re.S
                )
                assert form, page.text
                fields = {"prompt": form[2], "login": user, "password": "any"}
                page = browser.post(form[1], data=fields)

    def token(self, user, resource, scope="mcp"):
        """An access token, by the whole code flow."""
        verifier = secrets.token_urlsafe(32)
        digest = hashlib.sha256(verifier.encode()).digest()
        client = {"client_id": self._client_id, "redirect_uri": REDIRECT_URI}
        query = client | {
            "response_type": "code",
            "scope": scope,
            "code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("="),
            "code_challenge_method": "S256",
            **({"resource": resource} if resource else {}),
        }
        start = httpx2.URL(self.metadata["authorization_endpoint"], params=query)
        answer = httpx2.URL(self.sign_in(start, user)).params
        assert "code" in answer, answer
        form = client | {
            "grant_type": "authorization_code",
            "code": answer["code"],
            "code_verifier": verifier,
        }
        return self._post(self.metadata["token_endpoint"], data=form)["access_token"]

    def _control(self, action, **arguments):
        return self._post(f"/control/{action}", json=arguments)

    def _post(self, url, **body):
        response = self._http.post(url, **body)
        assert response.is_success, response.text
        return response.json()
