"""Where the native modules come from."""

import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from cubby_sdk._build import BuildError, native

MODULE = native.MODULES[0]


@pytest.fixture(autouse=True)
def carried(tmp_path, monkeypatch):
    monkeypatch.setenv("CUBBY_PYTHON_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CUBBY_PYTHON_MODULES", str(tmp_path / "carried"))
    return tmp_path / "carried" / MODULE.folder / MODULE.file


def test_one_that_a_package_carries_is_not_built(carried):
    carried.parent.mkdir(parents=True)
    carried.touch()
    assert native.find(MODULE, pytest.fail) == carried


def test_without_rust_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(BuildError, match="rustup target add wasm32-wasip2"):
        native.find(MODULE, print)
    assert list((tmp_path / "cache").iterdir()) == []


def test_another_source_package_is_refused_and_not_run(tmp_path, monkeypatch):
    name = MODULE.folder.replace("-", "_", 1)
    (source := tmp_path / name).mkdir()
    (source / "setup.py").write_text(f"open('{tmp_path}/ran', 'w')")
    index = tmp_path / "index" / MODULE.distribution
    shutil.make_archive(index / name, "gztar", tmp_path, name)
    (index / "index.html").write_text(f'<a href="{name}.tar.gz">{name}.tar.gz</a>')
    handler = partial(SimpleHTTPRequestHandler, directory=index.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
        monkeypatch.setattr(native, "_linker", lambda *_: None)
        with pytest.raises(BuildError, match="another source package"):
            native.find(MODULE, print)
        server.shutdown()
    assert not (tmp_path / "ran").exists()
