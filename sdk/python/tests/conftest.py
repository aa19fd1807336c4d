import pytest
from cubby_sdk import Plugin
from cubby_sdk.testing import Client


@pytest.fixture
def plugin():
    return Plugin("Under test.")


@pytest.fixture
def client(plugin):
    return Client(plugin)
