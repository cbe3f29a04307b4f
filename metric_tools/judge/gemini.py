"""Gemini through google-genai: with an API key, on Vertex, or behind a gateway."""

import base64
import contextlib
import io
import json
import re
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator

import httpx2
from cachetools import LRUCache, cached
from google import genai
from google.auth.exceptions import RefreshError, TransportError
from google.genai import errors, types
from google.oauth2.service_account import Credentials

from metric_tools.contract import Code, Notice, Unscored
from metric_tools.judge import error_bodies, tokens
from metric_tools.judge.deadline import UNREACHABLE, SplicingClient
from metric_tools.judge.mp4 import anonymous_mp4
from metric_tools.judge.remote import Connection, Remote
from metric_tools.judging.meter import announce_call
from metric_tools.judging.provider import Clip, Picture, Prompt, Reply, Text, Transient, words_of
from metric_tools.serving.notices import tell
from metric_tools.storage.memo import memoised

UPLOAD_ABOVE = 8 * 2**20  # bytes of base64; two such clips still fit a gateway's 20 MB
UPLOADS_KEPT = 256  # older ones are deleted, since a project may store only 20 GB
VERTEX_FLEX_BYTES = 20 * 10**6  # a request
# Vertex takes the tier in headers alone. The second keeps a call off provisioned throughput.
VERTEX_FLEX = {
    "X-Vertex-AI-LLM-Shared-Request-Type": "flex",
    "X-Vertex-AI-LLM-Request-Type": "shared",
}
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
UNREADABLE = "the server's reply was not in Gemini's format"

_PROCESSING = re.compile(r"media_?processing", re.IGNORECASE)
_NO_STORE_FIELD = re.compile(r'Unknown name \\?"store\\?"')


