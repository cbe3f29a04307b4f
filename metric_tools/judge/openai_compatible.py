"""Chat completions through the openai SDK: OpenAI itself, vLLM, llama.cpp and their like."""

import base64
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import httpx2
import openai
from pydantic import BaseModel, Field, ValidationError

from metric_tools.contract import Code, Unscored
from metric_tools.judge.deadline import DeadlineClient
from metric_tools.judge.remote import Connection, Remote
from metric_tools.judging.provider import Part, Picture, Reply, Text, Transient
from metric_tools.judging.retries import announce_call
from metric_tools.judging.stills import as_stills

OPENAI_URL = "https://api.openai.com/v1"
MAX_OUTPUT_TOKENS = 8192  # thinking counts too


class OpenAICompatible(Remote):
    def __init__(self, connection: Connection) -> None:
        super().__init__("openai", connection)
        self._key = connection.api_key or connection.bearer
        self._client = openai.OpenAI(
            api_key=self._key or "none",  # the SDK wants one; a server of one's own may not
            base_url=connection.base_url or OPENAI_URL,
            timeout=connection.timeout,
            http_client=DeadlineClient(connection.timeout, follow_redirects=True),
            max_retries=0,
        )
        self._takes_temperature = True

    def write(
        self, material: Sequence[Part], task: str, schema: Mapping[str, Any] | None, seed: int
    ) -> Reply:
        if not self._key and not self.connection.base_url:
            raise Unscored(Code.CREDENTIALS, f"{self.name} needs a key: set OPENAI_API_KEY")
        body = self._body(material, task, schema) | {"seed": seed}
        announce_call()
        try:
            # `chat.completions.create` would spend longer on walking the frames than on sending.
            response = self._client.post("/chat/completions", body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            if error.status_code == 400 and "temperature" in body and error.param == "temperature":
                self._takes_temperature = False  # reasoning models allow only their default
                print(f"{self.name} refuses temperature 0; using its default", file=sys.stderr)
                raise Transient("the model takes no temperature", 0) from None
            raise self.failure(error.status_code, error.body, error.response.headers) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise self.unreachable(cause) from None
            if isinstance(error, openai.APITimeoutError):
                return self.timed_out()
            raise self.broken(cause) from None
        try:
            return _reply(_Completion.model_validate_json(response.content))
        except ValidationError:
            return Reply("", flaw="the server's reply was not a chat completion")

    def _body(
        self, material: Sequence[Part], task: str, schema: Mapping[str, Any] | None
    ) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.connection.model,
            "max_completion_tokens": MAX_OUTPUT_TOKENS,
        }
        if self._takes_temperature:
            body["temperature"] = 0
        if schema:
            described = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
            # llama.cpp enforces the schema without showing it to the model.
            task += f"\n\nReply with JSON of this schema:\n{json.dumps(schema)}"
        content = list(self._content([*material, Text(task)]))
        return body | {"messages": [{"role": "user", "content": content}]}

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


# The SDK's own types are not validated, and compatible servers stray from them.
class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _PromptDetails(BaseModel):
    cached_tokens: int | None = None


class _Tokens(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Tokens | None = None


def _reply(completion: _Completion) -> Reply:
    choice, used, flaw = completion.choices[0], completion.usage or _Tokens(), ""
    if choice.message.refusal:
        flaw = "the model refused to answer"
    elif choice.finish_reason != "stop":
        flaw = f"the reply was cut off or blocked ({choice.finish_reason or 'no reason given'})"
    return Reply(
        choice.message.content or "",
        completion.model or "",
        input_tokens=used.prompt_tokens or 0,
        cached_tokens=(used.prompt_tokens_details or _PromptDetails()).cached_tokens or 0,
        output_tokens=used.completion_tokens or 0,
        flaw=flaw,
    )
