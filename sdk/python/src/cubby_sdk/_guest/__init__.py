"""What runs only inside a component, on the bindings that componentize-py makes for it."""

import sys

from . import missing, tls

# First of all, since asyncio and `http.client` look for `ssl` only once.
sys.modules["_ssl"] = tls
missing.install()
