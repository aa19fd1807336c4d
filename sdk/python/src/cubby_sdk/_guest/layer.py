"""What makes ordinary Python libraries work in a component. Plugins and converted servers share it."""

import gc
import importlib
import json
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._json import Object
from . import files, loop, patches, threads, unsupported

# componentize-py mounts the folders of the import path at /0, /1 and so on.
_REPORT = "/0/report.json"


@contextmanager
def building() -> Iterator[Object]:
    """Installs the layer, and gives a report for the builder. An exception stops the build."""
    report: Object = {"unfinished": True}
    with open(_REPORT, "w", encoding="utf-8") as file:
        try:
            for part in (files, loop, threads, unsupported, patches):
                part.install()
            # Its default is the system's folders. With none, it takes the package `tzdata`.
            importlib.import_module("zoneinfo").reset_tzpath([])
            # It would look for the system's tables, and the host would report each refusal.
            importlib.import_module("mimetypes").knownfiles.clear()
            _drop_carets()
            _replace_methodcaller()
            yield report
            report["unfinished"] = False
        except BaseException as error:
            report.setdefault("failure", describe(error))
            raise
        finally:
            json.dump(report, file)
    # A collection would otherwise write to, and so copy, most pages of the snapshot.
    gc.collect()
    gc.freeze()


def _replace_methodcaller() -> None:
    """The one in C has a `tp_clear` of the wrong type, so WebAssembly traps when it is collected."""
    del vars(importlib.import_module("_operator"))["methodcaller"]
    importlib.reload(importlib.import_module("operator"))


def _drop_carets() -> None:
    """To place them, a traceback parses each line, and the parser opens `<unknown>` if it fails."""
    summary: Any = traceback.StackSummary
    summary._should_show_carets = lambda *_: False
    vars(traceback)["_extract_caret_anchors_from_line_segment"] = lambda _: None


def describe(error: BaseException) -> Object:
    """What a builder needs to say why an import failed."""
    return {
        "traceback": "".join(traceback.format_exception(error)),
        "missing": error.name if isinstance(error, ImportError) else None,
        "files": [
            frame.filename for frame in traceback.extract_tb(error.__traceback__)
        ],
    }
