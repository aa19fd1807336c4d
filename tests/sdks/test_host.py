"""What a call gets from the host and the client."""

import time


def test_a_form(kit):
    kit.answers["elicitation/create"] = {"action": "accept", "content": {"name": "Ada"}}
    assert kit.text("greet") == "Hello, Ada."
    (asked,) = kit.params_of("elicitation/create")
    assert "Who are you?" in asked["message"]
    assert asked["requestedSchema"]["properties"] == {"name": {"type": "string"}}
    kit.answers["elicitation/create"] = {"action": "decline"}
    assert kit.text("greet") == "Hello, stranger."


def test_sampling_and_roots(serve):
    kit = serve('client = ["sampling", "roots"]')
    idea = {
        "role": "assistant",
        "model": "m",
        "content": {"type": "text", "text": "Boats."},
    }
    kit.answers["sampling/createMessage"] = idea
    kit.answers["roots/list"] = {"roots": [{"uri": "file:///project"}]}
    assert kit.value("consult", topic="travel") == {
        "idea": "Boats.",
        "roots": ["file:///project"],
    }
    (asked,) = kit.params_of("sampling/createMessage")
    assert (asked["messages"][0]["content"]["text"], asked["maxTokens"]) == (
        "travel",
        50,
    )


def test_progress_and_logs(kit):
    kit.result("logging/setLevel", level="debug")
    result = kit.result(
        "tools/call", name="count", arguments={"to": 1}, _meta={"progressToken": 7}
    )
    assert result["content"] == [{"type": "text", "text": "Done."}]
    progress = {"progressToken": 7, "progress": 1, "total": 1, "message": "step 1"}
    assert kit.params_of("notifications/progress") == [progress]
    (log,) = kit.params_of("notifications/message")
    assert (log["level"], log["data"]) == ("warning", "counted")


def test_parallel_transactions_lose_nothing(serve):
    kit = serve()
    calls = [
        kit.start("tools/call", name="bump", arguments={"key": "a"}) for _ in range(20)
    ]
    numbers = [
        kit.response(id)["result"]["structuredContent"]["result"] for id in calls
    ]
    assert sorted(numbers) == list(range(1, 21))
    kit.value("bump", key="b")
    assert serve().value("counts") == {"counts": {"a": 20, "b": 1}}


def test_files(serve, tmp_path):
    granted, other = tmp_path / "my notes", tmp_path / "other.txt"
    granted.mkdir()
    other.write_text("private")
    kit = serve(f"write = ['{granted}']")
    assert kit.text("write_file", path=f"{granted}/a.txt", text="ä\n") == "Done."
    assert (granted / "a.txt").read_bytes() == "ä\n".encode()
    assert kit.text("read_file", path=f"{granted}/a.txt") == "ä\n"
    assert [it["path"] for it in kit.value("folders")["folders"]] == [str(granted)]
    assert "cubby allow kit --read" in kit.failure("read_file", path=str(other))


def test_the_environment_is_that_of_the_call(serve):
    for units in ["metric", "imperial"]:
        kit = serve(f"env = {{ UNITS = '{units}' }}")
        assert kit.text("setting", name="UNITS") == units
    for name in ["PATH", "PYTHONPATH"]:
        assert kit.text("setting", name=name) == "unset"


def test_the_clock_and_chance_are_not_frozen(kit):
    start = time.time()
    first, second = kit.value("moment"), kit.value("moment")
    # A clock may count whole milliseconds.
    assert start - 0.002 <= first["now"] <= second["now"] <= time.time() + 0.002
    assert 0 <= first["random"] < 1
    assert first["random"] != second["random"]
    assert first["token"] != second["token"]
