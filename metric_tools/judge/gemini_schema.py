"""A JSON Schema in the older form of `responseSchema`, the only one that Gemini's batches obey."""

from collections.abc import Mapping
from typing import Any

_AS_THEY_ARE = ("description", "minItems", "maxItems", "minimum", "maximum", "required")


def response_schema(node: Mapping[str, Any]) -> dict[str, Any]:
    """Of a schema from `judging.schema`. What it cannot say is still checked in the reply."""
    schema = {key: node[key] for key in _AS_THEY_ARE if key in node}
    if "anyOf" in node:
        options = [response_schema(each) for each in node["anyOf"] if each.get("type") != "null"]
        schema = (options[0] if len(options) == 1 else {"anyOf": options}) | schema
        if len(options) < len(node["anyOf"]):
            schema["nullable"] = True
    if "type" in node:
        schema["type"] = node["type"].upper()
    if "enum" in node and all(isinstance(value, str) for value in node["enum"]):  # only texts
        schema |= {"type": "STRING", "enum": node["enum"]}
    if "items" in node:
        schema["items"] = response_schema(node["items"])
    if "properties" in node:
        schema["properties"] = {name: response_schema(v) for name, v in node["properties"].items()}
        schema["propertyOrdering"] = list(node["properties"])  # so a reason precedes its answer
    return schema