class Gemini(Remote):
    most_output_tokens = 32_768  # thinking counts too
    unreachable = (*UNREACHABLE, TransportError)  # the last is from fetching an access token

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        # Left to itself, a model may browse the clip and ignore the frame rate.
        self._processing: types.MediaProcessing | None = types.MediaProcessing.STATIC
        # The Developer API logs a paid project's requests unless each forbids it.
        self._no_logging = {"store": False}

    def send(self, prompt: Prompt) -> Reply:
        c = self.connection
        account, config = self.session, self._config(prompt)
        config.automatic_continuation = False
        config.automatic_function_calling = types.AutomaticFunctionCallingConfig(disable=True)
        if c.tier == "flex" and account.client.vertexai:
            self._require_fit_for_vertex_flex(prompt)
            config.http_options = types.HttpOptions(headers=VERTEX_FLEX)
        elif c.tier == "flex":
            config.service_tier = types.ServiceTier.FLEX
        if forbids_logging := self._no_logging and not account.client.vertexai:  # Vertex lacks it
            config.http_options = types.HttpOptions(extra_body=self._no_logging)
        parts: list[types.Part] = []
        try:
            parts = list(self._parts(prompt, account.video))
            contents = types.Content(role="user", parts=parts)
            announce_call(tokens.estimate(prompt, c), self.most_output_tokens)
            response = account.client.models.generate_content(
                model=c.model, contents=contents, config=config
            )
        except errors.APIError as error:
            if names_a_lost_file(error.code, error.message) and any(p.file_data for p in parts):
                for clip in prompt.clips:
                    account.forget_upload(clip, clip.sound and self.hears)
                raise Transient("an uploaded clip had expired", 0) from None
            pinned = any(part.media_processing for part in parts)
            refusal = pinned and self._refused_processing(prompt, error.code, error.details)
            if forbids_logging and c.base_url and _NO_STORE_FIELD.search(str(error.message)):
                self._no_logging = {}  # a gateway to an API that has no such log
                print(f"{self.name} refuses store; leaving it out", file=sys.stderr)
                refusal = Transient(self.quoted(error.message), 0)
            raise refusal or self.failure(
                error.code, error.details, error.response.headers
            ) from None
        except RefreshError as error:
            if error.retryable:
                raise Transient(f"no access token came ({self.quoted(error)})") from None
            reason = f"the service account was rejected ({self.quoted(error.args[0])})"
            raise Unscored(Code.CREDENTIALS, reason) from None
        except (httpx2.RequestError, TransportError) as error:
            return self.unanswered(error)
        except (ValueError, TypeError, RecursionError):  # the SDK parses the reply's text too
            if not parts:
                raise
            return Reply("", flaw=UNREADABLE)
        self._note_retirement(c.model, response)
        return self.note_tier(reply_of(response))

    @property
    def session(self) -> "_Account":
        self.require_key()
        return _account(self.account, self.connection)

    def _config(self, prompt: Prompt) -> types.GenerateContentConfig:
        # No temperature: Gemini 3 can loop below its default, and later models ignore it.
        return types.GenerateContentConfig(
            seed=prompt.seed,
            max_output_tokens=self.most_output_tokens,
            response_mime_type="application/json" if prompt.schema else None,
            response_json_schema=prompt.schema,
        )

    def _parts(
        self, prompt: Prompt, video_of: Callable[[Clip, bool], types.Part]
    ) -> Iterator[types.Part]:
        for part in (*prompt.material, Text(prompt.task)):
            if text := words_of(part):
                yield types.Part(text=text)
            if isinstance(part, Picture):
                yield types.Part.from_bytes(data=part.jpeg, mime_type="image/jpeg")
            elif isinstance(part, Clip):
                video = video_of(part, part.sound and self.hears)
                video.video_metadata = types.VideoMetadata(fps=self.connection.fps)
                video.media_processing = self._processing
                yield video

    def _require_fit_for_vertex_flex(self, prompt: Prompt) -> None:
        size = len(json.dumps([prompt.task, prompt.schema]))
        for part in prompt.material:
            if isinstance(part, Clip):
                size += len(_in_base64(part, part.sound and self.hears))
            elif isinstance(part, Picture):
                size += len(part.jpeg) * 4 // 3
            else:
                size += len(json.dumps(part.text))
        if size > VERTEX_FLEX_BYTES:
            reason = (
                f"the request is {size / 1e6:.1f} MB, and Vertex's flex takes "
                f"{VERTEX_FLEX_BYTES / 1e6:g}; run again without --judge-tier for such rows"
            )
            raise Unscored(Code.BAD_REQUEST, reason)

    def _refused_processing(self, prompt: Prompt, status: int, body: object) -> Transient | None:
        message = str(error_bodies.message(body))
        texts = [prompt.task, *map(words_of, prompt.material)]
        if status != 400 or not _PROCESSING.search(message) or any(map(_PROCESSING.search, texts)):
            return None
        self._processing = None  # an older API, which has no other mode
        print(f"{self.name} refuses media_processing; leaving it out", file=sys.stderr)
        return Transient(self.quoted(message), 0)

    def _note_retirement(self, model: str, response: types.GenerateContentResponse) -> None:
        if response.model_status and (end := response.model_status.retirement_time):
            text = f"{self._kind}:{model} is to be retired on {end:%Y-%m-%d}"
            tell(Notice(notice="warning", text=text))


def names_a_lost_file(status: int, message: object) -> bool:
    return status in (403, 404) and bool(re.search(r"\bfiles?\b", str(message), re.I))


def _content_key(clip: Clip, sound: bool) -> tuple[str, bool, bool]:
    return clip.digest, sound, clip.remixed


@memoised(256 * 2**20, len, _content_key)
def _in_base64(clip: Clip, sound: bool) -> bytes:
    return base64.urlsafe_b64encode(anonymous_mp4(clip, sound=sound))


@memoised(16, key=lambda account, connection: (account, connection.location, connection.timeout))
def _account(account: str, connection: Connection) -> "_Account":
    return _Account(connection)


class _Uploads(LRUCache[Hashable, types.File]):
    """Sets aside the files that it drops, since deleting one must not hold the cache's lock."""

    def __init__(self) -> None:
        super().__init__(UPLOADS_KEPT)
        self.dropped: list[types.File] = []

    def popitem(self) -> tuple[Hashable, types.File]:
        key, file = super().popitem()
        self.dropped.append(file)
        return key, file


