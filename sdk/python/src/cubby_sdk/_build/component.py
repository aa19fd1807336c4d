"""Runs componentize-py, which imports a program inside its own sandbox and saves the memory.

Code in that sandbox has no variables and no network. It can read and write the mounted folders,
which it sees as /0, /1 and so on, and nothing else.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._json import Object
from . import BuildError
from .tools import ToolFailed, run

PACKAGE = Path(__file__).resolve().parents[1]
_ENTRY = """\
from cubby_sdk._guest.{module} import prepare
globals().update(prepare({settings!r}))
"""
# In a process that can be stopped. Its own command line would mount the user's site-packages too.
_COMPONENTIZE = """\
import json, sys
sys.path[:0], options = json.load(sys.stdin)
import componentize_py
componentize_py.componentize(
    features=[], all_features=False, world_module=None, module_worlds=[], stub_wasi=False,
    import_interface_names=[
        ("wasi:http/types@0.2.0", "wasi_http_types"), ("cubby:plugin/types@0.1.0", "types")
    ],
    export_interface_names=[], full_names=False, intersect_world=None, **options,
)
"""


@dataclass(frozen=True)
class Component:
    # The module of `_guest` whose `prepare` gives the exports, and its argument.
    module: str
    settings: Object
    world: str
    wit: Sequence[Path]
    # From /1 on.
    mounts: Sequence[Path]

    def build(
        self, scratch: Path, out: Path, tools: Sequence[Path], timeout: float | None
    ) -> Object:
        """Gives the guest's report. `out` is written only if the guest is content.

        componentize-py is imported from `tools`. `scratch` is a new folder that no mount holds.
        """
        stage = scratch / "stage"
        outside = shutil.ignore_patterns("__pycache__", "_build", "_convert")
        shutil.copytree(PACKAGE, stage / "cubby_sdk", ignore=outside)
        entry = _ENTRY.format(module=self.module, settings=self.settings)
        (stage / "_cubby_entry.py").write_text(entry, "utf-8")
        draft = scratch / "component.wasm"
        options = {
            "wit_path": [PACKAGE / "wit/wasi.wit", *self.wit],
            "worlds": [self.world],
            "python_path": [stage, *self.mounts],
            "app_name": "_cubby_entry",
            "output_path": draft,
        }
        try:
            run(
                *(sys.executable, "-I", "-c", _COMPONENTIZE),
                cwd=scratch,
                stdin=json.dumps([tools, options], default=str),
                env={"TMPDIR": str(scratch), "RUST_BACKTRACE": "0"},
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise BuildError(
                f"Its start-up was stopped, as it had not ended after {timeout:g} seconds."
            ) from None
        except ToolFailed as error:
            if (report := _read_report(stage)).get("unfinished"):
                return report
            if "fuel allocated for hostcalls" in error.output:
                raise BuildError(
                    "Its code and libraries need more memory than componentize-py can snapshot."
                    " Leave out its largest libraries."
                ) from None
            raise BuildError(f"Its start-up crashed:\n{error.output}") from None
        # Renamed into place, as a server may be watching the file.
        out.parent.mkdir(parents=True, exist_ok=True)
        Path(shutil.move(draft, out.with_suffix(".part"))).replace(out)
        return _read_report(stage)


def _read_report(stage: Path) -> Object:
    file = stage / "report.json"
    # The guest could have made it a link to any file of the user's.
    if file.is_symlink() or not file.is_file():
        return {}
    try:
        report = json.loads(file.read_bytes())
    except ValueError:
        return {}
    return report if isinstance(report, dict) else {}
