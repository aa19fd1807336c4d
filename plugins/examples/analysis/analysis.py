"""Runs a model's Python on a data file. The sandbox, not this code, is what makes that safe."""

import ast
import contextlib
import csv
import io
import json
import re
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from cubby_sdk import Error, Field, Invalid, Link, Need, NotFound, Page, Plugin, state

plugin = Plugin(
    "Analyses CSV and JSON files with Python.",
    needs=[Need.read_files("The data to analyse.")],
)

# As in JSON, so that a code such as 007 stays text.
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")


@dataclass
class Analysis:
    printed: str
    value: Any


# As it only reads, the code can't write state, and so can't get round an approval of save_result.
@plugin.tool(effect="reads")
def run_analysis(code: str, dataset: Path) -> Analysis:
    """Runs Python on a file, and gives what it printed and the value of its last expression.

    Args:
        code: Finds the file in `data`. A CSV file is a list of dicts, in which a column of numbers
            holds numbers, and None for an empty cell. It may import standard modules such as
            statistics, collections and datetime, but not pandas or numpy.
        dataset: The full path of a .csv or .json file.
    """
    names = {"__name__": "__main__", "data": load(dataset)}
    printed = io.StringIO()
    # After a syntax error Python tries to open this name. Outside a grant, that is a refusal.
    source = f"{dataset}/code"
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            value = evaluate(code, source, names)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [
            f"Line {it.lineno}, in {it.name}\n"
            for it in frames
            if it.filename == source
        ]
        report = [printed.getvalue(), *places, f"{type(error).__name__}: {error}"]
        raise Error("".join(report).rstrip()) from None
    return Analysis(printed.getvalue(), as_json(value))


@plugin.tool(effect="overwrites")
def save_result(name: Annotated[str, Field(min_length=1)], value: Any) -> str:
    """Keeps a result, in place of any with that name."""
    state.set(name, value)
    return f"Saved as {uri_of(name)}."


@plugin.resource("analysis://results/{name}", mime_type="application/json")
def result(name: str) -> str:
    """A saved result."""
    saved = state.get_bytes(name)
    if saved is None:
        raise NotFound(f"There is no result {name}.")
    return saved.decode()


@plugin.resources
def results(cursor: str | None) -> Page:
    return Page([Link(entry.key, uri_of(entry.key)) for entry in state.scan()])


def uri_of(name: str) -> str:
    return f"analysis://results/{quote(name, safe='')}"


def load(file: Path) -> Any:
    kind = file.suffix.lower()
    if kind not in (".csv", ".json"):
        raise Invalid(f"{file} is neither a .csv nor a .json file.")
    with file.open(encoding="utf-8-sig", newline="") as text:
        if kind == ".json":
            return json.load(text)
        reader = csv.DictReader(text, restval="")
        rows: list[dict[str, Any]] = list(reader)
        columns = set(reader.fieldnames or ())
    for column in columns:
        if all(NUMBER.fullmatch(row[column]) for row in rows if row[column]):
            for row in rows:
                row[column] = json.loads(row[column] or "null")
    return rows


def evaluate(code: str, source: str, names: dict[str, Any]) -> Any:
    module = ast.parse(code, source)
    last: ast.expr = ast.Constant(None, lineno=1, col_offset=0)
    if module.body and isinstance(ending := module.body[-1], ast.Expr):
        last = ending.value
        module.body.pop()
    exec(compile(module, source, "exec"), names)
    return eval(compile(ast.Expression(last), source, "eval"), names)


def as_json(value: Any) -> Any:
    """The value, or its text where JSON has no form for it."""
    try:
        return json.loads(json.dumps(value, default=str, allow_nan=False))
    except (TypeError, ValueError):
        return repr(value)
