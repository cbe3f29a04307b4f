"""Estimates a judge's calls and tokens before any is made."""

import json
import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from metric_tools.contract import Unscored, Usage
from metric_tools.judge.replay import Replay
from metric_tools.judge.tokens import (
    CHARACTERS_A_TOKEN,
    REPLY_TOKENS,
    TOKENS_A_FRAME,
    TOKENS_A_PICTURE,
    TOKENS_A_SECOND_OF_SOUND,
)
from metric_tools.judging.material import REFERENCE_SIDE
from metric_tools.judging.stills import FRAME_SIDE, MAX_FRAMES, MIN_FRAMES, REFERENCE_FRAMES
from metric_tools.media.container import opened, picture_stream
from metric_tools.media.image import opened_image
from metric_tools.media.joining import ClipParts
from metric_tools.protocols.autobench.rule import frame_count
from metric_tools.protocols.vgif.entry import Question, rounds
from multiref_compass.catalogue.prices import Price
from multiref_compass.manifest.sample import as_list
from multiref_compass.planning.planner import Task

DEFAULT_FPS = 4
# Judges other than Gemini get stills, and each counts them in its own way. This is Qwen3-VL's.
PIXELS_A_TOKEN = 32 * 32
TEXT_TOKENS = 1200  # our allowance for a rubric with its questions
CHECK_TEXT_TOKENS = 250  # the few sentences of the live check, with their schema
ENTRY_TOKENS = 6000  # a reply that holds a whole VGIF entry


class _Call(NamedTuple):
    input_tokens: float
    output_tokens: int = REPLY_TOKENS


class _Media(NamedTuple):
    seconds: float = 0
    width: int = 0
    height: int = 0

    def tokens(self, side: int) -> float:
        """Of one picture, which is shrunk to fit this side."""
        scale = min(1, side / max(self.width, self.height, 1))
        return self.width * self.height * scale**2 / PIXELS_A_TOKEN


def estimate(task: Task, replay: Replay) -> Usage:
    """Every call that the task could still pay for without a retry, with no cached input."""
    calls = [] if replay.response else _CALLS.get(task.backend.task, _rubric_calls)(task)
    calls = calls[min(replay.replies_reused, len(calls) - 1) + replay.is_in_a_job :]
    usage = Usage(
        calls=len(calls),
        input_tokens=round(sum(call.input_tokens for call in calls)),
        output_tokens=sum(call.output_tokens for call in calls),
    )
    usage.cost_usd = highest_cost(usage, task.backend.price, task.backend.tier)
    return usage


def highest_cost(usage: Usage, price: Price | None, tier: str) -> float | None:
    """Of one task's estimate. Any of its input may be billed as a write to the prompt cache."""
    written = usage.model_copy(update={"cache_write_tokens": usage.input_tokens})
    return price.of(written, tier) if price else None


def _rubric_calls(task: Task) -> list[_Call]:
    options = task.backend.options
    count: int = options.get("repeats", 1) * (2 if options.get("rejudge") else 1)
    return [_Call(_material_tokens(task))] * count


def _vgif_calls(task: Task) -> list[_Call]:
    """One for each round of questions, and one for the ratings."""
    sample, tokens = task.sample, _material_tokens(task)
    questions = [Question(**question) for question in sample.field("questions")]
    asked = rounds(questions, sample.field("question_mode"))
    rubric = _text_tokens(sample.prompt, sample.field("autorubric"))
    return [_Call(tokens)] * len(asked) + [_Call(tokens + rubric)] * bool(
        sample.field("autorubric")
    )


def _autobench_calls(task: Task) -> list[_Call]:
    """Counts the whole subtitle file, and an answer as long as its reference."""
    field = task.sample.field
    frames = frame_count(field("duration"), field("max_frames"))
    subtitles = sum(Path(path).stat().st_size for path in as_list(field("subtitle_path")))
    tokens = TEXT_TOKENS + frames * TOKENS_A_PICTURE + subtitles / CHARACTERS_A_TOKEN
    return [_Call(tokens + 2 * _text_tokens(field("reference")))] * (2 if field("swap") else 1)


_CALLS: dict[str, Callable[[Task], list[_Call]]] = {
    "checklist": lambda task: [_Call(_material_tokens(task))],
    # A second call looks for what was asked for and left out.
    "source_correctness": lambda task: 2 * _rubric_calls(task),
    "visual_event_sound_alignment": lambda task: 2 * _rubric_calls(task),
    "live_check": lambda task: [_Call(_material_tokens(task) - TEXT_TOKENS + CHECK_TEXT_TOKENS)],
    "vgif": _vgif_calls,
    "vgif_compile": lambda task: [_Call(TEXT_TOKENS, ENTRY_TOKENS)],
    "autobench": _autobench_calls,
    "autobench_answer": _autobench_calls,
}


def _material_tokens(task: Task) -> float:
    def paths(field: str) -> list[str]:
        return as_list(task.sample.field(field)) if field in task.backend.metric.fields else []

    source = task.sample.field("clip_source")  # of a joined clip, which a dry run does not make
    clips = [_joined(source) if source else _media(path) for path in paths("video_path")]
    references = [_media(path) for path in paths("reference_video_path")]
    pictures, options = paths("reference_image_paths"), task.backend.options
    if task.backend.judge.startswith("openai:"):
        return TEXT_TOKENS + _still_tokens(clips, references, pictures, options)
    seconds = sum(clip.seconds for clip in (*clips, *references))
    a_second: float = options.get("fps", DEFAULT_FPS) * TOKENS_A_FRAME + TOKENS_A_SECOND_OF_SOUND
    return TEXT_TOKENS + seconds * a_second + len(pictures) * TOKENS_A_PICTURE


def _still_tokens(
    clips: list[_Media], references: list[_Media], pictures: list[str], options: Mapping[str, Any]
) -> float:
    fps, limit = options.get("fps", DEFAULT_FPS), options.get("max_images")
    most = max(limit - len(pictures), MIN_FRAMES) if limit else MAX_FRAMES
    tokens = sum(_picture(path).tokens(REFERENCE_SIDE) for path in pictures)
    for group, frames in ((clips, most), (references, REFERENCE_FRAMES)):
        for clip in group:
            count = min(frames, max(MIN_FRAMES, math.ceil(clip.seconds * fps - 0.5)))
            tokens += count * clip.tokens(FRAME_SIDE)
            tokens += clip.seconds * TOKENS_A_SECOND_OF_SOUND if options.get("hears") else 0
    return tokens


def _text_tokens(*values: object) -> float:
    return len(json.dumps(values)) / CHARACTERS_A_TOKEN


@lru_cache(maxsize=1024)
def _joined(source: ClipParts) -> _Media:
    try:
        return _Media(source.seconds(), FRAME_SIDE, FRAME_SIDE)
    except Unscored:
        return _Media()


@lru_cache(maxsize=1024)
def _picture(path: str) -> _Media:
    try:
        with opened_image(path) as image:
            return _Media(0, *image.size)
    except Unscored:
        return _Media()


@lru_cache(maxsize=1024)
def _media(path: str) -> _Media:
    try:
        with opened(path) as container:
            seconds, stream = (container.duration or 0) / 1e6, picture_stream(container)
            return _Media(seconds, stream.width, stream.height) if stream else _Media(seconds)
    except Unscored:  # it will be an error row, which costs nothing
        return _Media()
