"""The packages, and a user who has never had cubby."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
PATIENCE = 1200


def run(*command, env=os.environ, **options):
    """What the command printed. Its errors go to the test's report."""
    done = subprocess.run(
        command, env=env, stdout=subprocess.PIPE, text=True, timeout=PATIENCE, **options
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def forget_own_crates():
    """Cargo takes an unpacked crate or a git checkout to be unchanged. In a shared
    target folder it would mistake one build of cubby's crates for another."""
    for pattern in [
        "debug/.fingerprint/cubby-*",
        "plugins/plugin/.fingerprint/cubby-sdk-*",
        "plugins/*/plugin/.fingerprint/cubby-sdk-*",
    ]:
        for fingerprint in TARGET.glob(pattern):
            shutil.rmtree(fingerprint)


class Packages:
    def __init__(self, folder):
        self.folder = folder
        run(ROOT / "scripts/package", "--profile", "dev", "--out", folder)

    def find(self, pattern):
        (file,) = self.folder.glob(pattern)
        return file

    def unpack(self, crate, folder):
        file = self.find(f"{crate}-[0-9]*.crate")
        with tarfile.open(file) as archive:
            archive.extractall(folder, filter="data")
        return folder / file.stem


class User:
    """Has an empty home, with the installers on `PATH`, and no network."""

    def __init__(self, home, cubbys_cache):
        self.home = home
        self.programs = home / ".local/bin"
        (home / ".cache").mkdir(parents=True)
        # Shared, as a debug build is slow to compile a plugin.
        (home / ".cache/cubby").symlink_to(cubbys_cache)
        folders = [self.programs, Path(sys.executable).parent, os.environ["PATH"]]
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join(map(str, folders)),
            "UV_OFFLINE": "1",
            "UV_PYTHON": sys.executable,
            "npm_config_offline": "true",
            "npm_config_prefix": str(home / ".local"),
            "npm_config_update_notifier": "false",
        }

    def run(self, *command):
        return run(*command, env=self.env, cwd=self.home, stdin=subprocess.DEVNULL)

    def cargo_install(self, *source):
        # The dev profile and the checkout's target folder, so that no dependency is compiled again.
        env = os.environ | {"CARGO_INCREMENTAL": "0"}
        env.pop("CUBBY_PREBUILT_PLUGINS", None)
        options = ["--debug", "--target-dir", TARGET, "--root", self.home / ".local"]
        install = ["cargo", "install", "--locked", *source, *options]
        forget_own_crates()
        try:
            run(*install, env=env, cwd=self.home)
        finally:
            forget_own_crates()

    def call_from_zed(self, tool, **arguments):
        """The result, from the server that Zed's settings start."""
        settings = json.loads((self.home / ".config/zed/settings.json").read_text())
        entry = settings["context_servers"]["cubby"]
        client = {"name": "Zed", "version": "1"}
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": client,
        }
        messages = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {
                "id": 2,
                "method": "tools/call",
                "params": {"name": tool, "arguments": arguments},
            },
        ]
        lines = "".join(json.dumps({"jsonrpc": "2.0"} | it) + "\n" for it in messages)
        env = {"HOME": str(self.home)} | entry.get("env", {})
        replies = run(entry["command"], *entry["args"], env=env, cwd="/", input=lines)
        replies = map(json.loads, replies.splitlines())
        return next(reply["result"] for reply in replies if reply.get("id") == 2)
