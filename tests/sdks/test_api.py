"""The plugin as the wrapper of a REST API whose key only the host has."""

import json
import shutil
from http.server import BaseHTTPRequestHandler

import pytest
from homes import Home
from loopback import Loopback

KEY = "key-5f1d9c0b7a"


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        names = {
            "/items/7?detail=full": "anvil",
            "/items/mirror?detail=full": self.key(),
        }
        self.reply(
            self.path.removeprefix("/items/").partition("?")[0], names.get(self.path)
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_json = self.headers["Content-Type"].startswith("application/json")
        self.reply("8", body["name"] if is_json and self.path == "/items" else None)

    def key(self):
        return self.headers.get("X-Key")

    def reply(self, id, name):
        status = 401 if self.key() != KEY else 404 if name is None else 200
        body = json.dumps({"id": id, "name": name} if status == 200 else {}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture(scope="module")
def api():
    with Loopback(Api) as server:
        yield server.origin


def with_key(home, api):
    home.cubby("secret", "set", "kit", stdin=KEY)
    return f"""
        env = {{ KIT_API = "{api}" }}
        net = ["{api}"]
        credentials = [{{ net = "{api}", header = "X-Key", value = "${{secret:kit}}" }}]
    """


def test_the_host_adds_the_key(serve, home, api):
    kit = serve(with_key(home, api))
    assert kit.value("get_item", id="7") == {"id": "7", "name": "anvil"}
    long = "ä" * 10_000
    assert kit.value("add_item", name=long) == {"id": "8", "name": long}
    assert "404" in kit.failure("get_item", id="9")


def test_the_plugin_does_not_see_the_key_even_if_the_api_repeats_it(serve, home, api):
    item = serve(with_key(home, api)).value("get_item", id="mirror")
    assert item["id"] == "mirror" and KEY not in item["name"]


def test_without_a_grant_or_a_key(serve, api):
    setting = f'env = {{ KIT_API = "{api}" }}\n'
    assert f"cubby allow kit --net {api}" in serve(setting).failure("get_item", id="7")
    assert "401" in serve(f'{setting}net = ["{api}"]').failure("get_item", id="7")


def test_the_file_alone_works_in_a_second_home(installed, connect, api, tmp_path):
    second = Home(installed.binary, tmp_path)
    (tmp_path / "plugins").mkdir()
    shutil.copy(installed.folder / "plugins/kit.wasm", tmp_path / "plugins")
    settings = with_key(second, api)
    # This waits for the compiler, however long it takes.
    second.cubby("list")
    assert connect(second, "kit", settings).value("get_item", id="7")["name"] == "anvil"