class _Account:
    """A client and its uploads, which the Pro and Flash models share."""

    def __init__(self, connection: Connection) -> None:
        self._transport = SplicingClient(connection.timeout)
        self.client = _client(connection, self._transport)
        self._uploads, self._guard = _Uploads(), threading.Condition()
        self._uploaded = cached(self._uploads, _content_key, condition=self._guard)(self.upload)
        self._connection = connection
        self._has_files = not self.client.vertexai

    def video(self, clip: Clip, sound: bool) -> types.Part:
        encoded = _in_base64(clip, sound)
        if len(encoded) > UPLOAD_ABOVE and self._has_files:
            try:
                uri = self._uploaded(clip, sound).uri
                self._delete_dropped()
                return types.Part.from_uri(file_uri=str(uri), mime_type="video/mp4")
            except errors.APIError as error:
                if error.code in PASSING_STATUSES or not self._connection.base_url:
                    raise
            except (KeyError, ValueError):  # the SDK's words for a reply that it cannot follow
                if not self._connection.base_url:
                    raise Transient("the upload of a clip failed") from None
            self._has_files = False  # a gateway with no Files API gets the same bytes inline
        return types.Part.from_bytes(data=self._transport.stand_in(encoded), mime_type="video/mp4")

    def forget_upload(self, clip: Clip, sound: bool) -> None:
        with self._guard:
            self._uploads.pop(_content_key(clip, sound), None)

    def upload(self, clip: Clip, sound: bool, name: str | None = None) -> types.File:
        data = base64.urlsafe_b64decode(_in_base64(clip, sound))
        config = types.UploadFileConfig(mime_type="video/mp4", display_name=name)
        file = self.client.files.upload(file=io.BytesIO(data), config=config)
        deadline, pause = time.monotonic() + self._connection.timeout, 0.1
        while file.state == types.FileState.PROCESSING and time.monotonic() < deadline:
            time.sleep(pause)
            file, pause = self.client.files.get(name=file.name), min(2 * pause, 2)
        if file.state != types.FileState.ACTIVE:
            self._delete(file)
            raise Unscored(Code.JUDGE_FAILED, "Gemini could not process the uploaded clip")
        return file

    def _delete_dropped(self) -> None:
        with self._guard:
            dropped, self._uploads.dropped = self._uploads.dropped, []
        for file in dropped:
            self._delete(file)

    def _delete(self, file: types.File) -> None:
        with contextlib.suppress(errors.APIError, httpx2.RequestError):  # it expires anyway
            self.client.files.delete(name=file.name)


def _client(c: Connection, transport: httpx2.Client) -> genai.Client:
    """Every setting is given, so that the SDK looks for none in its environment."""
    root, version = re.split(r"(?:/(v1|v1beta1?))?$", c.base_url, maxsplit=1)[:2]
    vertex = bool(c.service_account) and not (c.api_key or c.bearer)
    http = types.HttpOptions(
        base_url=root or None,
        api_version=version or ("v1beta1" if vertex else "v1beta"),
        timeout=max(1, round(c.timeout * 1000)),
        headers={"Authorization": f"Bearer {c.bearer}"} if c.bearer else None,
        httpx_client=transport,
    )
    if vertex:
        try:
            info = json.loads(c.service_account)
            project = info["project_id"]
            credentials = Credentials.from_service_account_info(info, scopes=SCOPES)
        except (ValueError, KeyError, TypeError, AttributeError):
            project = ""
        if not project:
            reason = "the service account's JSON needs a project_id, a private_key and a token_uri"
            raise Unscored(Code.CREDENTIALS, reason)
        where = {"project": project, "location": c.location}
        return genai.Client(vertexai=True, credentials=credentials, http_options=http, **where)
    return genai.Client(vertexai=False, api_key=c.api_key or c.bearer, http_options=http)


def reply_of(response: types.GenerateContentResponse) -> Reply:
    used = response.usage_metadata or types.GenerateContentResponseUsageMetadata()
    text = flaw = ""
    is_flex = used.service_tier == "flex" or used.traffic_type == "ON_DEMAND_FLEX"
    if response.candidates:
        candidate = response.candidates[0]
        parts = (candidate.content and candidate.content.parts) or []
        text = "".join(part.text or "" for part in parts if not part.thought)
        if candidate.finish_reason != types.FinishReason.STOP:
            ending = getattr(candidate.finish_reason, "value", "no reason given")
            flaw = f"the reply was cut off or blocked ({ending})"
    elif response.prompt_feedback and response.prompt_feedback.block_reason:
        flaw = f"the request was blocked ({response.prompt_feedback.block_reason.value})"
    return Reply(
        text,
        response.model_version or "",
        input_tokens=used.prompt_token_count or 0,
        cached_tokens=used.cached_content_token_count or 0,
        output_tokens=(used.candidates_token_count or 0) + (used.thoughts_token_count or 0),
        flaw=flaw,
        tier="flex" if is_flex else "standard",
    )
