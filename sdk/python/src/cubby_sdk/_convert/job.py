"""What cubby asks for, and what the two steps hand on."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from .._build import BuildError
from .._json import Object


def say(**message: object) -> None:
    print(json.dumps(message), flush=True)


def progress(words: str) -> None:
    say(progress=words)


@dataclass(frozen=True)
class Job:
    work: str
    package: str | None = None
    version: str | None = None
    folder: str | None = None
    bin: str | None = None
    lock: Object | None = None
    args: list[str] = field(default_factory=list)
    # A variable with no value is one that is known only at run time.
    env: dict[str, str | None] = field(default_factory=dict)
    out: str = ""

    @classmethod
    def read(cls, file: Path) -> "Job":
        try:
            given = json.loads(file.read_bytes())
            names = (it.name for it in fields(cls))
            return cls(**{it: given[it] for it in names if given.get(it) is not None})
        except (AttributeError, TypeError, ValueError) as error:
            raise BuildError(f"{file} does not describe a job: {error}") from None

    @property
    def site(self) -> Path:
        """Where the server and its dependencies are installed."""
        return Path(self.work, "site")


@dataclass(frozen=True)
class Server:
    name: str
    version: str
    description: str
    # The command's name, and what it calls. With no function, the module runs as `__main__`.
    script: str
    module: str
    function: str | None
    # Its own top-level packages and modules.
    own: list[str]

    def sources(self, site: Path) -> list[str]:
        """The text of its own modules, less its tests."""
        files = [
            file
            for name in self.own
            for file in (*site.glob(f"{name}.py"), *(site / name).rglob("*.py"))
            if not {"test", "tests"} & set(file.relative_to(site).parts)
        ]
        return [it.read_text("utf-8", "replace") for it in sorted(files)]

    def save(self, job: Job) -> None:
        Path(job.work, "server.json").write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, job: Job) -> "Server":
        return cls(**json.loads(Path(job.work, "server.json").read_bytes()))
