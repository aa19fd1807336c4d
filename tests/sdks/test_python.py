"""The Python builder, and the `analysis` example."""

import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from homes import Home
from python_plugins import build_python, install_analysis, run_python_builder


def test_a_dependency_that_cannot_work_is_named(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "risky"\n')
    (tmp_path / "risky.py").write_text(
        "import componentize_py\nimport cubby_sdk\nplugin = cubby_sdk.Plugin('Risky.')\n"
    )
    run = run_python_builder(tmp_path, tmp_path / "risky.wasm")
    assert run.returncode == 1
    assert (
        "The dependency componentize-py has a native extension"
        in run.stderr.replace("_", "-")
    )
    assert not (tmp_path / "risky.wasm").exists()


ODDS = """
import asyncio, datetime, os, pathlib, urllib.request, zoneinfo
import httpx2, pydantic, requests, tzdata
from cubby_sdk import Need, Plugin, context

plugin = Plugin("Odds.", needs=[Need.credential("example.com", "To sign.", header="X").optional()])
UNITS = os.getenv("UNITS")

def connect():
    import lzma

@plugin.tool
async def words() -> list[str]:
    "Words."
    file = pathlib.Path(__file__).with_name("words.txt")
    async with asyncio.timeout(60):
        return await asyncio.gather(asyncio.to_thread(file.read_text), asyncio.sleep(0.01, "two"))

@plugin.tool
def keys() -> str:
    "Keys."
    return pathlib.Path(__file__).with_name("keys.json").read_text()

class Day(pydantic.BaseModel):
    start: datetime.datetime

@plugin.tool
async def libraries(url: str) -> list[str]:
    "Fetches a time with each client, and gives it in Tokyo."
    async with httpx2.AsyncClient() as client:
        bodies = [(await client.get(url)).text, requests.get(url).text, urllib.request.urlopen(url).read()]
    tokyo = zoneinfo.ZoneInfo("Asia/Tokyo")
    return [f"{Day.model_validate_json(it).start.astimezone(tokyo):%H:%M}" for it in bodies]
"""


@pytest.fixture
def origin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "day").write_text('{"start": "2026-01-05T01:00:00Z"}')
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_warnings_chosen_data_and_libraries(install, connect, tmp_path, origin):
    (tmp_path / "pyproject.toml").write_text(
        'project.name = "odds"\ntool.cubby.data = ["odds/*.txt"]'
    )
    (package := tmp_path / "odds").mkdir()
    (package / "__init__.py").write_text(ODDS)
    (package / "words.txt").write_text("one")
    (package / "keys.json").write_text('"left-at-home"')
    (tmp_path / ".env").write_text("KEY=left-at-home")

    def build(out):
        warnings = run_python_builder(tmp_path, out).stderr
        assert "The variable UNITS is read on import" in warnings
        assert (
            "__init__.py imports lzma, which will fail. The plugin needs `_lzma`"
            in warnings
        )
        assert b"left-at-home" not in out.read_bytes()

    home = install("odds", build, "ODDS")
    assert "To sign." in home.cubby("inspect", "odds")
    odds = connect(home, "odds", f"net = ['{origin}']")
    assert odds.value("libraries", url=f"{origin}/day") == {"result": ["10:00"] * 3}
    assert odds.value("words") == {"result": ["one", "two"]}
    assert "odds/keys.json was not built into this plugin" in odds.failure("keys")


LIMITS = """
import locale, os, pathlib, shutil, tempfile
from cubby_sdk import Plugin

plugin = Plugin("Limits.")

@plugin.tool
def run(code: str, folder: pathlib.Path) -> None:
    "Runs code."
    exec(code)
"""


