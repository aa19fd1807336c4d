"""Servers from the registries, run as they are and through cubby. See README.md."""

import os

import pytest
from mock_api import mock_internet
from sides import Sides


@pytest.fixture(scope="session")
def sides(binary):
    variable = "CUBBY_TEST_SERVERS"
    assert variable in os.environ, (
        f"Set {variable} to the folder that install.py filled."
    )
    return Sides(binary, os.environ[variable])


@pytest.fixture(scope="session")
def mock():
    with mock_internet() as mock:
        yield mock
