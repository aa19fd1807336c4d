"""Runs other programs, and keeps what is slow to make."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from . import BuildError

_ERROR_LINES = 12


class ToolFailed(BuildError):
    def __init__(self, program: str | Path, output: str) -> None:
        self.output = "\n".join(output.strip().splitlines()[-_ERROR_LINES:])
        super().__init__(f"{Path(program).name} failed:\n{self.output}")


def run(
    *command: str | Path,
    cwd: Path,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> str:
    """Gives what the command prints. `env` is added to this process's variables."""
    done = subprocess.run(
        command,
        cwd=cwd,
        input=stdin,
        env={**os.environ, **(env or {})},
        timeout=timeout,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise ToolFailed(command[0], done.stderr or done.stdout)
    return done.stdout


def kept(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Has `fill` make `folder` unless it exists. It appears whole, so two builds may race."""
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        fill(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
    return folder
