import pytest
from analysis import plugin
from cubby_sdk import Error
from cubby_sdk.testing import Client


@pytest.fixture
def run(tmp_path):
    def run(code, content=b"[1, 2]", name="data.json"):
        (tmp_path / name).write_bytes(content)
        return (
            Client(plugin)
            .call("run_analysis", code=code, dataset=tmp_path / name)
            .structured
        )

    return run


def test_it_gives_what_was_printed_and_the_last_value(run):
    assert run("print(len(data))\nsum(data)") == {"printed": "2\n", "value": 3}
    assert run("total = 1") == {"printed": "", "value": None}
    assert run("{(1, 2): float('nan')}")["value"] == "{(1, 2): nan}"


@pytest.mark.parametrize(("start", "end"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_columns_of_numbers_hold_numbers(run, start, end):
    table = start + end.join([b"code,price", b"007,1.5", b"12,", b""])
    rows = [{"code": "007", "price": 1.5}, {"code": "12", "price": None}]
    assert run("data", table, "My Sales.CSV")["value"] == rows


def test_a_failure_shows_the_output_so_far_and_the_line(run):
    with pytest.raises(Error, match="^first\nLine 2, in <module>\nZeroDivisionError"):
        run("print('first')\n1 / 0")
