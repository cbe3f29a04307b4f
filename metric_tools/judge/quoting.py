"""Says what a request would still pay for, with no SDK, key or call."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from metric_tools.contract import Request, TaskQuote, Unscored
from metric_tools.judge import tokens
from metric_tools.judge.remote import Connection, Remote
from metric_tools.judge.tokens import CallSize, Extent
from metric_tools.judging.provider import Prompt, Reply
from metric_tools.judging.registry import RemoteOptions
from metric_tools.judging.stills import FRAME_SIDE
from metric_tools.media.image import opened_image
from metric_tools.media.joining import ClipParts
from metric_tools.protocols.autobench.rule import MAX_FRAMES, frame_count
from metric_tools.protocols.tasks import REMOTE_TASKS, respond
from metric_tools.protocols.vgif.entry import Question, rounds
from metric_tools.storage.store import Store

TEXT_TOKENS = 1200  # our allowance for a rubric with its questions
CHECK_TEXT_TOKENS = 250  # the few sentences of the live check, with their schema
ENTRY_TOKENS = 6000  # a reply that holds a whole VGIF entry


def quote(request: Request, options: RemoteOptions, connection: Connection) -> TaskQuote:
    """For the uncached calls, the task itself runs as far as cached replies take it."""
    answered = in_jobs = 0
    if request.quote == "uncached" and (offline := Offline(connection)).reply_cache():
        try:
            response = respond(REMOTE_TASKS[request.task], offline, request, options)
        except _NotCached as missing:
            answered, in_jobs = len(offline.reached) - 1, int(missing.is_in_a_job)
        else:
            return TaskQuote(response=response.model_copy(update={"details": {}}))
    calls = _calls(request, options)
    unpaid = calls[min(answered, len(calls) - 1) + in_jobs :]
    return TaskQuote(usage=tokens.usage_of(unpaid, connection), calls_in_jobs=in_jobs)


@dataclass
class _NotCached(Exception):
    is_in_a_job: bool


class _ReadOnlyStore(Store):
    def __init__(self, folder: Path, asked: set[str]) -> None:
        super().__init__(folder)
        self._asked = asked

    def get(self, key: str) -> bytes | None:
        self._asked.add(key)
        return super().get(key)

    def put(self, key: str, value: bytes) -> None:
        pass


class Offline(Remote):
    """Has only the replies that are paid for."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.reached: set[str] = set()  # the keys of the replies that the task came to

    def reply_cache(self) -> Store | None:
        return _ReadOnlyStore(self.reply_folder, self.reached) if self.reply_folder else None

    def send(self, prompt: Prompt) -> Reply:
        key, journal = self.key_of(prompt), self.journal()
        if reply := journal.reply(key):
            return reply
        raise _NotCached(key in journal.awaited_keys())


def _calls(request: Request, options: RemoteOptions) -> list[CallSize]:
    """Every call that the task can make without a retry."""
    sample, fields = request.sample, request.sample.model_extra or {}
    clip = (sample.video_path, fields.get("audio_path") or "", fields.get("fps"))
    call = CallSize(
        TEXT_TOKENS,
        [_clip(*clip)] if sample.video_path else [],
        [_clip(path) for path in sample.reference_videos],
        [_picture(path) for path in sample.reference_image_paths],
    )
    match request.task:
        case "checklist":
            return [call]
        case "live_check":
            return [call._replace(text_tokens=CHECK_TEXT_TOKENS)]
        case "vgif_compile":
            return [CallSize(TEXT_TOKENS, reply_tokens=ENTRY_TOKENS)]
        case "vgif":
            return _vgif_calls(call, sample.prompt, fields)
        case "autobench" | "autobench_answer":
            return _autobench_calls(fields)
    return [call] * REMOTE_TASKS[request.task].calls * options.repeats * (1 + options.rejudge)


def _vgif_calls(call: CallSize, prompt: str, fields: dict[str, Any]) -> list[CallSize]:
    """One for each round of questions, and one for the ratings."""
    questions = [Question(**question) for question in fields.get("questions") or ()]
    asking = [call] * len(rounds(questions, fields.get("question_mode", "all-at-once")))
    if not fields.get("autorubric"):
        return asking
    rubric = tokens.text_tokens(json.dumps([prompt, fields["autorubric"]]))
    return [*asking, call._replace(text_tokens=TEXT_TOKENS + rubric)]


def _autobench_calls(fields: dict[str, Any]) -> list[CallSize]:
    """Counts the whole subtitle file, and an answer as long as its reference."""
    frames = frame_count(fields["duration"], fields.get("max_frames", MAX_FRAMES))
    text = TEXT_TOKENS + 2 * tokens.text_tokens(fields.get("reference") or "")
    if path := fields.get("subtitle_path"):
        text += Path(path).stat().st_size / tokens.BYTES_A_TOKEN
    return [CallSize(text, pictures=[Extent()] * frames)] * (2 if fields.get("swap") else 1)


@lru_cache(maxsize=1024)
def _clip(path: str, audio_path: str = "", fps: float | None = None) -> Extent:
    """One that lies in parts is not joined for this."""
    with suppress(Unscored):  # it will be an error row
        if (source := ClipParts.find(path, audio_path, fps)).needs_joining:
            return Extent(FRAME_SIDE, FRAME_SIDE, source.seconds())
        return tokens.clip_extent(path)
    return Extent()


@lru_cache(maxsize=1024)
def _picture(path: str) -> Extent:
    with suppress(Unscored), opened_image(path) as image:
        return Extent(*image.size)
    return Extent()
