"""The first step: resolves a server's wheels, or takes them from a lock, and unpacks them."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from .._build import BuildError, native, uv
from .._build.tools import ToolFailed
from .._json import Object
from . import suggest
from .job import Job, Server, progress
from .sources import Folder, Package, checked

_BROWSERS = {
    "camoufox",
    "nodriver",
    "patchright",
    "playwright",
    "pyppeteer",
    "selenium",
}
_NATIVE_PINS = [module.pin for module in native.MODULES]
# This series always starts a task queue, which is a native module.
_AVOIDED = ["fastmcp!=2.14.*"]
# What version 2 of the `mcp` SDK dropped. Older servers seldom say that they need version 1.
_OF_MCP_1 = re.compile(
    r"^\s*from mcp\.server\.fastmcp\b|^\s*from mcp\.server import .*\bFastMCP\b"
    r"|^\s*@[\w.]+\.list_tools\(\)",
    re.MULTILINE,
)


def install(job: Job) -> Object:
    source = Folder(job) if job.folder else Package(job)
    # A guest has no time zones of the system's.
    requirements = [*source.requirements(), "tzdata"]

    def unpack(wheels: list[Object]) -> Server:
        _unpack(wheels, job.site)
        return source.place(job.site)

    wheels = _locked(job.lock) if job.lock else _resolve(requirements)
    server = unpack(wheels)
    texts = server.sources(job.site)
    has_mcp_2 = any(it["name"] == "mcp" and it["version"][:2] != "1." for it in wheels)
    if has_mcp_2 and not job.lock and any(map(_OF_MCP_1.search, texts)):
        # It may use the old names only as a fallback, and really ask for version 2.
        with suppress(_Unresolved):
            same = [it for it in wheels if it["name"] == server.name]
            pins = [f"{it['name']}=={it['version']}" for it in same]
            wheels = _resolve([*requirements, *pins, "mcp<2"])
            server = unpack(wheels)
    server.save(job)
    return {
        "name": server.name,
        "version": server.version,
        "description": server.description,
        "lock": {"python": uv.GUEST_PYTHON, "wheels": wheels},
        "variables": suggest.variables(texts),
        "hosts": suggest.hosts(texts),
    }


class _Unresolved(BuildError):
    pass


def _resolve(requirements: list[str]) -> list[Object]:
    progress("Resolving dependencies")
    packages = _packages(requirements)
    if browsers := _BROWSERS & {it["name"] for it in packages}:
        raise BuildError(
            f"It needs a browser (it depends on {min(browsers)}), and none can run in cubby's"
            " sandbox. Keep it in your client's own settings."
        )
    return [_wheel(package) for package in packages]


def _packages(requirements: list[str]) -> list[Object]:
    with suppress(ToolFailed):
        return uv.resolve(requirements, constraints=[*_NATIVE_PINS, *_AVOIDED])
    try:
        return uv.resolve(requirements, constraints=_NATIVE_PINS)
    except ToolFailed as error:
        why = error.output
    with suppress(ToolFailed):
        packages = uv.resolve(requirements, overrides=[*_NATIVE_PINS, native.PYDANTIC])
        progress(f"It asks for another version, but gets {native.PYDANTIC}")
        return packages
    raise _Unresolved(
        f"Its packages can't be installed as wheels for Python {uv.GUEST_PYTHON}, and cubby"
        " builds none from source, as that would run its code. Check the name, or try another"
        f" version.\n{why}"
    )


def _wheel(package: Object) -> Object:
    """One in pure Python, if there is a choice."""
    wheels = package.get("wheels", [])
    names = (it.get("url") or it.get("path", "") for it in wheels)
    pure = [it for it, name in zip(wheels, names, strict=True) if "-none-any" in name]
    hashes = [it["hashes"].get("sha256") for it in pure or wheels if "hashes" in it]
    if not hashes or not hashes[0]:
        raise BuildError(
            f"The index gives no wheel with a SHA-256 hash for {package['name']}, so it can't be"
            " pinned. Use an index that does."
        )
    return {"name": package["name"], "version": package["version"], "sha256": hashes[0]}


def _locked(lock: Object) -> list[Object]:
    try:
        wheels: list[Object] = list(lock["wheels"])
        versions = {it["name"]: it["version"] for it in wheels}
        is_sound = all(re.fullmatch("[0-9a-f]{64}", it["sha256"]) for it in wheels)
    except (KeyError, TypeError):
        is_sound = False
    if not is_sound:
        raise BuildError("Its lock is damaged. Add the server again.")
    for module in native.MODULES:
        if versions.get(module.distribution, module.version) != module.version:
            raise BuildError(
                f"Its lock has another {module.distribution} than this cubby's, {module.version}."
                " Run `cubby update` for it."
            )
    return wheels


def _unpack(wheels: list[Object], site: Path) -> None:
    progress(f"Installing {len(wheels)} packages")
    shutil.rmtree(site, ignore_errors=True)
    pins = [
        checked(f"{it['name']}=={it['version']}") + f" --hash=sha256:{it['sha256']}"
        for it in wheels
    ]
    try:
        uv.install_for_guest(pins, site)
    except ToolFailed as error:
        raise BuildError(
            f"Its wheels can't be installed exactly as they are pinned.\n{error.output}"
        ) from None
    # The scripts that uv writes hold the path of this machine's Python.
    shutil.rmtree(site / "bin", ignore_errors=True)
