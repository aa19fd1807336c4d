"""Where a server comes from: a package, or a folder. Both are only read, and never run."""

import re
import shutil
import tomllib
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

from .._build import BuildError
from .._json import Object
from .job import Job, Server

_NAME = r"[A-Za-z0-9][\w.-]*(\[[\w, .-]*\])?"
# A name with versions and markers: no path, URL or option, each of which could start a build.
_PLAIN = re.compile(rf"{_NAME}\s*(\(?[<>=!~][\w\s<>=!~.,*+-]*\)?)?\s*(;[^@\n]*)?")
_ARCHIVE = re.compile(
    r"[^\s\[<>=!~;]*\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)(?![\w.-])"
)
_SCRIPTS = ("server.py", "main.py", "__main__.py")
_LEFT_OUT = ("__pycache__", "build", "dist", "node_modules", "tests", "venv")


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.partition("[")[0]).lower()


def checked(requirement: str) -> str:
    if not _PLAIN.fullmatch(requirement) or _ARCHIVE.match(requirement):
        raise BuildError(
            f"`{requirement}` is not a package's name with its versions. cubby installs only"
            " from the index: not from a URL, git or a path."
        )
    return requirement


class Package:
    def __init__(self, job: Job) -> None:
        self._job, self._name = job, job.package or ""

    def requirements(self) -> list[str]:
        version = self._job.version
        return [checked(f"{self._name}=={version}" if version else self._name)]

    def place(self, site: Path) -> Server:
        """It was installed along with its dependencies."""
        name = normal(self._name)
        found = next(iter(metadata.distributions(name=name, path=[str(site)])), None)
        if not found:
            raise BuildError(f"The lock has no package {name}. Add the server again.")
        entries = found.entry_points.select(group="console_scripts")
        command = _command(name, {it.name: it.value for it in entries}, self._job.bin)
        own = _modules(
            Path(it).parts[0] for it in found.files or () if it.suffix == ".py"
        )
        summary = found.metadata.json.get("summary", "")
        return Server(name, found.version, str(summary), *command, own)


class Folder:
    def __init__(self, job: Job) -> None:
        self._job, self._root = job, Path(job.folder or "")
        for name in ("pyproject.toml", "requirements.txt", "src"):
            if (self._root / name).is_symlink():
                raise BuildError(
                    f"{self._root / name} is a link, which could lead to any of your files."
                    " Put a copy in its place."
                )
        file = self._root / "pyproject.toml"
        try:
            document = (
                tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
            )
        except ValueError as error:
            raise BuildError(f"{file} can't be read: {error}") from None
        self._project: Object = document.get("project", {})

    def requirements(self) -> list[str]:
        listed = self._project.get("dependencies")
        if listed is None and (file := self._root / "requirements.txt").exists():
            lines = file.read_text("utf-8-sig").splitlines()
            listed = filter(
                None, (re.sub(r"(^|\s)#.*", "", it).strip() for it in lines)
            )
        return [checked(it) for it in listed or ()]

    def place(self, site: Path) -> Server:
        """Copies the folder, where an installer would have run its build backend."""
        source = self._root / "src"
        if not source.is_dir() or (source / "__init__.py").exists():
            source = self._root
        shutil.copytree(source, site, ignore=_not_copied, dirs_exist_ok=True)
        name = normal(
            re.sub(r"[^\w.]", "-", self._project.get("name") or self._root.name)
        )
        scripts = self._project.get("scripts") or {
            it.stem: it.stem for it in map(source.joinpath, _SCRIPTS) if it.is_file()
        }
        version = self._project.get("version", "0.0.0")
        # Servers ask `importlib.metadata` for their own version.
        info = site / f"{name.replace('-', '_')}-0.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n", "utf-8")
        names = [it.name for it in source.iterdir()]
        own = _modules(set(names) - set(_not_copied(str(source), names)))
        command = _command(name, scripts, self._job.bin)
        return Server(
            name, version, self._project.get("description", ""), *command, own
        )


def _not_copied(folder: str, names: list[str]) -> list[str]:
    """Hidden files hold keys, and a link could lead anywhere."""
    return [
        name
        for name in names
        if name.startswith(".")
        or name in _LEFT_OUT
        or Path(folder, name).is_symlink()
        or Path(folder, name, "pyvenv.cfg").exists()
    ]


def _modules(names: Iterable[str]) -> list[str]:
    stems = {name.removesuffix(".py") for name in names}
    return sorted(filter(str.isidentifier, stems))


def _command(
    name: str, scripts: Mapping[str, str], chosen: str | None
) -> tuple[str, str, str | None]:
    """The script that is asked for, has the package's name, or is the only one; and its target."""
    if not scripts:
        raise BuildError(
            f"{name} has no command to run. It needs an entry under [project.scripts] in its"
            " pyproject.toml, or in a folder, a server.py."
        )
    named = [it for it in scripts if normal(it) == name]
    is_one = len(set(scripts.values())) == 1
    script = chosen or next(iter(named or (scripts if is_one else ())), "")
    if script not in scripts:
        raise BuildError(
            f"The commands of {name} are {', '.join(sorted(scripts))}. Choose one with --bin."
        )
    module, _, function = scripts[script].partition("[")[0].partition(":")
    return script, module.strip(), function.strip() or None