def test_what_the_sandbox_would_ignore_raises(connect, install, tmp_path):
    (tmp_path / "pyproject.toml").write_text('project.name = "limits"')
    (tmp_path / "limits.py").write_text(LIMITS)
    (folder := tmp_path / "files").mkdir()
    home = install("limits", lambda out: build_python(out, tmp_path), "LIMITS")
    plugin = connect(home, "limits", f"write = ['{folder}']\nenv = {{ TZ = 'UTC' }}")

    for code, words in [
        ("locale.setlocale(locale.LC_ALL, 'de_DE.UTF-8')", "locale de_DE.UTF-8"),
        ("(folder / 'a').touch(0o600)", "mode 0o600"),
        ("os.makedirs(folder / 'a', 0o700)", "mode 0o700"),
        ("folder.chmod(0o700)", "mode 0o700"),
    ]:
        assert words in plugin.failure("run", code=code, folder=str(folder))
    assert list(folder.iterdir()) == []

    for code in [
        "assert locale.setlocale(locale.LC_ALL) == locale.setlocale(locale.LC_ALL, '')",
        "(folder / 'a').touch(); (folder / 'b').mkdir()",
        "shutil.copy(folder / 'a', folder / 'b'); shutil.copytree(folder / 'b', folder / 'c')",
        "with tempfile.TemporaryDirectory(dir=folder) as it: tempfile.mkstemp(dir=it)",
    ]:
        plugin.text("run", code=code, folder=str(folder))
    assert sorted(it.name for it in folder.rglob("*")) == ["a", "a", "a", "b", "c"]

    in_tokyo = connect(home, "limits", "env = { TZ = 'Asia/Tokyo' }")
    assert "TZ=Asia/Tokyo" in in_tokyo.failure("run", code="", folder="")


@pytest.fixture(scope="module")
def built(binary, tmp_path_factory):
    home = Home(binary, tmp_path_factory.mktemp("installed"))
    install_analysis(home)
    return home


@pytest.fixture
def analysis(built, connect, tmp_path, tmp_path_factory):
    (tmp_path / "sales.csv").write_bytes(
        b"\xef\xbb\xbfday,units\r\n2026-01-05,3\r\n2026-01-06,5\r\n"
    )
    home = built.twin(tmp_path_factory.mktemp("home"))
    return lambda settings="": connect(
        home, "analysis", f"read = ['{tmp_path}']\n{settings}"
    )


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("import statistics\nstatistics.mean(row['units'] for row in data)", 4),
        (
            "import datetime\ndatetime.datetime.strptime(data[0]['day'], '%Y-%m-%d').weekday()",
            0,
        ),
        ("'€'.encode('cp1252')[0]", 128),
        ("import json\nlen(json.dumps(data, indent=1).splitlines())", 10),
        ("import importlib.util\nimportlib.util.find_spec('pandas') is None", True),
    ],
)
def test_analysis_has_the_standard_modules(analysis, tmp_path, code, value):
    result = analysis().value(
        "run_analysis", code=code, dataset=f"{tmp_path}/sales.csv"
    )
    assert result == {"printed": "", "value": value}


def test_analysis_is_held_to_its_limits(analysis, tmp_path):
    def failure(code, settings=""):
        session = analysis(settings)
        return session.failure(
            "run_analysis", code=code, dataset=f"{tmp_path}/sales.csv"
        )

    assert "timeout" in failure("while True: pass", 'timeout = "1s"')
    assert "No module named 'pandas'" in failure("import pandas")
    slip = failure("1 +")
    assert "SyntaxError" in slip and "cubby allow" not in slip
    # The model's code can't get round the approval of save_result.
    assert "may only read" in failure("from cubby_sdk import state\nstate.set('a', 1)")


def test_analysis_saves_what_a_person_approves(analysis):
    session = analysis('approve = ["save_result"]')
    session.answers["elicitation/create"] = {"action": "decline"}
    session.failure("save_result", name="mean", value=4)
    assert session.result("resources/list")["resources"] == []

    session = analysis()
    session.text("save_result", name="mean units", value={"mean": 4})
    (link,) = session.result("resources/list")["resources"]
    (saved,) = session.result("resources/read", uri=link["uri"])["contents"]
    assert saved["text"] == '{"mean":4}'
