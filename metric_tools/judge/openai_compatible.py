"""Chat completions through the openai SDK: OpenAI itself, vLLM, llama.cpp and their like."""

import base64
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import httpx2
import openai
from pydantic import AliasPath, BaseModel, Field, ValidationError

from metric_tools.judge import ollama, tokens
from metric_tools.judge.deadline import DeadlineClient
from metric_tools.judge.remote import Connection, Remote
from metric_tools.judging.meter import announce_call
from metric_tools.judging.provider import Clip, Part, Picture, Prompt, Reply, Text, Transient
from metric_tools.judging.registry import OPENAI
from metric_tools.judging.schema import with_schema
from metric_tools.judging.stills import as_stills

UNREADABLE = "the server's reply was not a chat completion"
CLEAN_ENDINGS = ("stop", "eos", "eos_token")  # the others are Together's and older TGI's
BAD_ENDINGS = ("length", "content_filter")
_EXPLICIT = {"mode": "explicit"}
_BREAKPOINTS_SINCE = (5, 6)  # the version of GPT


class OpenAICompatible(Remote):
    most_output_tokens = 8192  # thinking counts too

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        c, address = connection, connection.base_url or connection.provider.address
        self._client = openai.OpenAI(
            api_key=c.api_key or c.bearer or "none",  # the SDK wants one; a server may not
            base_url=address,
            timeout=c.timeout,
            http_client=DeadlineClient(c.timeout, follow_redirects=True),
            max_retries=0,
        )
        self._takes_temperature = True
        self._is_ollama = c.provider.is_ollamas(c.model, c.base_url)  # or known from a reply
        self._is_openai = OPENAI.is_vendors(address)

    def send(self, prompt: Prompt) -> Reply:
        self.require_key()
        body = self._body(prompt)
        announce_call(tokens.estimate(prompt, self.connection), self.most_output_tokens)
        try:
            # `chat.completions.create` would spend longer on walking the frames than on sending.
            response = self._client.post("/chat/completions", body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            status = error.status_code
            refusal = "temperature" in body and self._refused_temperature(status, error.param)
            raise refusal or self.failure(status, error.body, error.response.headers) from None
        except openai.APIConnectionError as error:
            return self.unanswered(error.__cause__ or error)
        try:
            completion = Completion.model_validate_json(response.content)
        except ValidationError:
            return Reply("", flaw=UNREADABLE)
        reply = self.note_tier(reply_of(completion))
        if completion.system_fingerprint != ollama.FINGERPRINT:
            return reply
        self._is_ollama = True
        return replace(reply, misconfigured=ollama.what_was_dropped(self._client, body))

    def _refused_temperature(self, status: int, parameter: object) -> Transient | None:
        if status != 400 or parameter != "temperature":
            return None
        self._takes_temperature = False  # reasoning models allow only their default
        print(f"{self.name} refuses temperature 0; using its default", file=sys.stderr)
        return Transient("the model takes no temperature", 0)

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        c, task = self.connection, prompt.task
        body: dict[str, Any] = {"model": c.model, "max_completion_tokens": self.most_output_tokens}
        if self._is_ollama:  # OpenAI's reasoning models refuse the one name that it reads
            body["max_tokens"] = self.most_output_tokens
        if self._takes_temperature:
            body["temperature"] = 0
        if c.tier == "flex":
            body["service_tier"] = "flex"
        if prompt.schema:
            described = {"name": "reply", "strict": True, "schema": prompt.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
            # llama.cpp enforces the schema without showing it to the model.
            task = with_schema(task, prompt.schema)
        parts = list(self._content([*prompt.material, Text(task)]))
        if self._is_openai:  # a strict server of another make may refuse these
            body["store"] = False
            if _caches_at_breakpoints(c.model):
                body["prompt_cache_options"] = _EXPLICIT
                _mark_end_of_clip(prompt, parts)
        return body | {"messages": [{"role": "user", "content": parts}], "seed": prompt.seed}

    def _content(self, material: Sequence[Part]) -> Iterator[dict[str, Any]]:
        c = self.connection
        for part in as_stills(material, c.fps, c.max_images, hears=c.hears):
            if isinstance(part, Text):
                yield {"type": "text", "text": part.text}
            elif isinstance(part, Picture):
                if part.label:
                    yield {"type": "text", "text": part.label}
                url = f"data:image/jpeg;base64,{base64.b64encode(part.jpeg).decode()}"
                yield {"type": "image_url", "image_url": {"url": url}}
            else:
                sound = {"data": base64.b64encode(part.wav).decode(), "format": "wav"}
                yield {"type": "input_audio", "input_audio": sound}


def _caches_at_breakpoints(model: str) -> bool:
    version = re.match(r"gpt-(\d+)(?:\.(\d+))?", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= _BREAKPOINTS_SINCE


def _mark_end_of_clip(prompt: Prompt, parts: list[dict[str, Any]]) -> None:
    """The clip is what a row's calls share. Without one, nothing is worth caching."""
    if not (prompt.material and isinstance(prompt.material[0], Clip)):
        return
    after = prompt.material[1] if len(prompt.material) > 1 else None
    opening = "" if after is None else after.text if isinstance(after, Text) else after.label
    ends = (
        n for n, p in enumerate(parts) if n and opening and p.get("text", "").startswith(opening)
    )
    parts[next(ends, len(parts) - 1) - 1]["prompt_cache_breakpoint"] = _EXPLICIT


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


def _at(key: str, *path: str | int) -> Any:
    return Field(None, validation_alias=AliasPath(key, *path))


class Completion(BaseModel):
    """The SDK's own types are not validated, and compatible servers stray from them."""

    message: _Message = Field(validation_alias=AliasPath("choices", 0, "message"))
    finish_reason: str | None = _at("choices", 0, "finish_reason")
    input_tokens: int | None = _at("usage", "prompt_tokens")
    cached_tokens: int | None = _at("usage", "prompt_tokens_details", "cached_tokens")
    cache_write_tokens: int | None = _at("usage", "prompt_tokens_details", "cache_write_tokens")
    output_tokens: int | None = _at("usage", "completion_tokens")
    model: str | None = None
    service_tier: str | None = None
    system_fingerprint: str | None = None


def reply_of(completion: Completion) -> Reply:
    message, ending = completion.message, completion.finish_reason
    cut = f"the reply was cut off or blocked ({ending or 'no reason given'})"
    flaw = cut if ending in BAD_ENDINGS else ""
    return Reply(
        message.content or "",
        completion.model or "",
        input_tokens=completion.input_tokens or 0,
        cached_tokens=completion.cached_tokens or 0,
        cache_write_tokens=completion.cache_write_tokens or 0,
        output_tokens=completion.output_tokens or 0,
        flaw="the model refused to answer" if message.refusal else flaw,
        odd_ending="" if ending in CLEAN_ENDINGS else cut,
        tier="flex" if completion.service_tier == "flex" else "standard",
    )
