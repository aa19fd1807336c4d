"""Each plugin is built and compiled once a run. A test gets a home of its own."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("homes", "kits")

from homes import Home, Session  # noqa: E402
from kits import BUILDERS  # noqa: E402


@pytest.fixture(scope="session")
def install(binary, tmp_path_factory):
    """A home with the plugin that `build` makes, or else the file that `variable` names."""

    def install(name, build, variable):
        file = Path(
            os.environ.get(variable, tmp_path_factory.mktemp("built") / "plugin.wasm")
        )
        if variable not in os.environ:
            build(file)
        home = Home(binary, tmp_path_factory.mktemp("installed"))
        home.cubby("add", "--yes", file, "--as", name)
        return home

    return install


@pytest.fixture(scope="session", params=BUILDERS)
def language(request):
    return request.param


@pytest.fixture(scope="session")
def installed(install, language):
    return install("kit", BUILDERS[language], f"KIT_{language.upper()}")


@pytest.fixture
def home(installed, tmp_path_factory):
    return installed.twin(tmp_path_factory.mktemp("home"))


@pytest.fixture
def connect():
    sessions = []

    def connect(home, plugin, settings=""):
        home.configure(plugin, settings)
        sessions.append(Session(home))
        return sessions[-1]

    yield connect
    for session in sessions:
        session.close()


@pytest.fixture
def serve(connect, home):
    return lambda settings="": connect(home, "kit", settings)


@pytest.fixture
def kit(serve):
    return serve()
