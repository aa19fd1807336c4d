"""What the suites that run a finished binary share. `scripts/test` sets the variables."""

import os
from pathlib import Path

import pytest

# Helpers that assert, so that their failures show the values too.
pytest.register_assert_rewrite("openid", "servers", "serving", "tour")


def path_in(variable, what):
    assert variable in os.environ, f"Set {variable} to {what}, or run scripts/test."
    return Path(os.environ[variable]).absolute()


@pytest.fixture(scope="session")
def binary():
    return str(path_in("CUBBY", "the binary under test"))


@pytest.fixture(scope="session")
def plugins():
    return path_in("CUBBY_PREBUILT_PLUGINS", "a folder of built plugins")
