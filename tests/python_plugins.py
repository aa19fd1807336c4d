"""Builds plugins with the Python SDK."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from serving import Home

ROOT = Path(__file__).parents[1]
ANALYSIS = ROOT / "plugins/examples/analysis"
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
KEPT = TARGET / "analysis"
# The native modules are built here once.
CACHE = {"CUBBY_PYTHON_CACHE": str(TARGET / "python")}


def install_analysis(home):
    """Puts the example in `home`. It is slow to build and to compile, so both are kept for the next."""
    component = KEPT / "plugins/analysis.wasm"
    if not component.exists() or component.stat().st_mtime < last_edit():
        component.parent.mkdir(parents=True, exist_ok=True)
        build_python(component, ANALYSIS)
    Home(home.binary, KEPT).cubby("inspect", "analysis")
    for part in ["plugins", "cache"]:
        shutil.copytree(KEPT / part, home.folder / part, dirs_exist_ok=True)


def last_edit():
    sources = [
        ANALYSIS / "analysis.py",
        ANALYSIS / "pyproject.toml",
        ROOT / "wit/plugin.wit",
        *(ROOT / "sdk/python/src").rglob("*.py"),
        *(ROOT / "sdk/python/src").rglob("*.wit"),
    ]
    return max(source.stat().st_mtime for source in sources)


def build_python(out, project):
    run = run_python_builder(project, out)
    assert run.returncode == 0 and "warning" not in run.stderr, run.stderr


def run_python_builder(project, out):
    return subprocess.run(
        [sys.executable, "-m", "cubby_sdk.build", project, "--output", out],
        env=CACHE | os.environ | {"PYTHONPATH": str(ROOT / "sdk/python/src")},
        capture_output=True,
        text=True,
    )
