"""The packages, built once, and a new user for each test."""

import os
import shutil
from pathlib import Path

import pytest
from newcomer import ROOT, Packages, User, run


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    return Packages(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def cubbys_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def user(tmp_path, cubbys_cache):
    assert ROOT not in tmp_path.parents
    yield User(tmp_path / "new user", cubbys_cache)
    # Each holds a debug binary or two.
    shutil.rmtree(tmp_path)


@pytest.fixture
def repository(tmp_path):
    """The URL of a repository of the checkout as it is now, committed or not."""
    folder = tmp_path / "cubby-under-test"
    git = ["git", "--git-dir", folder, "--work-tree", ROOT]
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", "init", "--quiet", "--bare", folder)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, *author, "commit", "--quiet", "--no-gpg-sign", "--message", "Snapshot")
    yield folder.as_uri()
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    for clone in cargo_home.glob(f"git/*/{folder.name}-*"):
        shutil.rmtree(clone)
