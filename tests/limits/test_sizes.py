"""Limits on a size or a count in one call: the most is served, and a step more is refused."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from confined import refusal
from loopback import Loopback
from serving import HELLO
from upstreams import Echo, Sized

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


@dataclass
class Limit:
    name: str
    """What the refusal has to say."""
    plugin: str
    attempt: Callable
    most: int
    step: int = 1
    """More than 1 where the plugin or cubby needs some of the room for itself."""
    settings: dict = field(default_factory=dict)


def tool(name, argument, **others):
    return lambda at, n: at.cubby.attempt(name, **{argument: n}, **others)


def message_of(at, size):
    line = at.cubby.message("tools/call", name="echo_echo", arguments={"text": ""})
    at.cubby.send(line.ljust(size))
    return refusal(at.cubby.receive())


def nested(at, depth):
    # The message, its `params` and their `_meta` are three levels.
    lists = json.loads("[" * (depth - 3) + "]" * (depth - 3))
    return refusal(at.cubby.reply("tools/list", _meta={"deep": lists}))


def store(key, value):
    return lambda at, n: at.cubby.attempt("puppet_act", store=[key or n, value or n])


def on_file(operation):
    def attempt(at, n):
        at.file.write_text("")
        steps = [[operation, str(at.file), str(n)]]
        return at.cubby.attempt("hostile-files_run", steps=steps)

    return attempt


def download(at, size):
    return at.cubby.attempt("hostile-net_follow", url=f"{at.origin}/{size}")


def upload(at, size):
    plan = {"origin": at.origin, "path": "/0", "method": "POST", "upload": size}
    return at.cubby.attempt("hostile-net_send", plan=plan)


def requests(at, count):
    plan = {"origin": at.origin, "path": "/1"}
    return at.cubby.attempt("hostile-net_hoard", plan=plan, count=count, rounds=1)


def sockets(at, count):
    return at.cubby.attempt("hostile-net_tcp", address=at.echo, count=count, rounds=1)


# fmt: off
LIMITS = {
    "memory": Limit("`memory`", "unruly", tool("unruly_allocate", "mib"), 254, step=2),
    "memory of a plugin": Limit("`memory`", "unruly", tool("unruly_allocate", "mib"), 14, 2, {"plugins.unruly.memory": "16MiB"}),
    "memory for lists": Limit("`memory`", "plain", tool("plain_count-to", "end"), 50_000, 60_000, {"limits.memory": "4MiB"}),
    "message_size": Limit("limits.message_size", "echo", message_of, 32 * MIB),
    "json_depth": Limit("limits.json_depth", "echo", nested, 128),
    "result_size": Limit("limits.result_size", "unruly", tool("unruly_gush", "kib"), 4 * KIB - 1, 2, {"limits.result_size": "4MiB"}),
    "printed_size": Limit("limits.printed_size", "unruly", tool("unruly_print", "kib"), 8 * KIB),
    "state_size": Limit("limits.state_size", "puppet", store(1, None), MIB - 1 - 64, 1, {"limits.state_size": "1MiB"}),
    "file_writes": Limit("limits.file_writes", "hostile-files", on_file("resize"), GIB),
    "http_body_size": Limit("limits.http_body_size", "hostile-net", download, MIB, 1, {"limits.http_body_size": "1MiB"}),
    "http_body_size, sent": Limit("limits.http_body_size", "hostile-net", upload, MIB, 1, {"limits.http_body_size": "1MiB"}),
    "a key in state": Limit("1024 bytes", "puppet", store(None, 1), 1024),
    "locks": Limit("64 locks", "puppet", tool("puppet_act", "locks"), 64),
    # The preopen is one of them.
    "open files": Limit("256 files", "hostile-files", on_file("hold"), 255, 2),
    "open sockets": Limit("32 open", "hostile-net", sockets, 32),
    "open requests": Limit("32 open", "hostile-net", requests, 32),
}

# Far past a default, where to build the whole thing first would use up the address space.
FLOODS = {
    "memory": Limit("`memory`", "unruly", tool("unruly_allocate", "mib"), 2000),
    "memory for lists": Limit("`memory`", "plain", tool("plain_count-to", "end"), 30_000_000),
    "message_size": Limit("limits.message_size", "echo", message_of, 128 * MIB),
    "result_size": Limit("limits.result_size", "unruly", tool("unruly_gush", "kib"), 32 * KIB + 1),
    "result_size, by far": Limit("limits.result_size", "unruly", tool("unruly_gush", "kib"), 200 * KIB),
    "state_size": Limit("limits.state_size", "puppet", store(1, None), 60 * MIB, 1, {"limits.state_size": "1MiB"}),
    "a value for the host": Limit("64 MiB", "puppet", store(1, None), 200 * MIB),
    "file_writes": Limit("limits.file_writes", "hostile-files", on_file("resize"), 1 << 62),
    "http_body_size": Limit("limits.http_body_size", "hostile-net", download, 32 * MIB + 1),
    "machine stack": Limit("stack", "unruly", lambda at, _: at.cubby.attempt("unruly_recurse"), 0),
}
# fmt: on


@pytest.fixture
def at(limit, serve, tmp_path):
    """Where an attempt is made."""
    with Loopback(Sized) as web, Loopback(Echo) as tcp:
        origin, echo, file = web.origin, tcp.address, tmp_path / "file"
        grants = {
            "plugins.hostile-files.write": [str(tmp_path)],
            "plugins.hostile-net.net": [origin, f"tcp://{echo}"],
        }
        with serve(limit.plugin, settings=grants | limit.settings) as cubby:
            yield SimpleNamespace(cubby=cubby, origin=origin, echo=echo, file=file)


@pytest.mark.parametrize("limit", LIMITS.values(), ids=LIMITS)
def test_just_past(limit, at):
    assert limit.attempt(at, limit.most) is None
    assert limit.name in str(limit.attempt(at, limit.most + limit.step))


@pytest.mark.parametrize("limit", FLOODS.values(), ids=FLOODS)
def test_flood(limit, at):
    assert limit.name in str(limit.attempt(at, limit.most)).replace(".0 ", " ")


def test_a_million_levels_of_json(serve):
    with serve() as cubby:
        line = cubby.message("tools/list", deep="HERE")
        cubby.send(line.replace('"HERE"', "[" * 10**6 + "]" * 10**6))
        assert "limits.json_depth" in refusal(cubby.receive())


def test_a_batch(serve):
    hello = HELLO | {"protocolVersion": "2025-03-26"}
    ping = {"jsonrpc": "2.0", "id": 0, "method": "ping"}
    with serve() as cubby:
        cubby.send(json.dumps(ping | {"method": "initialize", "params": hello}))
        assert refusal(cubby.receive()) is None
        cubby.send(json.dumps([ping | {"id": id} for id in range(1024)]))
        assert len(cubby.receive()) == 1024
        cubby.send(json.dumps([ping | {"id": id} for id in range(1025)]))
        assert "limits.calls_waiting" in refusal(cubby.receive())
