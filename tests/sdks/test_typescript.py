"""What the TypeScript SDK supplies in place of Node, and its builder's refusals."""

import functools
import json
import os
import subprocess

import pytest
from kits import HERE, ROOT, build_typescript, run_typescript_builder
from loopback import Loopback
from peers import Mirror

PROJECT = HERE / "typescript"
IN_NODE = """
    import { probes } from "./src/platform.ts";
    const [name, ...rest] = process.argv.slice(1);
    console.log(JSON.stringify(await probes[name](...rest)));
"""


@pytest.fixture(scope="module")
def server():
    with Loopback(Mirror) as server:
        yield server.origin


@pytest.fixture(scope="module")
def built(install):
    build = functools.partial(build_typescript, entry="src/platform.ts")
    return install("platform", build, "PLATFORM_TYPESCRIPT")


@pytest.fixture
def platform(built, connect, server, tmp_path, tmp_path_factory):
    home = built.twin(tmp_path_factory.mktemp("home"))
    return connect(home, "platform", f"write = ['{tmp_path}']\nnet = ['{server}']")


def in_node(name, folder, server):
    command = ["node", "--input-type=module", "--eval", IN_NODE, name, folder, server]
    env = {"PATH": os.environ["PATH"], "TZ": "UTC"}
    return json.loads(subprocess.check_output(command, cwd=PROJECT, env=env))


@pytest.mark.parametrize(
    "name",
    [
        "promises",
        "text",
        "locales",
        "dates",
        "urls",
        "schemas",
        "files",
        "fileOptions",
        "fetch",
        "fetchOptions",
    ],
)
def test_it_does_as_node_does(platform, name, server, tmp_path):
    expected = in_node(name, tmp_path, server)
    actual = platform.text("probe", name=name, folder=str(tmp_path), server=server)
    assert json.loads(actual) == expected


def test_what_only_node_can_do_throws_and_is_named(platform, server, tmp_path):
    outcomes = json.loads(
        platform.text("probe", name="limits", folder=str(tmp_path), server=server)
    )
    assert [
        (words, error) for words, error in outcomes if words not in str(error)
    ] == []
    assert list(tmp_path.iterdir()) == []
    expected = [[words, None] for words, _ in outcomes]
    assert in_node("limits", tmp_path, server) == expected


def test_a_granted_time_zone_is_not_taken_for_utc(built, connect, tmp_path):
    home = built.twin(tmp_path)
    in_utc = connect(home, "platform", "env = { TZ = 'Etc/UTC' }")
    assert in_utc.value("hour") == {"result": 0}
    in_tokyo = connect(home, "platform", "env = { TZ = 'Asia/Tokyo' }")
    assert "TZ=Asia/Tokyo" in in_tokyo.failure("hour")


def test_parallel_calls_lose_no_appended_line(platform, tmp_path):
    call = {"name": "append", "arguments": {"file": str(tmp_path / "log")}}
    for id in [platform.start("tools/call", **call) for _ in range(8)]:
        assert not platform.response(id)["result"].get("isError")
    assert (tmp_path / "log").read_text() == "line\n" * 8 * 200


def test_a_rejection_that_nothing_awaits_fails_the_call(platform, tmp_path):
    assert platform.text("unawaited", file=str(tmp_path / "a")) == "returned"
    assert "ENOENT" in platform.failure("unawaited", file=str(tmp_path / "no/a"))
    assert platform.text("caught_late") == "Error"


def test_the_console_fills_in_formats(built, connect, tmp_path):
    home = built.twin(tmp_path)
    platform = connect(home, "platform")
    platform.text("print")
    platform.close()
    assert 'Ada has 5% of {"a":1} more' in home.cubby("log", "--output")


def test_a_pattern_that_the_host_cannot_match_is_still_enforced(platform):
    arguments = {"name": "urls", "folder": "", "server": "", "mail": ".a@example.com"}
    assert "mail" in platform.failure("probe", **arguments)


@pytest.fixture
def in_utf8(platform, monkeypatch):
    """Sends UTF-8, where Python would send ASCII."""
    dumps = functools.partial(json.dumps, ensure_ascii=False)
    monkeypatch.setattr(json, "dumps", dumps)
    return platform


def test_text_arrives_whole_wherever_its_characters_lie(in_utf8):
    edges = "\x7f\x80\xff\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"
    for offset in range(17):
        for edge in edges:
            text = f'{"a" * offset}{edge}\\{edge}"{"b" * offset}{edge}'
            assert in_utf8.text("echo", text=text) == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)])),
        "я" * 2_200_000,
    ],
    ids=["empty", "every character", "megabytes"],
)
def test_text_of_any_size_arrives_whole(in_utf8, text):
    # The host would send long text in parts, but not structured output.
    assert in_utf8.value("mirror", text=text) == {"text": text}


def test_a_schema_compiled_at_build_time_does_all_its_work_in_the_call(platform):
    lines = [{"item": " tea "}]
    first, second = (json.loads(platform.text("order", lines=lines)) for _ in range(2))
    assert first["lines"] == [{"item": "tea", "count": 1}]
    assert first["id"] != second["id"]
    assert "lines.0.item" in platform.failure("order", lines=[{"item": " "}])


def test_a_refinement_runs_once_in_a_call_and_never_at_build_time(platform):
    assert platform.text("counted", inner={}) == "1"
    assert "refused by check 1" in platform.failure("counted", inner={"word": "no"})


def test_microtasks_run_after_a_handler_that_returns_at_once(platform, tmp_path):
    assert platform.text("hasty", file=str(tmp_path / "late")) == "returned"
    assert (tmp_path / "late").read_text() == "written"


def test_mistakes_do_not_trap(platform):
    assert "nothing will settle" in platform.failure("hang")
    assert "SyntaxError" in platform.failure("misuse")
    assert platform.text("cut") == "\ufffd"


def test_a_plugin_builds_without_zod(tmp_path):
    sdk = json.dumps(str(ROOT / "sdk/typescript/dist/index.js"))
    (tmp_path / "package.json").write_text('{"name": "bare"}')
    (tmp_path / "plugin.ts").write_text(
        f'import {{ Plugin }} from {sdk}; export default new Plugin("").tool("a", {{}}, () => "");'
    )
    run = run_typescript_builder(tmp_path, "plugin.ts")
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "dist/bare.wasm").is_file()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('import "spawner";', "child_process.spawn is not supported"),
        ('import "addon";', "The package addon loads a native addon"),
        ('import { watch } from "node:fs"; watch();', "fs.watch is not supported"),
        ('require("net").connect(1);', "A connection is opened outside a handler"),
        ("await 1;", "can't await at the top level"),
        ("\nconsole.log(process.env.KEY);", "process.env is read outside a handler"),
        ("\ncrypto.randomUUID();", "src/plugin.ts:2"),
        ('try { require("net"); } catch {}', "default export has to be a Plugin"),
    ],
)
def test_the_builder_says_what_cannot_work(tmp_path, source, words):
    project = tmp_path / "my plugin"
    files = {
        "package.json": '\ufeff{"name": "risky"}',
        "src/plugin.ts": f"{source}\nexport default 1;",
        "node_modules/spawner/index.js": 'require("child_process").spawn("true");',
        "node_modules/addon/index.js": 'require("./build/addon.node");',
    }
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    run = run_typescript_builder(project)
    assert run.returncode == 1
    assert words in run.stderr
    assert not (project / "dist").exists()
