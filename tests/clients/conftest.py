"""A cubby that serves `conformance` and `finance`, on each transport."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest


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
    options = ["--home", str(home)]
    if transport == "stdio":
        yield {"command": binary, "args": [*options, "serve"]}
        return
    token = subprocess.check_output(
        [binary, *options, "token", "create", "tester"], text=True
    )
    serve = [binary, *options, "serve", "--http", "0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            origins = (re.search(r"(http://\S+)/mcp", line) for line in server.stderr)
            origin = next(filter(None, origins))[1]
            path = "/sse" if transport == "sse" else "/mcp"
            yield {
                "url": origin + path,
                "headers": {"Authorization": f"Bearer {token.strip()}"},
            }
        finally:
            server.terminate()
            print(server.stderr.read())
