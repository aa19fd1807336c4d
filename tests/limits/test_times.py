"""The limits on time that can be set."""

import time

import pytest
from confined import TASKS, able_to, refusal, soon


@pytest.mark.parametrize("key", ["limits.timeout", "plugins.unruly.timeout"])
@pytest.mark.parametrize("tool", ["unruly_hog", "unruly_sleep"])
def test_timeout(key, tool, serve):
    arguments = {"ms": 3_600_000} if tool == "unruly_sleep" else {}
    with serve("unruly", settings={key: "200ms"}) as cubby:
        assert "200ms. The limit is `timeout`" in cubby.attempt(tool, **arguments)
        # On a loaded machine, the normal call needs more.
        cubby.home.write_config("[limits]")


def test_task_timeout(serve):
    with serve("puppet", settings={"limits.task_timeout": "200ms"}) as cubby:
        assert "limits.task_timeout" in cubby.attempt(
            "puppet_act", task=True, hang=True
        )


def test_retention(serve):
    settings = {"limits.retention": "200ms", "limits.inline_result_size": "1KiB"}
    with serve("puppet", "unruly", settings=settings) as cubby:
        task = cubby.start_task()["result"]["taskId"]
        uri = cubby.call("unruly_gush", kib=2)["content"][-1]["uri"]
        for read in [
            lambda: refusal(cubby.reply("tasks/get", taskId=task, _meta=TASKS)),
            lambda: refusal(cubby.reply("resources/read", uri=uri)),
        ]:
            assert "limits.retention" in soon(read)


def test_approval_lifetime(serve):
    settings = {"limits.approval_lifetime": "200ms", "plugins.puppet.approve": ["act"]}
    call = {"name": "puppet_act", "_meta": able_to(elicitation={})}
    with serve("puppet", settings=settings) as cubby:
        asked = cubby.result("tools/call", **call)
        (key,) = asked["inputRequests"]
        time.sleep(1.2)
        late = cubby.reply(
            "tools/call",
            requestState=asked["requestState"],
            inputResponses={key: {"action": "accept"}},
            **call,
        )
        assert "limits.approval_lifetime" in refusal(late)
