"""`python -m cubby_sdk.build [PROJECT]` makes `dist/NAME.wasm` of a Python project."""

import argparse
import importlib
import json
import re
import shutil
import sys
import sysconfig
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import componentize_py  # type: ignore[import-untyped, import-not-found, unused-ignore]

from ._diagnosis import explain
from ._json import Object
from ._plugin import plugin_of

_PACKAGE = Path(__file__).resolve().parent
_SETTINGS = {"module": str, "include": list, "data": list}
_ENTRY = """\
import sys
sys.dont_write_bytecode = True
from cubby_sdk._guest.snapshot import prepare
globals().update(prepare({settings!r}))
"""
_WORLD = """\
package cubby:python;
world built {{
    include cubby:python-http/client;
    import cubby:plugin/context@0.1.0;
    import cubby:plugin/state@0.1.0;
    {exports}
}}
"""


class BuildError(Exception):
    """A message for the plugin's author."""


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
        stage = Path(folder)
        shutil.copytree(
            _PACKAGE, stage / "cubby_sdk", ignore=shutil.ignore_patterns("__pycache__")
        )
        (stage / "_cubby_entry.py").write_text(
            _ENTRY.format(settings=project.settings), "utf-8"
        )
        exports = " ".join(f"export cubby:plugin/{name}@0.1.0;" for name in interfaces)
        (stage / "world.wit").write_text(_WORLD.format(exports=exports))
        mounts = [stage, project.source, *_libraries(project)]
        try:
            _componentize(stage, mounts)
        except AssertionError as error:
            failure = _report(stage).get("failure")
            cause = str(error).partition("\nStack backtrace:")[0]
            raise BuildError(explain(failure, mounts) if failure else cause) from None
        # Renamed into place, as a server may be watching the file.
        output.parent.mkdir(parents=True, exist_ok=True)
        Path(shutil.move(stage / "plugin.wasm", output.with_suffix(".part"))).replace(
            output
        )
        return _warnings(_report(stage), mounts)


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


def _componentize(stage: Path, mounts: list[Path]) -> None:
    contract = _PACKAGE / "wit/plugin.wit"
    if not contract.exists():
        # Run from the repository's tree, and not from a built package.
        contract = _PACKAGE.parents[3] / "wit/plugin.wit"
    componentize_py.componentize(
        wit_path=[contract, _PACKAGE / "wit/http.wit", stage / "world.wit"],
        worlds=["cubby:python/built"],
        features=[],
        all_features=False,
        world_module=None,
        python_path=[str(mount) for mount in mounts],
        module_worlds=[],
        app_name="_cubby_entry",
        output_path=stage / "plugin.wasm",
        stub_wasi=False,
        import_interface_names=[],
        export_interface_names=[],
        full_names=False,
        intersect_world=None,
    )


def _report(stage: Path) -> Object:
    file = stage / "report.json"
    return json.loads(file.read_bytes()) if file.exists() else {}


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
