"""Makes up arguments that fit a tool's schema."""

import re

FORMATS = {
    "date": "2026-01-05",
    "date-time": "2026-01-05T10:00:00Z",
    "email": "ada@example.com",
    "uri": "https://example.com/page",
    "uuid": "00000000-0000-4000-8000-000000000001",
}
# Many schemas leave the format to a parameter's name.
NAMES = {"ur[li]s?$": "uri", "email": "email", "date$": "date"}


def arguments_for(tool):
    return example(tool["inputSchema"], tool["inputSchema"])


def example(schema, root, name="", depth=0):
    """A small value. An object gets only its required members."""
    if not isinstance(schema, dict) or depth > 8:
        return "abc1"
    if "$ref" in schema:
        return example(referred(schema["$ref"], root), root, name, depth + 1)
    if "const" in schema:
        return schema["const"]
    if schema.get("default") is not None:
        return schema["default"]
    if schema.get("enum"):
        return schema["enum"][0]
    for key in ["anyOf", "oneOf", "allOf"]:
        if key in schema and "properties" not in schema:
            return example(schema[key][0], root, name, depth + 1)
    kind = schema.get("type", "string")
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            members = schema.get("properties", {})
            return {
                key: example(members.get(key), root, key, depth + 1)
                for key in schema.get("required", [])
            }
        case "array":
            item = example(schema.get("items"), root, name, depth + 1)
            return [item] * max(schema.get("minItems", 1), 1)
        case "integer":
            return int(max(schema.get("minimum", 1), 1))
        case "number":
            return max(schema.get("minimum", 1), 1)
        case "boolean":
            return False
    return text(schema, name)


def text(schema, name):
    implied = (
        kind for pattern, kind in NAMES.items() if re.search(pattern, name, re.I)
    )
    kind = schema.get("format") or next(implied, None)
    return FORMATS.get(kind, "abc1".ljust(schema.get("minLength", 0), "a"))


def referred(pointer, root):
    for key in pointer.split("/")[1:]:
        root = root[int(key)] if isinstance(root, list) else root.get(key, {})
    return root
