"""Each package, installed outside the checkout as `docs/install.md` says."""

import json
import os
import re
import shutil
import sys
import time

import pytest
from newcomer import ROOT, TARGET, run

MANUAL = (ROOT / "docs/install.md").read_text()
BUNDLED = sorted(manifest.parent.name for manifest in ROOT.glob("plugins/*/Cargo.toml"))


def first_commands():
    """The manual's first example."""
    return re.search(r"(?:\n    .+)+", MANUAL)[0].strip().splitlines()


def assert_sandboxed_in_zed(user):
    (user.home / "code/note.txt").write_text("inside")
    (user.home / "diary.txt").write_text("outside")
    read = user.call_from_zed("read_text_file", path=str(user.home / "code/note.txt"))
    assert read["content"][0]["text"] == "inside"
    refused = user.call_from_zed("read_text_file", path=str(user.home / "diary.txt"))
    assert refused["isError"] and "cubby allow filesystem" in json.dumps(refused)


def finish_the_three_commands(user):
    _install, *rest = first_commands()
    assert len(rest) == 2
    (user.home / "code").mkdir()
    for command in rest:
        user.run("sh", "-c", command)
    assert_sandboxed_in_zed(user)
    assert "no problems and no warnings" in user.run("cubby", "doctor")


def assert_whole(user):
    """It is the binary itself, and has the bundled plugins, the recipes and the SDKs."""
    with (user.programs / "cubby").open("rb") as program:
        assert program.read(2) != b"#!"
    found = {line.split()[0] for line in user.run("cubby", "search").splitlines()}
    assert found >= {*BUNDLED, "context7"}
    user.run("cubby", "new", "hello", "--lang", "c")
    contract = user.home / "hello/vendor/cubby/wit/plugin.wit"
    assert contract.read_text() == (ROOT / "wit/plugin.wit").read_text()


def test_the_tests_turn_on_no_feature_that_an_install_lacks():
    """Else the installs compile most dependencies anew. Name it in host/Cargo.toml."""

    def crates(edges):
        tree = ["cargo", "tree", "--locked", "--prefix=none", "--format={p} {f}"]
        lines = run(*tree, "--edges", edges, cwd=ROOT).splitlines()
        return {line.removesuffix(" (*)") for line in lines}

    differing = crates("normal,build") - crates("normal,build,dev")
    # The tests use its transports, which an install should not carry.
    assert {line.split()[0] for line in differing} <= {"rmcp"}


def test_wheel(user, packages):
    user.run("uv", "tool", "install", packages.find("*.whl"))
    finish_the_three_commands(user)
    assert_whole(user)


@pytest.mark.skipif(sys.platform != "linux", reason="auditwheel is for Linux")
def test_the_wheels_tag_is_the_one_that_auditwheel_finds(packages):
    wheel = packages.find("*.whl")
    report = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert f'the following platform tag: "{wheel.stem.split("-")[-1]}"' in report


def test_npm_package(user, packages):
    user.run("npm", "install", "--global", packages.find("*.tgz"))
    finish_the_three_commands(user)
    assert_whole(user)


@pytest.mark.parametrize(
    ("runner", "pattern", "cache"),
    [
        (["uvx", "--from"], "*.whl", "UV_CACHE_DIR"),
        (["npx", "--yes", "--package"], "*.tgz", "npm_config_cache"),
    ],
    ids=["uvx", "npx"],
)
def test_what_a_runner_sets_up_outlasts_its_cache(
    user, packages, runner, pattern, cache
):
    user.env[cache] = str(user.home / "moved")
    cubby = [*runner, packages.find(pattern), "cubby"]
    (user.home / "code").mkdir()
    (user.home / ".local/lib").mkdir(parents=True)
    user.run(*cubby, "add", "filesystem", "--write", "code")
    user.run(*cubby, "setup", "zed")
    shutil.rmtree(user.env[cache])
    assert_sandboxed_in_zed(user)


def test_crate(user, packages):
    user.cargo_install("--path", packages.unpack("cubby-mcp", user.home))
    finish_the_three_commands(user)
    assert_whole(user)


def test_git(user, repository):
    began = time.time()
    user.cargo_install("--git", repository, "cubby-mcp")
    for name in BUNDLED:
        built = TARGET / f"plugins/wasm32-wasip2/plugin/{name.replace('-', '_')}.wasm"
        assert built.stat().st_mtime > began, f"The install did not build {name}."
    finish_the_three_commands(user)
    assert_whole(user)


def test_a_plugin_builds_on_the_sdks_crates(user, packages):
    user.run("uv", "tool", "install", packages.find("*.whl"))
    user.run("cubby", "new", "hello", "--lang", "rust")
    vendor = user.home / "hello/vendor"
    shutil.rmtree(vendor / "cubby")
    (vendor / "cubby/sdk").mkdir(parents=True)
    packages.unpack("cubby-sdk", vendor).rename(vendor / "cubby/sdk/rust")
    macros = packages.unpack("cubby-sdk-macros", vendor)
    with (user.home / "hello/Cargo.toml").open("a") as manifest:
        manifest.write(f"[patch.crates-io]\ncubby-sdk-macros.path = '{macros}'\n")

    # The stage `scaffold` has compiled the same dependencies there.
    target = TARGET / "scaffold"
    env = os.environ | {
        "CARGO_TARGET_DIR": str(target),
        "CUBBY_HOME": str(user.home / "other"),
    }
    run(user.programs / "cubby", "build", user.home / "hello", env=env)
    user.run("cubby", "add", "hello/dist/hello.wasm")
    assert "Hello, you!" in user.run("cubby", "call", "hello_greet", '{"name": "you"}')
