"""Two replicas, which share a PostgreSQL database and an OpenID provider, and no file."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

import httpx2
import pytest
from postgres import postgres as postgres
from serving import eventually

PUBLIC = "https://mcp.example.com"
WATCHED = "test://watched-resource"
UNCHANGED = "test://static-text"
CAPABILITIES = {"elicitation": {}, "extensions": {"io.modelcontextprotocol/tasks": {}}}
HANGING = {"task": True, "hang": True}


class Replicas:
    def __init__(self, database, servers, homes, tokens):
        self.database, self.servers, self.homes = database, servers, homes
        self._tokens = tokens

    def clients(self, user, capabilities=CAPABILITIES):
        """One for each replica."""
        return [it.client(self._tokens[user], **capabilities) for it in self.servers]


@pytest.fixture
def replicas(postgres, provider, new_home, serve):
    """Starts them, with more lines for the table of `puppet`."""

    def start(settings=""):
        database = postgres.new_database()
        config = f"""
            store.url = "{database.url}?sslrootcert={postgres.ca_file}"
            http.url = "{PUBLIC}"
            http.drain_timeout = "1ms"
            oauth.issuer = "{provider.issuer}"
            limits.inline_result_size = "40KiB"
            plugins.conformance.prefix = ""
            [plugins.puppet]
            {settings}
        """
        homes = [new_home("puppet", "conformance", config=config) for _ in range(2)]
        with ThreadPoolExecutor() as threads:
            servers = list(threads.map(serve, homes))
        users = ["first", "second"]
        tokens = {user: provider.token(user, f"{PUBLIC}/mcp") for user in users}
        return Replicas(database, servers, homes, tokens)

    return start


def count(client, guard="check"):
    return json.loads(client.text("puppet_act", count=guard))["count"]


def status(client, id):
    return client.result("tasks/get", taskId=id)["status"]


def task_when(client, id, wanted):
    eventually(f"the task to be {wanted}", lambda: status(client, id) == wanted)
    return client.result("tasks/get", taskId=id)


def start_hanging(client, **script):
    id = client.call("puppet_act", **HANGING, **script)["taskId"]
    eventually(
        "progress", lambda: "statusMessage" in client.result("tasks/get", taskId=id)
    )
    return id


def answers(asked, content):
    accepted = {"action": "accept", "content": content}
    return dict.fromkeys(asked["inputRequests"], accepted)


def next_round(tool, arguments, asked, content):
    return {
        "name": tool,
        "arguments": arguments,
        "requestState": asked["requestState"],
        "inputResponses": answers(asked, content),
    }


@contextmanager
def listening(server, client, *uris):
    """Gives the URIs that the client is told of, as they come."""
    wanted = {"resourceSubscriptions": list(uris)}
    request = client.request("subscriptions/listen", notifications=wanted)
    with server.http.stream("POST", **request) as response:
        lines = (line for line in response.iter_lines() if line.startswith("data:"))
        events = (json.loads(line.removeprefix("data:")) for line in lines)
        assert next(events)["method"] == "notifications/subscriptions/acknowledged"
        yield (event["params"]["uri"] for event in events)


def wait_for_listeners(database):
    """For those of both replicas to have been idle for long enough to have said all."""
    listeners = """
        SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
        AND query LIKE 'LISTEN%' AND state = 'idle' AND state_change < now() - interval '0.5 s'
    """
    eventually("both listeners", lambda: database.sql(listeners) == "2")


def test_a_caller_has_the_same_on_both_and_nothing_of_anothers(replicas):
    team = replicas()
    (here, there), (_, stranger) = team.clients("first"), team.clients("second")
    assert [count(here), count(there), count(stranger), count(here)] == [1, 2, 1, 3]

    id = start_hanging(here)
    for method in ["tasks/get", "tasks/cancel"]:
        assert "no task" in stranger.reply(method, taskId=id)["error"]["message"]
    assert status(there, id) == "working"

    long = here.call("puppet_look", padding="x" * 50_000)
    uri = re.search(r"cubby://results/\w+/\d+", json.dumps(long))[0]
    assert "xxx" in there.result("resources/read", uri=uri)["contents"][0]["text"]
    assert "error" in stranger.reply("resources/read", uri=uri)

    token = team.homes[0].token("program")
    assert count(team.servers[1].client(token)) == 1


def test_a_question_and_a_task_go_on_at_the_other(replicas):
    team = replicas()
    (here, there), (_, stranger) = team.clients("first"), team.clients("second")
    asked = here.call("test_tool_with_task")
    answered = next_round("test_tool_with_task", {}, asked, {"name": "first"})
    assert (
        "not made for" in stranger.reply("tools/call", **answered)["error"]["message"]
    )
    id = there.result("tools/call", **answered)["taskId"]
    assert "from a task, first!" in str(task_when(here, id, "completed")["result"])

    id = here.call("confirm_delete", filename="plan")["taskId"]
    asked = task_when(there, id, "input_required")
    confirmed = answers(asked, {"confirm": True})
    there.result("tasks/update", taskId=id, inputResponses=confirmed)
    assert "Confirmed: plan" in str(task_when(there, id, "completed")["result"])

    id = start_hanging(here, count="lock")
    there.result("tasks/cancel", taskId=id)
    # It gets the lock only once the plugin has been stopped.
    assert count(there, "lock") == 2
    assert status(here, id) == "cancelled"


def test_an_approval_goes_on_at_the_other_and_is_used_once(replicas):
    team = replicas('approve = ["act"]')
    here, there = team.clients("first")
    arguments = {"count": "check"}
    asked = here.call("puppet_act", **arguments)
    approved = next_round("puppet_act", arguments, asked, {"approve": True})
    assert not there.result("tools/call", **approved).get("isError")
    assert "already used" in str(here.result("tools/call", **approved))

    here, there = team.clients("first", capabilities={})
    waiting = here.failure("puppet_act", **arguments)
    team.homes[1].cubby("approvals", "grant", re.search(r"grant (\w+)", waiting)[1])
    _, stranger = team.clients("second", capabilities={})
    assert "waits for" in stranger.failure("puppet_act", **arguments)
    assert count(there) == 2
    assert "waits for" in here.failure("puppet_act", **arguments)


def test_an_update_reaches_its_callers_subscribers_at_the_other(replicas):
    team = replicas()
    first, second = team.clients("first"), team.clients("second")
    wait_for_listeners(team.database)
    with (
        listening(team.servers[1], first[1], WATCHED) as own,
        listening(team.servers[1], second[1], WATCHED, UNCHANGED) as others,
    ):
        first[0].call("test_trigger_resource_update")
        assert next(own) == WATCHED
        # Changes are told in order, so the other caller was not told before this.
        change = {"caller": "user:second", "plugin": "conformance", "uri": UNCHANGED}
        marker = [0, {"resource": change}]
        team.database.sql(f"NOTIFY cubby, '{json.dumps(marker)}'")
        assert next(others) == UNCHANGED


def test_a_rate_counts_the_calls_of_both(replicas):
    team = replicas('tools.act.rate = "5/h"\n[limits.caller]\nrate = "7/h"')
    first, second = team.clients("first"), team.clients("second")

    def refusals(tool, clients):
        with ThreadPoolExecutor(len(clients)) as threads:
            results = threads.map(lambda client: client.call(tool), clients)
        return [str(result) for result in results if result.get("isError")]

    assert ["act.rate allows 5" in it for it in refusals("puppet_act", first * 6)] == [
        True
    ] * 7
    assert [
        "caller.rate allows 7" in it for it in refusals("puppet_look", first * 2)
    ] == [True] * 2
    assert refusals("puppet_look", second * 2) == []
    assert len(refusals("puppet_act", second)) == 2


def test_in_an_outage_only_what_needs_the_database_fails_and_all_recovers(
    replicas, postgres
):
    team = replicas('tools.sum.rate = "100/s"')
    here, there = team.clients("first")
    wait_for_listeners(team.database)
    id = start_hanging(here, count="lock")
    with listening(team.servers[1], there, WATCHED) as updates:
        postgres.stop()
        try:
            for client, server in zip([here, there], team.servers, strict=True):
                # The listener's own line: failed requests log errors before it notices.
                warning = "warning: the store is unavailable"
                eventually("the log", lambda log=server.log, it=warning: it in log())
                assert "Connection refused" in client.failure(
                    "puppet_act", count="lock"
                )
                assert "the store is unavailable" in client.failure("puppet_sum")
                error = client.reply("tasks/get", taskId=id)["error"]
                assert "store is unavailable" in error["message"]
                assert client.text("greet", name="first") == "Hello, first!"
        finally:
            postgres.start()
        # What a subscriber may have missed is announced.
        assert next(updates) == WATCHED

    for server in team.servers:
        eventually("the log", lambda log=server.log: "available again" in log())
        assert team.database.password not in server.log()
    assert "lost its store" in task_when(there, id, "failed")["error"]["message"]
    assert [count(here, "lock"), count(there, "lock")] == [2, 3]
    with listening(team.servers[1], there, UNCHANGED, WATCHED) as updates:
        here.call("test_trigger_resource_update")
        # A late word of the outage names both, in order.
        while next(updates) == UNCHANGED:
            assert next(updates) == WATCHED


def test_a_call_that_loses_its_lock_loses_its_files(replicas, tmp_path):
    team = replicas(f'write = ["{tmp_path}"]')
    here, there = team.clients("first")
    file = tmp_path / "guarded"
    with ThreadPoolExecutor() as threads:
        script = {"count": "lock", "write_until_refused": str(file)}
        call = threads.submit(here.call, "puppet_act", **script)
        eventually("the first write", file.exists)
        team.database.sql("""
            SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        """)
        assert "a lock that was lost" in str(call.result())
    assert count(there, "lock") == 2


def test_killing_one_under_load_loses_no_write_and_leaves_no_task_working(replicas):
    team = replicas()
    users = {"lock": team.clients("first"), "check": team.clients("second")}
    victim, survivor = users["lock"]
    doomed, spared = start_hanging(victim), start_hanging(survivor)
    counts = {(guard, replica): [] for guard in users for replica in range(2)}
    tasks, done = [], Event()

    def write(guard, replica):
        counts[guard, replica].append(count(users[guard][replica], guard))

    def start_task():
        tasks.append(victim.call("slow_compute", seconds=0.1)["taskId"])
        done.wait(0.05)

    def repeat(work, *arguments):
        with suppress(httpx2.TransportError):
            while not done.is_set():
                work(*arguments)

    with ThreadPoolExecutor(9) as threads:
        load = [threads.submit(repeat, write, *writer) for writer in [*counts] * 2]
        load.append(threads.submit(repeat, start_task))

        def until(what, condition):
            eventually(
                what,
                lambda: condition() or any(it.done() and it.exception() for it in load),
            )

        try:
            until("load", lambda: min(map(len, [tasks, *counts.values()])) >= 20)
            team.servers[0].process.kill()
            goal = len(counts["lock", 1]) + 20
            until("the survivor to go on", lambda: len(counts["lock", 1]) >= goal)
        finally:
            done.set()
    for thread in load:
        thread.result()

    for guard, (_, client) in users.items():
        # A lost write would have its number given out again.
        acknowledged = counts[guard, 0] + counts[guard, 1]
        assert len(set(acknowledged)) == len(acknowledged)
        # Each of the victim's two writers may have had one on its way.
        assert 0 <= count(client, guard) - 1 - len(acknowledged) <= 2
    assert "not run again" in task_when(survivor, doomed, "failed")["error"]["message"]
    assert {status(survivor, id) for id in tasks} <= {"completed", "failed"}
    assert status(survivor, spared) == "working"
