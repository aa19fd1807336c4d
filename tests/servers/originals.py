"""Installs a server as `npx` or `uvx` would, but runs none of its code, and says how to start it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

UV = Path(sys.executable).with_name("uv")


def install(case, folder):
    stamp = folder / ".installed"
    if stamp.exists() and stamp.read_text() == case.source:
        return
    shutil.rmtree(folder, ignore_errors=True)
    requirement = case.source.partition(":")[2]
    if case.registry == "npm":
        quiet = ["--no-audit", "--no-fund", "--loglevel=error"]
        run(
            "npm",
            "install",
            "--prefix",
            folder,
            "--ignore-scripts",
            *quiet,
            requirement,
        )
    else:
        run(UV, "venv", "--python", case.python, folder)
        requirements = [requirement, *case.constraints]
        # With bytecode, as after a first run.
        wheels = ["--only-binary=:all:", "--compile-bytecode"]
        run(UV, "pip", "install", "--python", folder, *wheels, *requirements)
    stamp.write_text(case.source)


def command(case, folder):
    """Without arguments."""
    name = case.recipe.get("bin", case.package.rpartition("/")[2])
    if case.registry == "pypi":
        return [folder / "bin" / name]
    package = folder / "node_modules" / case.package
    scripts = json.loads((package / "package.json").read_text())["bin"]
    if isinstance(scripts, dict):
        scripts = scripts.get(name) or next(iter(scripts.values()))
    return [shutil.which("node"), package / scripts]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
