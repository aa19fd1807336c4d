"""Descriptions from docstrings."""

import inspect
import re

_HEADING = re.compile(
    r"^(?:Args|Arguments|Parameters|Attributes):\n((?:[ \t].*\n|\n)*)", re.M
)
_ENTRY = re.compile(r"^([ \t]+)(\w+)(?: \(.*?\))?:(.*\n(?:\1[ \t].*\n)*)", re.M)
_SPHINX = re.compile(r"^:param (?:[^:\n]* )?(\w+):(.*\n(?:[ \t].*\n)*)", re.M)


def parse(docstring: str | None) -> tuple[str | None, dict[str, str]]:
    """The description, and that of each parameter, in Google's style or Sphinx's."""
    text = inspect.cleandoc(docstring or "") + "\n"
    entries = _SPHINX.findall(text)
    for section in _HEADING.findall(text):
        entries += [(name, words) for _, name, words in _ENTRY.findall(section)]
    description = _SPHINX.sub("", _HEADING.sub("", text)).strip()
    return description or None, {
        name: " ".join(words.split()) for name, words in entries
    }
