"""Builds the plugin with each SDK."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

from python_plugins import build_python

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def build_rust(out):
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "plugins"
    options = [
        "--locked",
        "--profile",
        "plugin",
        "--target",
        "wasm32-wasip2",
        "--package",
        "kit",
    ]
    subprocess.run(
        ["cargo", "build", *options, "--target-dir", target], cwd=ROOT, check=True
    )
    shutil.copy(target / "wasm32-wasip2/plugin/kit.wasm", out)


def run_typescript_builder(project, *arguments):
    command = ["node", ROOT / "sdk/typescript/bin/cubby-sdk.js", "build", *arguments]
    return subprocess.run(command, cwd=project, capture_output=True, text=True)


def build_typescript(out, entry="src/plugin.ts"):
    run = run_typescript_builder(HERE / "typescript", entry, "--out", out)
    assert run.returncode == 0, run.stderr


BUILDERS = {
    "rust": build_rust,
    "python": functools.partial(build_python, project=HERE / "python"),
    "typescript": build_typescript,
}
