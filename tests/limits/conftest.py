"""Each plugin is compiled once a run. A test gets a home of its own, which always has `echo`."""

import functools
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.register_assert_rewrite("confined")

from confined import ConfinedHome, Stdio, toml  # noqa: E402


@pytest.fixture(scope="session")
def new_home(binary, plugins, tmp_path_factory):
    @functools.cache
    def compiled(name, pooled):
        home = ConfinedHome(binary, tmp_path_factory.mktemp(name), pooled)
        home.install(name, (plugins / f"{name.replace('-', '_')}.wasm").read_bytes())
        home.cubby("list")
        return home

    def new_home(*names, settings=None, pooled=False):
        home = ConfinedHome(binary, tmp_path_factory.mktemp("home"), pooled)
        for name in {"echo", *names}:
            home.copy_from(compiled(name, pooled))
        home.write_config(toml(settings or {}))
        return home

    return new_home


@pytest.fixture
def serve(new_home):
    return lambda *names, settings=None: Stdio(new_home(*names, settings=settings))


@pytest.fixture(scope="session", autouse=True)
def start_the_long_waits(request):
    """They pass while the other tests run."""
    if any("long_waits" in item.fixturenames for item in request.session.items):
        request.getfixturevalue("long_waits")


@pytest.fixture(scope="session")
def long_waits(request, new_home):
    """Runs the `wait` of each selected test in a thread, on a home with the plugins that it `needs`."""
    items = (it for it in request.session.items if "long_waits" in it.fixturenames)
    cases = [item.callspec.params for item in items]
    with ThreadPoolExecutor(len(cases)) as pool:
        yield {
            it["wait"]: pool.submit(it["wait"], new_home(*it["needs"])) for it in cases
        }
