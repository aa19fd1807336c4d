"""The plugin that ../README.md describes."""

import asyncio
import os
import random
import secrets
import time
from dataclasses import dataclass
from enum import Enum
from importlib import resources
from pathlib import Path
from typing import Annotated, TypedDict
from urllib.parse import quote as escape

from cubby_sdk import (
    Audio,
    Content,
    Image,
    Need,
    NotFound,
    Plugin,
    ask,
    context,
    http,
    state,
)

plugin = Plugin(
    "A bit of everything.",
    instructions="Try each tool.",
    needs=[Need.env("KIT_API", "Where the API is.")],
)

BYTES = bytes([0, 1, 254, 255])
COLOURS = ["green", "grey", "sky blue"]
# Made at build time, and still different in every call.
GENERATOR = random.Random()


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


@dataclass
class Line:
    name: str
    price: float
    count: int


@dataclass
class Quote:
    total: float
    names: list[str]
    size: Size


@dataclass
class Person:
    name: str


@dataclass
class Advice:
    idea: str
    roots: list[str]


@dataclass
class Counts:
    counts: dict[str, int]


@dataclass
class Folders:
    folders: list[context.Folder]


@dataclass
class Moment:
    now: float
    random: float
    token: str


class Item(TypedDict):
    id: str
    name: str


@plugin.tool(effect="reads")
def echo(text: Annotated[str, "What to say."]) -> str:
    """Says it back."""
    return text


@plugin.tool(effect="reads")
def add(a: int, b: int = 1) -> int:
    """Adds two numbers."""
    return a + b


@plugin.tool(effect="reads")
def quote(items: list[Line], size: Size, note: str | None = None) -> Quote:
    """Prices an order."""
    return Quote(
        sum(it.price * it.count for it in items), [it.name for it in items], size
    )


@plugin.tool(effect="reads")
def refuse() -> str:
    """Finds nothing."""
    raise NotFound("There is no such thing.")


@plugin.tool(effect="reads")
def crash() -> str:
    """Has a bug."""
    raise RuntimeError("the gears jammed")


@plugin.tool(effect="reads")
def picture() -> list[Content]:
    """Shows and plays a dot."""
    return ["A dot.", Image(BYTES, "image/png"), Audio(BYTES, "audio/wav")]


@plugin.tool(effect="reads")
def greet() -> str:
    """Greets the user by name."""
    try:
        return f"Hello, {ask.elicit('who', 'Who are you?', Person).name}."
    except ask.Declined:
        return "Hello, stranger."


@plugin.tool(effect="reads")
async def consult(topic: str) -> Advice:
    """Asks the client two things at once."""
    idea, roots = ask.together(
        lambda: ask.sample("idea", topic, 50), lambda: ask.roots("roots")
    )
    return Advice(idea, [root.uri for root in roots])


@plugin.tool(effect="reads")
async def count(to: int) -> None:
    """Counts aloud."""
    for step in range(1, to + 1):
        await asyncio.sleep(0.001)
        context.progress(step, to, f"step {step}")
    context.log("counted", "warning")


@plugin.tool
def bump(key: str) -> int:
    """Adds 1 to a counter."""

    def add_one(view: state.Transaction) -> int:
        number: int = view.get(f"count/{key}", 0) + 1
        view.set(f"count/{key}", number)
        return number

    return state.transaction(add_one)


@plugin.tool(effect="reads")
def counts() -> Counts:
    """Every counter."""
    return Counts(
        {it.key.removeprefix("count/"): it.value for it in state.scan("count/")}
    )


@plugin.tool(effect="reads")
def read_file(path: Path) -> str:
    """A file's text."""
    return path.read_text()


@plugin.tool
def write_file(path: Path, text: str) -> None:
    """Writes a file."""
    path.write_text(text)


@plugin.tool(effect="reads")
def folders() -> Folders:
    """The granted folders."""
    return Folders(context.folders())


@plugin.tool(effect="reads")
def setting(name: str) -> str:
    """An environment variable."""
    return os.environ.get(name, "unset")


@plugin.tool(effect="reads")
def moment() -> Moment:
    """The time and some chance."""
    return Moment(time.time(), GENERATOR.random(), secrets.token_hex())


@plugin.tool(effect="reads")
def newer(a: str, b: str) -> str:
    """The later of two versions."""
    # Imported late on purpose: the builder has to find it all the same.
    from packaging.version import Version

    return max(a, b, key=Version)


@plugin.tool(effect="reads")
async def get_item(id: str) -> Item:
    """An item of the API."""
    async with http.AsyncClient(base_url=os.environ["KIT_API"], timeout=30) as api:
        response = await api.get(
            f"/items/{escape(id, safe='')}", params={"detail": "full"}
        )
    item: Item = response.raise_for_status().json()
    return item


@plugin.tool(effect="adds")
def add_item(name: str) -> Item:
    """Adds an item to the API."""
    response = http.post(f"{os.environ['KIT_API']}/items", json={"name": name})
    item: Item = response.raise_for_status().json()
    return item


@plugin.resource("kit://about", mime_type="text/plain")
def about() -> str:
    """What this is."""
    return resources.files("kit").joinpath("about.txt").read_text()


@plugin.resource("kit://logo", mime_type="image/png")
def logo() -> bytes:
    """A dot."""
    return BYTES


@plugin.resource("kit://colours/{colour}", complete={"colour": COLOURS})
def colour(colour: str) -> str:
    """A colour."""
    if colour not in COLOURS:
        raise NotFound(f"{colour} is no colour.")
    return f"{colour} is a colour."


@plugin.prompt(complete={"language": ["python", "rust", "typescript"]})
def review(code: str, language: str = "code") -> str:
    """Asks for a review."""
    return f"Review this {language}: {code}"
