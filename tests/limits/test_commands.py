"""Limits on what the commands read: plugins' files, secrets and settings."""

import json
import os

import pytest
from confined import Stdio, assert_answers
from loopback import Loopback
from upstreams import Endless

PLUGIN_SIZE = 256 << 20


@pytest.fixture
def endless():
    with Loopback(Endless) as web:
        yield web.address


def assert_refused(home, name, *command, **options):
    status, printed = home.run(*command, **options)
    assert status in (1, 2), printed
    assert name in printed.replace(".0 ", " ")


@pytest.mark.parametrize("size", [PLUGIN_SIZE + 1, 8 << 30])
def test_plugin_size(size, new_home, tmp_path):
    home, file = new_home(), tmp_path / "large.wasm"
    file.touch()
    os.truncate(file, size)
    assert_refused(home, "limits.plugin_size", "add", "--yes", file)
    file.rename(home.folder / "plugins/large.wasm")
    with Stdio(home) as cubby:
        assert cubby.attempt("large_run")
        assert "limits.plugin_size" in home.listing()


def test_total_memory(new_home):
    home = new_home("unruly")
    home.write_config('limits.total_memory = "16MiB"')
    # With a custom section at its end, it is a file that has to be compiled.
    known = (home.folder / "plugins/unruly.wasm").read_bytes()
    home.install("new", known + b"\x00\x02\x01x")
    assert "limits.total_memory" in home.listing()
    with Stdio(home) as cubby:
        assert cubby.attempt("unruly_allocate", mib=64) is None


def test_a_download(new_home, endless):
    url = f"http://{endless}/large.wasm"
    assert_refused(new_home(), "limits.plugin_size", "add", "--yes", url)


def test_a_manifest_in_a_registry(new_home, endless, tmp_path):
    env = os.environ | {"DOCKER_CONFIG": str(tmp_path)}
    assert_refused(new_home(), "4 MiB", "add", "--yes", f"oci://{endless}/a:b", env=env)


def test_a_secret(new_home):
    home, most = new_home(), "x" * (64 << 10)
    home.cubby("secret", "set", "most", stdin=most)
    assert_refused(home, "64 KiB", "secret", "set", "more", stdin=most + "x")


@pytest.mark.parametrize(
    ("key", "most", "past", "name"),
    [
        ("limits.memory", '"4GiB"', (4 << 30) + 1, "4 GiB"),
        ("plugins.echo.memory", '"4GiB"', (4 << 30) + 1, "4 GiB"),
        ("limits.calls", 4096, 4097, "4096"),
        ("limits.json_depth", 128, 129, "128"),
    ],
)
def test_the_highest_setting(key, most, past, name, new_home):
    home = new_home()
    home.write_config(f"{key} = {most}")
    with Stdio(home) as cubby:
        assert_answers(cubby)
        home.write_config(f"{key} = {past}")
        assert_refused(home, name, "list")


ENTRIES = {str(n): {"command": "cubby", "args": ["serve"]} for n in range(17)}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("{}".ljust((1 << 20) + 1), "larger than 1 MiB"),
        (json.dumps({"mcpServers": ENTRIES}), "more than 16 entries"),
    ],
    ids=["size", "entries"],
)
def test_a_projects_file_for_doctor(text, name, new_home, tmp_path):
    home = new_home()
    (tmp_path / ".mcp.json").write_text(text)
    assert name in home.doctor(cwd=tmp_path)
