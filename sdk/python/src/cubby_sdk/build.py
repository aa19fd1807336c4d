"""`python -m cubby_sdk.build [PROJECT]` makes `dist/NAME.wasm` of a Python project."""

import argparse
import importlib
import re
import shutil
import sys
import sysconfig
import tempfile
import tomllib
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from ._build import BuildError, native
from ._build.component import PACKAGE, Component
from ._diagnosis import explain
from ._json import Object
from ._plugin import plugin_of

_SETTINGS = {"module": str, "include": list, "data": list}
_WORLD = """\
package cubby:python;
world built {{
    include cubby:python-guest/layer;
    import cubby:plugin/context@0.1.0;
    import cubby:plugin/state@0.1.0;
    {exports}
}}
"""


@dataclass(frozen=True)
class Project:
    name: str
    source: Path
    settings: Object

    @classmethod
    def read(cls, root: Path) -> "Project":
        file = root / "pyproject.toml"
        try:
            document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            name = document["project"]["name"]
        except (OSError, ValueError) as error:
            raise BuildError(f"{file} can't be read: {error}") from None
        except KeyError:
            raise BuildError(f"{file} needs a `name` under [project].") from None
        given = document.get("tool", {}).get("cubby", {})
        for key, value in given.items():
            if type(value) is not _SETTINGS.get(key):
                raise BuildError(
                    f"{file}: `{key}` under [tool.cubby] is not understood. It takes `module`,"
                    " a name, and the lists `include` and `data`."
                )
        settings = {
            "module": re.sub(r"\W+", "_", name.lower()),
            "version": document["project"].get("version", "0.0.0"),
            "include": [],
            "data": [],
            **given,
        }
        top = settings["module"].partition(".")[0]
        for source in (root / "src", root):
            if (source / f"{top}.py").is_file() or (source / top).is_dir():
                return cls(name, source.resolve(), settings)
        raise BuildError(
            f"There is no {top}.py or {top}/ in {root} or its src/. If the plugin is in another"
            " module, set `module` under [tool.cubby] in pyproject.toml."
        )


def build(project: Project, output: Path) -> list[str]:
    """Writes the component, and gives any warnings."""
    interfaces = _interfaces(project)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        exports = " ".join(f"export cubby:plugin/{name}@0.1.0;" for name in interfaces)
        (world := scratch / "world.wit").write_text(_WORLD.format(exports=exports))
        libraries = _libraries(project)
        mounts = [project.source, _native_packages(scratch / "native"), *libraries]
        component = Component(
            "snapshot",
            project.settings,
            "cubby:python/built",
            [_contract(), world],
            mounts,
        )
        report = component.build(scratch, output, tools=libraries, timeout=None)
    mounts = [PACKAGE.parent, *mounts]
    if "failure" in report:
        raise BuildError(explain(report["failure"], mounts))
    return _warnings(report, mounts)


def _interfaces(project: Project) -> list[str]:
    """A world has to be chosen before the build, so the plugin is first imported natively."""
    name = project.settings["module"]
    if name in sys.stdlib_module_names:
        raise BuildError(
            f"{name} is the name of a standard module. Rename the plugin's module, and set"
            " `module` under [tool.cubby] in pyproject.toml."
        )
    sys.path.insert(0, str(project.source))
    module = importlib.import_module(name)
    try:
        return plugin_of(module).offer.interfaces()
    except LookupError as error:
        raise BuildError(str(error)) from None


def _libraries(project: Project) -> list[Path]:
    """The folders of this interpreter's import path, less its own standard library."""
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    left_out = {
        project.source,
        Path.cwd(),
        standard,
        standard / "lib-dynload",
        standard.parent,
    }
    folders = dict.fromkeys(Path(entry).resolve() for entry in sys.path)
    return [folder for folder in folders if folder.is_dir() and folder not in left_out]


def _native_packages(folder: Path) -> Path:
    """Copies of the native packages that the plugin has imported, with their modules for WASI."""
    folder.mkdir()
    for module in native.MODULES:
        if module.name not in sys.modules:
            continue
        if metadata.version(module.distribution) != module.version:
            raise BuildError(
                f"A plugin can have only {module.pin}. Add that to the dependencies in"
                " pyproject.toml."
            )
        (source,) = sys.modules[module.package].__path__
        copy = shutil.copytree(source, folder / module.package)
        shutil.copy(native.find(module, lambda it: print(it, file=sys.stderr)), copy)
    return folder


def _contract() -> Path:
    packaged = PACKAGE / "wit/plugin.wit"
    # The second is for a run from the repository's tree.
    return packaged if packaged.exists() else PACKAGE.parents[3] / "wit/plugin.wit"


def _warnings(report: Object, mounts: list[Path]) -> list[str]:
    frozen = [
        f"The variable {name} is read on import, which happens now and not in a call."
        " Read it inside a function."
        for name in dict.fromkeys(report["environment"])
    ]
    lazy = [
        f"A function in {Path(it['file']).name} imports {it['module']}, which will fail."
        f" {explain(it, mounts)}"
        for it in report["lazy"]
    ]
    return frozen + lazy


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m cubby_sdk.build", description=__doc__
    )
    parser.add_argument("project", nargs="?", type=Path, default=Path())
    parser.add_argument("-o", "--output", type=Path, help="in place of dist/NAME.wasm")
    arguments = parser.parse_args()
    try:
        project = Project.read(arguments.project)
        output = arguments.output or arguments.project / "dist" / f"{project.name}.wasm"
        for warning in build(project, output):
            print(f"warning: {warning}", file=sys.stderr)
    except BuildError as error:
        sys.exit(f"error: {error}")
    print(f"Built {output}", file=sys.stderr)


if __name__ == "__main__":
    main()
