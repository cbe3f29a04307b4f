"""Ollama drops the front of a prompt that does not fit its context, and answers all the same.

The clip comes first, so it would be scored unseen. No request forbids this, and no reply says so.
"""

import math
from collections.abc import Mapping
from typing import Any

import httpx2
import openai
from pydantic import BaseModel, ValidationError

from metric_tools.judging.registry import is_in_ollamas_cloud

FINGERPRINT = "fp_ollama"
TOKENS_A_PICTURE = 768  # as Ollama counts when it decides what to drop
BYTES_A_TOKEN = 3  # on the safe side
TOKENS_A_PART = 8  # each becomes a message, with the template's own tokens around it


class _Model(BaseModel):
    name: str = ""
    context_length: int = 0


class _Loaded(BaseModel):
    models: list[_Model]


def what_was_dropped(client: openai.OpenAI, body: Mapping[str, Any]) -> str:
    """Why the reply to this request cannot be trusted; or nothing. The model is still loaded."""
    parts, model = body["messages"][0]["content"], body["model"]
    if is_in_ollamas_cloud(model):  # the request is passed on whole, and nothing is loaded here
        return ""
    pictures = sum(part["type"] != "text" for part in parts)
    text = sum(len(part.get("text", "").encode(errors="replace")) for part in parts)
    needed = (
        pictures * TOKENS_A_PICTURE + math.ceil(text / BYTES_A_TOKEN) + len(parts) * TOKENS_A_PART
    )
    context = _context_length(client, model)
    if not context:
        return (
            f"Ollama does not give the context length of {model} at /api/ps, so it may have "
            "dropped the clip's frames unseen. It lists only loaded models, so OLLAMA_KEEP_ALIVE "
            "must not be 0; or else open that path in your proxy, or update Ollama"
        )
    if needed <= context:
        return ""
    return (
        f"Ollama gives {model} a context of {context:,} tokens and drops what does not fit, "
        f"the clip first; this call needs about {needed:,}, for {pictures} pictures and its text. "
        "Raise OLLAMA_CONTEXT_LENGTH on the server, or lower --judge-max-images"
    )


def _context_length(client: openai.OpenAI, model: str) -> int:
    root = str(client.base_url).rstrip("/").removesuffix("/v1")
    try:
        response = client.with_options(max_retries=2).get(f"{root}/api/ps", cast_to=httpx2.Response)
        loaded = _Loaded.model_validate_json(response.content).models
    except (openai.APIError, ValidationError):
        return 0
    names = (model.casefold(), f"{model}:latest".casefold())
    return next((each.context_length for each in loaded if each.name.casefold() in names), 0)
