"""The second step: snapshots as much of the server's start-up as is sound, or says why it can't run."""

import os
import re
import tempfile
from dataclasses import asdict
from pathlib import Path

from .._build import BuildError, uv
from .._build.component import Component
from .._json import Object
from . import site
from .job import Job, Server, progress

_COMPONENTIZE = "componentize-py==0.25.1"
_SECONDS = float(os.environ.get("CUBBY_PYTHON_BUILD_SECONDS", 180))
# One to learn which imports must be live, and one without them. The rest are for imports that
# behave differently then.
_ATTEMPTS = 4
_OUTSIDE = "Keep it in your client's own settings."
_STARTS_PROGRAM = re.compile(
    r"\bsubprocess\.(run|Popen|call|check_\w+)\(|\bcreate_subprocess_\w+\(|\bos\.system\("
)


def build(job: Job) -> Object:
    server = Server.load(job)
    sources = server.sources(job.site)
    absent = site.do_without(job, sources)
    warnings = []
    if absent:
        warnings.append(
            f"cubby has no build of {', '.join(absent)}. The tools that need one will fail."
        )
    if any(map(_STARTS_PROGRAM.search, sources)):
        warnings.append(
            "It has code that starts other programs, which will fail in the sandbox."
        )
    live: set[str] = set()
    for _ in range(_ATTEMPTS):
        report = _attempt(job, server, absent, live)
        try:
            _refuse_if_hopeless(server, report)
        except BuildError:
            Path(job.out).unlink(missing_ok=True)
            raise
        live.update(report["live"])
        causes = {name: effects for name, effects in report["live"].items() if effects}
        for name, effects in causes.items():
            progress(
                f"Leaving {name} to be imported at each start: its import {effects[0]}"
            )
        if not report.get("unfinished"):
            is_whole = server.function and server.module.partition(".")[0] not in live
            return {
                "snapshot": "whole" if is_whole else "partial",
                "warnings": warnings + _warnings(report),
            }
    raise BuildError(f"Its imports behave differently in each build. {_OUTSIDE}")


def _attempt(job: Job, server: Server, absent: list[str], live: set[str]) -> Object:
    tools = [uv.tool(_COMPONENTIZE)]
    site.prepare(job.site)
    progress("Building the component")
    settings = asdict(server) | {"args": job.args, "env": job.env, "live": sorted(live)}
    settings["absent"] = absent
    component = Component(
        "server.snapshot", settings, "cubby:python-guest/server", [], [job.site]
    )
    with tempfile.TemporaryDirectory(dir=job.work) as scratch:
        return component.build(Path(scratch), Path(job.out), tools, _SECONDS)


def _refuse_if_hopeless(server: Server, report: Object) -> None:
    """Any other failure may be for want of a key, a file or the network, which a live start has."""
    if "live" not in report or (report.get("unfinished") and not report["live"]):
        trace = report.get("failure", {}).get("traceback", "")
        raise BuildError(f"Its start-up crashed:\n{_end_of(trace)}")
    if not (failure := report.get("entry")):
        return
    trace = failure["traceback"]
    for name, effects in report["live"].items():
        if "starts another program" in effects:
            raise BuildError(
                f"It needs a child process ({name} starts one), and none can run in cubby's"
                f" sandbox. {_OUTSIDE}"
            )
    if module := _native_module(trace):
        raise BuildError(
            f"It imports the native module {module}, of which cubby has no build for"
            f" WebAssembly. {_OUTSIDE}{_advice(server, failure['files'])}"
        )
    if failure.get("missing"):
        raise BuildError(
            f"It can't be imported. Try another version of it.\n{_end_of(trace)}"
        )


def _advice(server: Server, files: list[str]) -> str:
    """`files` are those of a failed import's traceback."""
    packages = re.findall(r"^/1/(\w+)/", "\n".join(files), re.MULTILINE)
    library = next((it for it in packages if it not in server.own), None)
    if not library:
        return ""
    return (
        f" Or, if the tools that you want don't use {library}, add it with"
        f" --env {site.WITHOUT}={library}"
    )


def _warnings(report: Object) -> list[str]:
    modules = {_native_module(it["traceback"]) for it in report.get("lazy", [])}
    return [
        f"It may import the native module {module} later, which will fail in the sandbox."
        for module in sorted(filter(None, modules))
    ]


def _native_module(trace: str) -> str | None:
    found = re.findall(rf"^ImportError: {site.NATIVE} ([\w.]+)", trace, re.MULTILINE)
    return found[-1] if found else None


def _end_of(trace: str) -> str:
    return "\n".join(trace.splitlines()[-4:])
