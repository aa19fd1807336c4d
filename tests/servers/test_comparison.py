"""Each server of `cases/stage.toml` does under cubby what its original does."""

import cases
import pytest
from transcript import record_both, text_of

CASES = cases.load("stage")


@pytest.fixture(scope="module", params=CASES)
def case(request, sides):
    case = CASES[request.param]
    assert not (error := sides.added(case).error), error
    return case


@pytest.fixture(scope="module")
def transcripts(sides, case, mock):
    original, converted = record_both(sides, case, mock)
    return converted(), original


def test_the_lists_are_the_same(transcripts):
    ours, theirs = transcripts
    assert theirs.lists["tools"]
    assert ours.lists == theirs.lists


def test_the_results_are_the_same(transcripts):
    ours, theirs = transcripts
    assert ours.outcomes == theirs.outcomes


def test_the_requests_are_the_same(transcripts):
    ours, theirs = transcripts
    assert ours.requests == theirs.requests


def test_the_calls_do_real_work(case, transcripts):
    """Two sides that fail alike would pass the other tests."""
    outcomes = transcripts[0].outcomes
    assert any("expect" in call for call in case.calls)
    for call, outcome in zip(case.calls, outcomes, strict=False):
        assert outcome.succeeded == ("expect" in call), outcome
        assert call.get("expect", "") in text_of(outcome.result)
    assert sum(outcome.succeeded for outcome in outcomes) >= len(outcomes) * 0.4


def test_the_service_gets_the_key_and_the_server_does_not(sides, case, transcripts):
    config = sides.config(case)
    replaced = {credential["variable"] for credential in config.get("credentials", [])}
    assert replaced == case.hidden_keys.keys()
    for variable, key in case.hidden_keys.items():
        assert variable not in config.get("env", {})
        assert transcripts[0].has_sent(key)
