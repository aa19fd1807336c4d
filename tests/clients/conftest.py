"""A cubby that serves `conformance` and `finance`, on each transport."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from serving import Home, Server


@pytest.fixture(scope="session")
def new_home(binary, plugins, tmp_path_factory):
    """Makes homes whose cache already holds every plugin that these tests use."""
    compiled = tmp_path_factory.mktemp("compiled")
    (compiled / "plugins").mkdir()
    for name in ["conformance", "finance", "echo"]:
        shutil.copy(plugins / f"{name}.wasm", compiled / "plugins")
    subprocess.run([binary, "--home", compiled, "list"], check=True)
    (compiled / "plugins/echo.wasm").unlink()

    def new_home():
        home = tmp_path_factory.mktemp("home")
        for folder in ["plugins", "cache"]:
            shutil.copytree(compiled / folder, home / folder, copy_function=os.link)
        shutil.copy(Path(__file__).parents[1] / "conformance/cubby.toml", home)
        return home

    return new_home


@pytest.fixture
def home(new_home):
    return new_home()


@pytest.fixture
def endpoint(transport, binary, home):
    """A client's settings for `transport`, a parameter of the test: "stdio", "http" or "sse"."""
    if transport == "stdio":
        yield {"command": binary, "args": ["--home", str(home), "serve"]}
        return
    home = Home(binary, home)
    headers = {"Authorization": f"Bearer {home.token('tester')}"}
    with Server(home) as server:
        path = "/sse" if transport == "sse" else "/mcp"
        yield {"url": server.origin + path, "headers": headers}
