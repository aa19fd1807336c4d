"""Python values as JSON text."""

import base64
import dataclasses
import json
from collections.abc import Iterable, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

Object = dict[str, Any]


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {
            field.name: getattr(value, field.name)
            for field in dataclasses.fields(value)
        }
    match value:
        case Enum():
            return value.value
        case date() | time():
            return value.isoformat()
        case Decimal() | PurePath() | UUID():
            return str(value)
        case bytes() | bytearray():
            return base64.b64encode(value).decode()
        case Mapping():
            return dict(value)
        case Iterable():
            return list(value)
    raise TypeError(f"a {type(value).__name__} can't be written as JSON")


dumps = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
).encode
