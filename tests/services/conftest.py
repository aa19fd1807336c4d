"""Homes and servers for the tests with real services, and the services that several use."""

import base64
import functools
import shutil
from contextlib import ExitStack

import pytest
from openid import Provider
from postgres import postgres as postgres
from reader import reader as reader
from reader import served_reader as served_reader
from serving import Home, Server


@pytest.fixture(scope="session")
def new_home(binary, plugins, tmp_path_factory):
    """Makes a home with the plugins that it is given by name. Each is compiled once."""
    compiled = Home(binary, tmp_path_factory.mktemp("compiled"))
    (compiled.folder / "plugins").mkdir()

    @functools.cache
    def compile(name):
        shutil.copy(plugins / f"{name}.wasm", compiled.folder / "plugins")
        compiled.cubby("list")

    def new_home(name, *others, config=""):
        names = [name, *others]
        for name in names:
            compile(name)
        home = compiled.twin(tmp_path_factory.mktemp("home"))
        for file in (home.folder / "plugins").iterdir():
            if file.stem not in names:
                file.unlink()
        home.write_config(config)
        return home

    return new_home


@pytest.fixture
def serve():
    """Takes the arguments of `Server`, and stops each at the end of the test."""
    with ExitStack() as servers:
        yield lambda *given, **named: servers.enter_context(Server(*given, **named))


@pytest.fixture(scope="session")
def shared_provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def provider(shared_provider):
    """An OpenID provider, with the settings that it starts with."""
    shared_provider.reset()
    return shared_provider


@pytest.fixture
def seen(provider):
    """What results, pages, logs and stores held. No token may be in any of it."""
    seen = []
    yield seen
    everything = b"\n".join(it.encode() if isinstance(it, str) else it for it in seen)
    assert everything and provider.issued()
    for token in map(str.encode, provider.issued()):
        for form in [token, token.hex().encode(), base64.b64encode(token[:42])]:
            assert form not in everything
