"""How the npm converter installs a package, and what it refuses."""

import itertools
import json
import subprocess

import pytest
from npm_packages import Conversion, Registry, archive, library, server, write

IDLE = "serve({});"


@pytest.fixture
def registry():
    with Registry() as registry:
        yield registry


@pytest.fixture
def conversion(registry, tmp_path):
    """Publishes packages, and gives a job for the one named `sample`."""
    folders = (tmp_path / f"job{number}" for number in itertools.count())

    def conversion(*packages, **job):
        for package in packages:
            registry.publish(package)
        return Conversion(next(folders), registry, **job)

    return conversion


def helper(code="", **manifest):
    return library({"index.js": code}, **{"name": "helper"} | manifest)


def scripts_that_make(file):
    events = ["preinstall", "install", "postinstall", "prepare", "prepack", "build"]
    return dict.fromkeys(events, f"touch {file}")


def test_a_lock_installs_the_same_again_after_newer_versions(registry, conversion):
    integrity = registry.publish(helper())
    first = conversion(server(IDLE, dependencies={"helper": "^1"})).install()
    entry = first["lock"]["packages"]["node_modules/helper"]
    assert entry == {"name": "helper", "version": "1.0.0", "integrity": integrity}
    assert "127.0.0.1" not in json.dumps(first)

    newer = [helper(version="1.1.0"), server(IDLE, version="2.0.0")]
    again = conversion(*newer, lock=first["lock"])
    assert again.install() == first
    [manifest] = again.work.glob("**/helper/package.json")
    assert json.loads(manifest.read_text())["version"] == "1.0.0"
    assert conversion().install()["version"] == "2.0.0"


def test_a_package_that_has_changed_since_its_lock_is_refused(conversion):
    lock = conversion(server(IDLE)).install()["lock"]
    changed = conversion(server("serve({ other() {} });"), lock=lock)
    assert "not the one that was pinned" in changed.refusal()


def test_a_lock_cannot_put_another_package_in_the_servers_place(conversion):
    lock = conversion(server(IDLE)).install()["lock"]
    lock["packages"]["node_modules/sample"]["name"] = "helper"
    assert "The lock is not one of sample" in conversion(lock=lock).refusal()


def test_no_script_runs_and_no_npmrc_of_a_package_counts(
    registry, conversion, tmp_path
):
    scripts = scripts_that_make(tmp_path / "ran")
    npmrc = {".npmrc": f"ignore-scripts=false\nregistry={registry.url}/elsewhere/"}
    files = server(IDLE, npmrc, scripts=scripts, dependencies={"helper": "1"})
    conversion(helper(scripts=scripts), files).install()
    conversion(folder=write(tmp_path / "local", files)).install()
    assert not (tmp_path / "ran").exists()
    assert not [path for path in registry.asked if "elsewhere" in path]


@pytest.mark.parametrize("kind", ["git", "url", "folder"])
def test_a_dependency_from_outside_the_registry_is_refused(
    kind, registry, conversion, tmp_path
):
    files = helper(scripts=scripts_that_make(tmp_path / "ran"))
    folder = write(tmp_path / "helper", files)
    git = ["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for arguments in [["init"], ["add", "."], ["commit", "-m", "a"]]:
        subprocess.run(git + arguments, check=True, capture_output=True)
    registry.documents["/loose.tgz"] = archive(files)
    source = {
        "git": f"git+file://{folder}",
        "url": f"{registry.url}/loose.tgz",
        "folder": f"file:{folder}",
    }[kind]
    refusal = conversion(server(IDLE, dependencies={"helper": source})).refusal()
    assert "only from the registry" in refusal
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "job", "reason"),
    [
        (helper(), {}, "Check the name"),
        (server(IDLE), {"version": "3.0.0"}, "Check the name and the version"),
        (server(IDLE), {"package": "../sample"}, "not the name of an npm package"),
        (library({"index.js": ""}), {}, "is a library"),
        (
            server(IDLE, bin={"a": "main.js", "b": "b.js"}),
            {},
            "Choose one with --bin: a, b",
        ),
        (
            server(IDLE, bin="run", files={"run": "#!/bin/sh\n"}),
            {},
            "is not JavaScript",
        ),
        (server("let let;"), {}, "sample/main.js can't be converted"),
    ],
)
def test_what_is_no_server_is_refused(files, job, reason, conversion):
    assert reason in conversion(files, **job).refusal()


def test_a_folder_that_has_not_been_built_says_so(conversion, tmp_path):
    folder = write(tmp_path / "local", library({"src/main.ts": ""}, bin="dist/main.js"))
    assert "has not been built" in conversion(folder=folder).refusal()


def test_variables_and_hosts_are_suggested(conversion):
    code = 'fetch("https://api.sample.dev/v1", process.env.SAMPLE_TOKEN);'
    installed = conversion(server(code, description="A sample.")).install()
    assert installed["description"] == "A sample."
    assert installed["variables"] == [{"name": "SAMPLE_TOKEN", "secret": True}]
    assert installed["hosts"] == ["api.sample.dev"]


@pytest.mark.parametrize(
    "code",
    [
        'import key from "{home}/key.json";',
        'import key from "../../../../key.json";',
        'import key from "{home}/key.json" with {{ type: "text" }};',
        'import key from "helper/../../../../key.json";',
        "await import(`../../../../ke${{process.argv[2]}}.json`);",
    ],
)
def test_no_file_from_outside_the_install_is_bundled(code, conversion, tmp_path):
    files = server(code.format(home=tmp_path / "job0"), dependencies={"helper": "1"})
    job = conversion(helper(), files)
    write(tmp_path / "job0", {"key.json": '"a key"'})
    assert "outside its own files" in job.refusal()


def test_a_folder_s_links_and_hidden_files_stay_out(conversion, tmp_path):
    files = server('import "./link.js";' + IDLE, {".env": "KEY=1"})
    folder = write(tmp_path / "local", files)
    (folder / "link.js").symlink_to(write(tmp_path, {"key.js": ""}) / "key.js")
    job = conversion(folder=folder)
    job.install()
    assert {file.name for file in job.work.glob("*/server/*")} == {
        "main.js",
        "package.json",
    }


def test_a_start_up_that_spins_is_stopped(conversion):
    assert (
        "stopped after 2 seconds"
        in conversion(server("for (;;);"), timeout=2).refusal()
    )


@pytest.mark.parametrize(
    ("code", "need"),
    [
        ('import "playwright";', "a browser, which it drives with playwright"),
        (
            'import { exec } from "node:child_process"; serve({ exec });',
            "a child process",
        ),
        ('import spawn from "spawner"; spawn();', "a child process"),
        ('import "addon";', "a native addon"),
    ],
)
def test_a_server_that_cannot_work_is_refused_with_the_reason(code, need, conversion):
    packages = [
        helper(name="playwright"),
        helper(
            'module.exports = () => require("child_process").spawn("a");',
            name="spawner",
        ),
        helper('require("./build/Release/addon.node");', name="addon"),
    ]
    dependencies = {package["package.json"]["name"]: "1" for package in packages}
    refusal = conversion(*packages, server(code, dependencies=dependencies)).refusal()
    assert f"sample needs {need}" in refusal


def test_a_dependency_may_import_what_it_does_not_need(conversion):
    code = 'require("child_process"); try { require("./fast.node"); } catch {}'
    files = server('import "helper";' + IDLE, dependencies={"helper": "1"})
    assert conversion(helper(code), files).build() == {
        "snapshot": "whole",
        "warnings": [],
    }
