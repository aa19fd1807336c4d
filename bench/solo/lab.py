"""Scratch folders and homes for the cases of `growth`."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from serving import Home

# What `cubby add` and a few grants leave in cubby.toml.
USUAL_TABLE = """
[plugins.{name}]
source = '{source}'
read = ['{folder}']
net = ["api.example.com"]  # a comment, which edits must keep
"""


def names(count: int) -> list[str]:
    """Names that sort as their numbers do."""
    return [f"p{number:05}" for number in range(count)]


def variant(component: bytes, number: int) -> bytes:
    """The same code with another digest: a custom section holds `number`."""
    return component + b"\x00\x0a\x01n" + number.to_bytes(8)


class Lab:
    """Whatever is put in `cleanup` ends with the innermost `scope`."""

    def __init__(self, binary: str, builds: Path, root: Path) -> None:
        self.binary, self._builds, self._root = binary, builds, root
        self._stock = Home(binary, root / "stock")
        self.cleanup = ExitStack()

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer = self.cleanup
        with ExitStack() as self.cleanup:
            try:
                yield
            finally:
                self.cleanup = outer

    def folder(self) -> Path:
        folder = tempfile.TemporaryDirectory(dir=self._root)
        return Path(self.cleanup.enter_context(folder))

    def build(self, plugin: str) -> Path:
        return self._builds / f"{plugin}.wasm"

    def empty_home(self) -> Home:
        home = Home(self.binary, self.folder())
        (home.folder / "plugins").mkdir()
        return home

    def home(self, plugin: str, config: str = "", copies: int = 0) -> Home:
        """Has `plugin` loaded, under its own name or else as `names(copies)`."""
        home = self.empty_home()
        self._lend_code(plugin, home)
        for name in names(copies) or [plugin]:
            shutil.copy(self.build(plugin), home.folder / f"plugins/{name}.wasm")
        home.write_config(config)
        home.cubby("list")
        return home

    def crowd(self, count: int) -> Home:
        """Has `count` copies of `puppet`, each with the usual table."""
        facts = {"source": self.build("puppet"), "folder": self.folder()}
        tables = (USUAL_TABLE.format(name=name, **facts) for name in names(count))
        return self.home("puppet", "".join(tables), count)

    def _lend_code(self, plugin: str, home: Home) -> None:
        """A plugin is compiled once in a run."""
        if not (self._stock.folder / f"plugins/{plugin}.wasm").exists():
            (self._stock.folder / "plugins").mkdir(parents=True, exist_ok=True)
            shutil.copy(self.build(plugin), self._stock.folder / "plugins")
            self._stock.cubby("list")
        code = "cache/code"
        shutil.copytree(
            self._stock.folder / code, home.folder / code, copy_function=os.link
        )


@contextmanager
def open_lab() -> Iterator[Lab]:
    """Empties the environment, so that no command finds the user's proxies or clients."""
    binary = os.environ["CUBBY"]
    builds = Path(os.environ["CUBBY_PREBUILT_PLUGINS"]).absolute()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        root = Path(folder).resolve()
        (root / "user").mkdir()
        os.environ.clear()
        os.environ["HOME"] = str(root / "user")
        yield Lab(binary, builds, root)
