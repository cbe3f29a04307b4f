"""The Gemini Developer API's batch jobs."""

import io
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types

from metric_tools.contract import Code, Unscored
from metric_tools.judge import error_bodies
from metric_tools.judge.batch import Batched
from metric_tools.judge.batch_service import Ended, Rejection, objects_in
from metric_tools.judge.gemini import UNREADABLE, Gemini, names_a_lost_file, reply_of
from metric_tools.judge.journal import Job
from metric_tools.judging.provider import Clip, Prompt, Reply, Transient
from metric_tools.judging.schema import response_schema, with_schema
from metric_tools.storage.memo import Turns

FRESH_SECONDS = 6 * 3600  # an upload lasts 48 hours, and so may a job that refers to it
# A failed line holds a gRPC status. Any other code passes, as a 500 does.
HTTP_STATUS = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 11: 400, 14: 503, 16: 401}

# By account and content: the file, and when it was made. The models share them.
_uploads: dict[tuple[object, ...], tuple[types.File, float]] = {}
_guard, _turns = threading.Lock(), Turns()


class GeminiBatch(Batched, Gemini):
    @property
    def _client(self) -> genai.Client:
        return self.session.client

    def require_access(self) -> None:
        if self._client.vertexai:
            reason = "Vertex takes batches only from Cloud Storage or BigQuery; use the tier flex"
            if self.connection.tier != "batch":
                reason = "this call waits in a batch job; collect it with GEMINI_API_KEY"
            raise Unscored(Code.CANNOT_START, reason)

    def line(self, key: str, prompt: Prompt, job: Job) -> dict[str, Any]:
        def video(clip: Clip, sound: bool) -> types.Part:
            file = self._uploaded(clip, sound, job)
            job.files.append(str(file.name))
            return types.Part.from_uri(file_uri=str(file.uri), mime_type="video/mp4")

        config = _wire(self._config(prompt))
        if prompt.schema:  # a batch ignores the field that an ordinary call has it in
            del config["responseJsonSchema"]
            config["responseSchema"] = response_schema(prompt.schema)
            prompt = replace(prompt, task=with_schema(prompt.task, prompt.schema))
        content = types.Content(role="user", parts=list(self._parts(prompt, video)))
        request = {"contents": [_wire(content)], "generationConfig": config, **self._no_logging}
        return {"key": key, "request": request}

    def upload(self, job: Job, lines: bytes) -> str:
        config = types.UploadFileConfig(mime_type="jsonl", display_name=job.name)
        with self._translated():
            return str(self._client.files.upload(file=io.BytesIO(lines), config=config).name)

    def create(self, job: Job, file: str) -> str:
        with self._translated():
            made = self._client.batches.create(
                model=self.connection.model, src=file, config={"display_name": job.name}
            )
        return made.name or ""

    def find(self, job: Job) -> str:
        with self._translated():
            listed = self._client.batches.list(config={"page_size": 100})
            return next((each.name or "" for each in listed if each.display_name == job.name), "")

    def files_of(self, job: Job) -> list[str]:
        with self._translated():
            listed = self._client.files.list(config={"page_size": 100})
            return [str(file.name) for file in listed if file.display_name == job.name]

    def poll(self, job: Job) -> Ended | None:
        with self._translated():
            found = self._client.batches.get(name=job.id)
            if not (found.done and found.state):
                return None
            state = found.state.name.removeprefix("JOB_STATE_").lower()
            ended = Ended(Transient(f"the job {job.id} {state}{self._cause(job, state)}"))
            if state == "cancelled":
                ended.rest = Unscored(Code.JUDGE_FAILED, f"the job {job.id} was cancelled")
            if found.dest and found.dest.file_name:
                for line in objects_in(self._client.files.download(file=found.dest.file_name)):
                    ended.outcomes[str(line.get("key"))] = self._outcome(line, job)
        return ended

    def delete(self, file: str) -> None:
        with _guard:
            for key in [key for key, (kept, _) in _uploads.items() if kept.name == file]:
                del _uploads[key]
        with self._translated():
            self._client.files.delete(name=file)

    def meaning(self, prompt: Prompt, rejection: Rejection) -> Exception:
        if prompt.clips and names_a_lost_file(
            rejection.status, error_bodies.message(rejection.body)
        ):
            with _guard:
                for clip in prompt.clips:
                    _uploads.pop(self._upload_key(clip, clip.sound and self.hears), None)
            return Transient("an uploaded clip had expired")
        refusal = self._refused_processing(prompt, *rejection) if prompt.clips else None
        return refusal or self.failure(*rejection, {})

    def _upload_key(self, clip: Clip, sound: bool) -> tuple[object, ...]:
        return self.account, clip.digest, sound, clip.remixed

    def _uploaded(self, clip: Clip, sound: bool, job: Job) -> types.File:
        key = self._upload_key(clip, sound)
        with _turns.at(key):
            file, made = _uploads.get(key, (None, 0))
            if file is None or time.time() - made > FRESH_SECONDS:
                with self._translated():
                    file = self.session.upload(clip, sound, job.name)
                with _guard:
                    _uploads[key] = file, time.time()
            return file

    def _cause(self, job: Job, state: str) -> str:
        """The SDK leaves a job's own error out."""
        if state == "succeeded":
            return " without a reply to this call"
        with suppress(errors.APIError, ValueError, KeyError, TypeError):
            raw = self._client._api_client.request("get", job.id, {})
            return f" ({self.quoted(json.loads(raw.body or '')['error']['message'])})"
        return ""

    def _outcome(self, line: dict[str, Any], job: Job) -> Reply | Rejection:
        if line.get("response") is None:
            status = line.get("error") or line.get("status")
            code = status.get("code") if isinstance(status, dict) else None
            code = code if isinstance(code, int) else 500
            return Rejection(code if code >= 400 else HTTP_STATUS.get(code, 500), {"error": status})
        try:
            # As for an ordinary call; `model_validate` would refuse a field that it does not know.
            response = types.GenerateContentResponse._from_response(
                response=line["response"], kwargs={}
            )
        except (ValueError, TypeError, AttributeError):
            return Reply("", flaw=UNREADABLE, tier="batch")
        self._note_retirement(job.model.partition(":")[2], response)
        return replace(reply_of(response), tier="batch")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except errors.APIError as error:
            raise self.failure(error.code, error.details, error.response.headers) from None
        except httpx2.RequestError as error:
            raise self.undelivered(error) from None
        except (KeyError, ValueError):  # the SDK's words for a reply that it cannot follow
            raise Transient(UNREADABLE) from None


def _wire(value: types.Content | types.GenerateContentConfig) -> dict[str, Any]:
    return value.model_dump(mode="json", by_alias=True, exclude_none=True)
