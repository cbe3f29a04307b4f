"""Reply schemas in the part of JSON Schema that Gemini and OpenAI's strict mode both accept."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from pydantic import BaseModel

from metric_tools.judging.provider import Question

_PLAIN_KEYS = ("type", "description", "enum", "minItems", "maxItems", "minimum", "maximum")

_AS_THEY_ARE = ("description", "minItems", "maxItems", "minimum", "maximum", "required")


@cache
def model_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """Constraints that servers refuse are left out; the reply is still validated against them."""
    full = shape.model_json_schema()
    return _portable(full, full.get("$defs", {}))


def answers_schema(questions: Sequence[Question]) -> dict[str, Any]:
    """Each question is a required key, so a server that enforces schemas cannot skip one."""

    def answer(question: Question) -> dict[str, Any]:
        choice = {"type": "string", "enum": list(question.choices)}
        return _record(
            {"reason": {"type": "string"}, "answer": choice, "doubtful": {"type": "boolean"}}
        )

    return _record({question.id: answer(question) for question in questions})


def with_schema(task: str, schema: Mapping[str, Any]) -> str:
    """For a server that may not show the model the schema."""
    return f"{task}\n\nReply with JSON of this schema:\n{json.dumps(schema)}"


def _record(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _portable(node: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        node = {**definitions[node["$ref"].rpartition("/")[2]], **node}
    schema = {key: node[key] for key in _PLAIN_KEYS if key in node}
    if "const" in node:
        schema["enum"] = [node["const"]]
    if "items" in node:
        schema["items"] = _portable(node["items"], definitions)
    if "anyOf" in node:
        schema["anyOf"] = [_portable(option, definitions) for option in node["anyOf"]]
    if "properties" in node:
        fields = node["properties"].items()
        schema |= _record({name: _portable(value, definitions) for name, value in fields})
    return schema


def response_schema(node: Mapping[str, Any]) -> dict[str, Any]:
    """In the older form of `responseSchema`, the only one that Gemini's batches obey.

    What it cannot say is still checked in the reply.
    """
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
