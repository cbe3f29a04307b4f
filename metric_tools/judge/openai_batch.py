"""OpenAI's batch jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from typing import Any, Final

import openai
from pydantic import ValidationError

from metric_tools.contract import Code, Unscored
from metric_tools.judge.batch import Batched
from metric_tools.judge.batch_service import Ended, Rejection, objects_in
from metric_tools.judge.journal import Job
from metric_tools.judge.openai_compatible import UNREADABLE, Completion, OpenAICompatible, reply_of
from metric_tools.judging.provider import Prompt, Reply, Transient

ENDPOINT: Final = "/v1/chat/completions"
FINAL_STATES = ("completed", "failed", "expired", "cancelled")
CLOCK_SLACK = 86_400  # seconds; the lists are newest first, and an older entry ends the search


class OpenAIBatch(Batched, OpenAICompatible):
    def line(self, key: str, prompt: Prompt, job: Job) -> dict[str, Any]:
        return {"custom_id": key, "method": "POST", "url": ENDPOINT, "body": self._body(prompt)}

    def upload(self, job: Job, lines: bytes) -> str:
        with self._translated():
            return self._client.files.create(file=(f"{job.name}.jsonl", lines), purpose="batch").id

    def create(self, job: Job, file: str) -> str:
        with self._translated():
            made = self._client.batches.create(
                input_file_id=file,
                endpoint=ENDPOINT,
                completion_window="24h",
                metadata={"name": job.name},
            )
            return made.id

    def find(self, job: Job) -> str:
        with self._translated():
            listed = self._client.batches.list(limit=100)
            recent = takewhile(lambda each: each.created_at > job.made - CLOCK_SLACK, listed)
            return next((b.id for b in recent if (b.metadata or {}).get("name") == job.name), "")

    def files_of(self, job: Job) -> list[str]:
        with self._translated():
            listed = self._client.files.list(purpose="batch")
            return [file.id for file in listed if file.filename == f"{job.name}.jsonl"]

    def poll(self, job: Job) -> Ended | None:
        with self._translated():
            found = self._client.batches.retrieve(job.id)
            if found.status not in FINAL_STATES:
                return None
            errors = (found.errors and found.errors.data) or []
            cause = f" ({self.quoted(errors[0].message)})" if errors else ""
            ended = Ended(
                Transient(f"the job {job.id} {found.status} without a reply to this call{cause}"),
                files=[file for file in (found.output_file_id, found.error_file_id) if file],
                was_full=any(error.code == "token_limit_exceeded" for error in errors),
            )
            if found.status == "cancelled":
                ended.rest = Unscored(Code.JUDGE_FAILED, f"the job {job.id} was cancelled")
            for file in ended.files:
                for line in objects_in(self._client.files.content(file).content):
                    if isinstance(response := line.get("response"), dict):
                        ended.outcomes[str(line.get("custom_id"))] = _outcome(response)
        return ended

    def delete(self, file: str) -> None:
        with self._translated():
            self._client.files.delete(file)

    def meaning(self, prompt: Prompt, rejection: Rejection) -> Exception:
        error = rejection.body.get("error") if isinstance(rejection.body, dict) else None
        parameter = error.get("param") if isinstance(error, dict) else None
        refusal = self._refused_temperature(rejection.status, parameter)
        return refusal or self.failure(*rejection, {})

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            raise self.failure(error.status_code, error.body, error.response.headers) from None
        except openai.APIConnectionError as error:
            raise self.undelivered(error.__cause__ or error) from None
        except (AttributeError, TypeError, ValueError):  # the SDK does not validate what it reads
            raise Transient("the server's reply was not in OpenAI's format") from None


def _outcome(response: dict[str, Any]) -> Reply | Rejection:
    if (status := response.get("status_code")) != 200:
        return Rejection(status if isinstance(status, int) else 500, response.get("body"))
    try:
        return replace(reply_of(Completion.model_validate(response.get("body"))), tier="batch")
    except ValidationError:
        return Reply("", flaw=UNREADABLE, tier="batch")
