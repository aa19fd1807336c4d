import unittest

from cubby_sdk.testing import Client
from plugin_name import plugin


class Greet(unittest.TestCase):
    def test_it_greets_by_name(self) -> None:
        self.assertEqual(Client(plugin).call("greet", name="Ada").text, "Hello, Ada!")
