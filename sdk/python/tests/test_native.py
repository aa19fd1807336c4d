"""Where the native modules come from."""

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


def test_another_source_package_is_refused(tmp_path, monkeypatch):
    (other := tmp_path / "other.tar.gz").write_text("other")
    packages = [{"sdist": {"url": other.as_uri()}}]
    monkeypatch.setattr(native.uv, "resolve", lambda *_, **__: packages)
    monkeypatch.setattr(native, "_linker", lambda *_: None)
    with pytest.raises(BuildError, match="another source package"):
        native.find(MODULE, print)
